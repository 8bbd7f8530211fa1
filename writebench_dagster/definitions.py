"""Wiring: the Dagster definitions of a workspace."""

import os
import re
from pathlib import Path

import dagster as dg

from writebench_dagster.assets.graph import suite_assets
from writebench_dagster.assets.names import Names
from writebench_dagster.automation.jobs import suite_jobs
from writebench_dagster.automation.unattended import new_models_sensor, nightly_schedule, publish_sensor
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.engine.caller import Caller
from writebench_dagster.errors import InputError
from writebench_dagster.resources.models import CommandModels, ModelsResource
from writebench_dagster.resources.store import CommandStore, StoreResource


def build_definitions(config_path: str | Path, prefix: str | None = None) -> dg.Definitions:
    """The assets, jobs, sensors and schedules of the workspace that holds `config_path`.

    `prefix` leads every asset key and every other name, so that they can be merged into another
    deployment. Loading needs no API key and makes no call.
    """
    if prefix and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", prefix):
        raise InputError(
            f"The prefix {prefix!r} must be letters, digits and underscores, as Dagster's names are."
        )
    path = Path(config_path).resolve()
    return _wire(StoreResource(config_path=str(path / CONFIG_NAME if path.is_dir() else path)), prefix)


@dg.definitions
def defs() -> dg.Definitions:
    """The workspace in the current folder, or at $WRITEBENCH_CONFIG. Without one, the sample drafts."""
    named = os.environ.get("WRITEBENCH_CONFIG")
    store = StoreResource(
        config_path=str(Path(named or CONFIG_NAME).resolve()), samples_without_config=not named
    )
    return dg.Definitions.merge(_wire(store, None), dg.Definitions(executor=dg.in_process_executor))


def command_definitions(caller: Caller) -> dg.Definitions:
    """The definitions under `writebench run`, whose runs all use its workspace and its caller."""
    return _wire(CommandStore(caller.workspace), None, CommandModels(caller))


def _wire(
    store: StoreResource | CommandStore, prefix: str | None, models: CommandModels | None = None
) -> dg.Definitions:
    parts = []
    with store.open() as workspace:
        automation = workspace.config.automation
        for bench in workspace.benches():
            names, iterations = Names(bench.name, prefix), len(bench.iterations)
            jobs = suite_jobs(names)
            suite = dg.Definitions(
                assets=suite_assets(names, bench),
                jobs=list(jobs.values()),
                sensors=[
                    publish_sensor(names, jobs["publish"]),
                    new_models_sensor(names, jobs["refresh"], automation, iterations),
                ],
                schedules=[nightly_schedule(names, jobs["refresh"], automation, iterations)],
            )
            parts.append(suite)
    return dg.Definitions.merge(
        *parts, dg.Definitions(resources={names.store: store, names.models: models or ModelsResource()})
    )
