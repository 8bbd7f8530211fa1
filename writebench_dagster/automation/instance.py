"""The workspace's own Dagster instance, which the command line and the UI share."""

import json
import logging
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import dagster as dg

from writebench_dagster.store.database import is_damage, postgres_url
from writebench_dagster.store.files import FolderFiles
from writebench_dagster.workspace.opened import OpenWorkspace

log = logging.getLogger("writebench")
_CHECKED_BYTES = 20 * 2**20
_HEADER = "# Written by WriteBench. Delete this line to keep edits of your own.\n"


def dagster_home(workspace: OpenWorkspace) -> Path:
    folder = workspace.store.local_folder() / "dagster"
    files = FolderFiles(folder)
    wanted = (_HEADER + json.dumps(_instance_config(workspace), indent=2) + "\n").encode()  # JSON is YAML
    held = files.read("dagster.yaml")
    if held != wanted and (held is None or held.startswith(_HEADER.encode())):
        files.write("dagster.yaml", wanted)
    return folder


def open_instance(workspace: OpenWorkspace) -> dg.DagsterInstance:
    # Dagster makes its tables on first use, and two processes doing that at once break them.
    with workspace.store.lease.lock("dagster instance"):
        _set_aside_if_damaged(workspace.store.local_folder() / "dagster")
        instance = dg.DagsterInstance.from_config(str(dagster_home(workspace)))
        _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
    if not instance.get_python_log_dagster_handler_config():
        # Even with no handlers to make, Dagster would configure `logging` anew for each run. That closes
        # the handlers of the program that called us, and can deadlock two threads.
        instance.get_yaml_python_handlers = list  # type: ignore[method-assign]
    return instance


def _set_aside_if_damaged(home: Path) -> None:
    """Start the history anew if one of its databases is damaged. No result or reply is kept there."""
    for path in home.glob("*/*.db"):
        # The events grow without limit, so of a large file only the list of its tables is checked.
        check = (
            "PRAGMA quick_check(1)"
            if path.stat().st_size < _CHECKED_BYTES
            else "SELECT 'ok' FROM sqlite_master"
        )
        try:
            with closing(sqlite3.connect(path, timeout=30)) as database:
                is_sound = database.execute(check).fetchone() == ("ok",) and path.stat().st_size > 0
        except sqlite3.DatabaseError as error:
            is_sound = not is_damage(error)
        if not is_sound:
            aside = home.with_name(f"{home.name}-damaged-{int(time.time())}")
            home.rename(aside)
            log.warning(
                "%s is damaged, so Dagster's run history starts anew. The old one is in %s.", path, aside
            )
            return


def _instance_config(workspace: OpenWorkspace) -> dict[str, Any]:
    config: dict[str, Any] = {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},
        # Capturing a step's output would swallow the progress bars; all that matters is in the event log.
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
        "retention": {"sensor": {"purge_after_days": {"skipped": 1}}},
    }
    if not workspace.config.storage.ledger_url:
        home = workspace.store.local_folder() / "dagster"
        module = "writebench_dagster.automation.sqlite_storage"
        return config | {
            key: {"module": module, "class": name, "config": {"base_dir": str(home / folder)}}
            for key, name, folder in (
                ("run_storage", "RunStorage", "history"),
                ("event_log_storage", "EventLogStorage", "events"),
                ("schedule_storage", "ScheduleStorage", "schedules"),
            )
        }
    database = postgres_url(workspace.config.storage.ledger_url)
    config["storage"] = {"postgres": {"postgres_url": _from_environment("DATABASE", database)}}
    if cluster := workspace.config.cluster:
        celery = {
            "broker": _from_environment("BROKER", cluster.broker_url or f"sqla+{database}"),
            "backend": _from_environment("BACKEND", f"db+{database}"),
        }
        if cluster.broker_url:  # Redis would hand a long run to a second worker after an hour
            celery["config_source"] = {"broker_transport_options": {"visibility_timeout": 7 * 86_400}}
        launcher = {"module": "writebench_dagster.automation.cluster", "class": "CancellingCeleryRunLauncher"}
        config["run_launcher"] = launcher | {"config": celery}
        # Only a lost worker is worth another try: a failed step would fail in the same way again.
        config["run_retries"] = {"enabled": True, "max_retries": 3, "retry_on_asset_or_op_failure": False}
    return config


def _from_environment(name: str, url: str) -> dict[str, Any]:
    """The UI shows dagster.yaml, so a URL with a password in it is passed by a variable."""
    os.environ[variable := f"WRITEBENCH_{name}_URL"] = url
    return {"env": variable}
