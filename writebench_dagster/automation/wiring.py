"""Put a workspace's assets, jobs, sensors, schedules and resources together."""

from collections.abc import Sequence

import dagster as dg

from writebench_dagster.assets.graph import suite_assets
from writebench_dagster.assets.names import Names
from writebench_dagster.automation.batch_sensor import batch_sensor
from writebench_dagster.automation.jobs import suite_jobs
from writebench_dagster.automation.unattended import new_models_sensor, nightly_schedule, publish_sensor
from writebench_dagster.resources.models import ModelsResource
from writebench_dagster.resources.store import StoreResource
from writebench_dagster.resources.tables import TablesIOManager


def wire(store: StoreResource, prefix: str | None = None, suites: Sequence[str] = ()) -> dg.Definitions:
    """Make the definitions that the UI, the daemon and the command line all run: of `suites`, or of all."""
    parts = []
    with store.open() as workspace:
        automation = workspace.config.automation
        for setup in list(map(workspace.setup, suites)) or workspace.setups():
            names, iterations = Names(setup.name, prefix), len(setup.iterations)
            jobs = suite_jobs(names)
            suite = dg.Definitions(
                assets=suite_assets(names, setup),
                jobs=list(jobs.values()),
                sensors=[
                    publish_sensor(names, jobs["publish"]),
                    batch_sensor(names, jobs["refresh"]),
                    new_models_sensor(names, jobs["refresh"], automation, iterations),
                ],
                schedules=[nightly_schedule(names, jobs["refresh"], automation, iterations)],
            )
            parts.append(suite)
    resources = {
        names.store.key: store,
        names.models.key: ModelsResource(),
        names.tables.key: TablesIOManager(**store.model_dump()),
    }
    return dg.Definitions.merge(*parts, dg.Definitions(resources=resources))
