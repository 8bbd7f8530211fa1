"""The workspace's own Dagster instance, which the command line and the UI share."""

import json
from pathlib import Path
from typing import Any

import dagster as dg

from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.store.files import FolderFiles

_HEADER = "# Written by WriteBench. Delete this line to keep edits of your own.\n"


def dagster_home(workspace: Workspace) -> Path:
    folder = workspace.local_folder() / "dagster"
    files = FolderFiles(folder)
    wanted = (_HEADER + json.dumps(_instance_config(workspace), indent=2) + "\n").encode()  # JSON is YAML
    held = files.read("dagster.yaml")
    if held != wanted and (held is None or held.startswith(_HEADER.encode())):
        files.write("dagster.yaml", wanted)
    return folder


def open_instance(workspace: Workspace) -> dg.DagsterInstance:
    # Dagster makes its tables on first use, and two processes doing that at once break them.
    with workspace.lease.lock("dagster instance"):
        instance = dg.DagsterInstance.from_config(str(dagster_home(workspace)))
        _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
    return instance


def _instance_config(workspace: Workspace) -> dict[str, Any]:
    return {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},
        # Capturing a step's output would swallow the progress bars; all that matters is in the event log.
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
        "retention": {"sensor": {"purge_after_days": {"skipped": 1}}},
    }
