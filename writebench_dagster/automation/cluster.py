"""Runs on Celery workers. Needs the cluster extra."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from celery import signals
from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tasks import create_execute_job_task

from writebench_dagster.assets.liveness import RUNNER_TAG, tagged_with_lease
from writebench_dagster.automation.instance import dagster_home, open_instance
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.workspace.opened import OpenWorkspace


class CancellingCeleryRunLauncher(CeleryRunLauncher):
    """Celery revokes a task by broadcast, which a SQL broker lacks. Our runs watch their own status."""

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if run is None or run.is_finished:
            return False
        self._instance.report_run_canceling(run)
        return True


def serve_worker(workspace: OpenWorkspace, runs: int) -> None:
    """Take runs from the queue, `runs` at a time, until stopped."""
    config = workspace.root / CONFIG_NAME
    with workspace, open_instance(workspace) as instance:
        os.environ.update(DAGSTER_HOME=str(dagster_home(workspace)), WRITEBENCH_CONFIG=str(config))
        launcher = instance.run_launcher
        assert isinstance(launcher, CeleryRunLauncher)
        app = launcher.celery
        # The broker and the backend make their tables on first use, which two workers must not do at once.
        with workspace.store.lease.lock("celery tables"), app.connection() as connection:
            connection.default_channel.queue_declare("dagster")
            _ = app.AsyncResult("none").state
    # A worker takes a run only when it can start it, and each run loads the config afresh.
    app.conf.update(task_acks_late=True, worker_prefetch_multiplier=1, worker_max_tasks_per_child=1)
    create_execute_job_task(app)
    held = ExitStack()

    def before(kwargs: dict[str, Any], **_: Any) -> None:
        launch: Any = dg.deserialize_value(json.dumps(kwargs["execute_job_args_packed"]))
        held.enter_context(_holding(config, launch.run_id))

    signals.task_prerun.connect(before, weak=False)
    signals.task_postrun.connect(lambda **_: held.close(), weak=False)
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel", "WARNING"]
    app.worker_main(
        ["worker", "--concurrency", str(runs), "--hostname", f"writebench-{os.getpid()}@%h", *quiet]
    )


@contextmanager
def _holding(config: Path, run_id: str) -> Iterator[None]:
    """Hold a lease for the whole run, so that the death of this worker is noticed at any step."""
    with (
        OpenWorkspace.at(config) as workspace,
        dg.DagsterInstance.get() as instance,
        tagged_with_lease(instance, run_id, workspace, RUNNER_TAG),
    ):
        yield
