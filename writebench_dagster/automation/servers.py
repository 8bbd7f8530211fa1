"""Dagster's webserver and daemon, for one workspace."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import dagster as dg

from writebench_dagster.assets.liveness import CALLER_TAG, worker_of
from writebench_dagster.assets.names import Names
from writebench_dagster.automation.instance import dagster_home, open_instance
from writebench_dagster.automation.launches import sync_partitions
from writebench_dagster.calls.stopping import Stopping
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.workspace.opened import OpenWorkspace

LOG_NAME = "ui.log"
_LAST_LINES = 15  # of the log, to show when Dagster stops by itself
_LAUNCHED_HERE = ".dagster/grpc_info"  # on a run that is a process of this server's
_LOCATION = {
    "python_module": {"module_name": "writebench_dagster.definitions", "location_name": "writebench"}
}


def serve_ui(workspace: OpenWorkspace, host: str, port: int, tell: Callable[[str], None]) -> int:
    """Serve until interrupted, and return the exit status."""
    with open_instance(workspace) as instance:
        for setup in workspace.setups():
            sync_partitions(instance, Names(setup.name), setup)
        home, config = dagster_home(workspace), workspace.root / CONFIG_NAME
        server = _start(home, config, host, port)
        try:
            _follow(server, config, _url(host, port), tell)
        except KeyboardInterrupt:
            _end_runs(workspace, instance, Stopping(tell))
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                time.sleep(
                    1
                )  # Ctrl-C reaches Dagster too, and a second signal at once would cut its shutdown
                server.terminate()
                server.wait(timeout=60)
            return 0
        finally:
            server.kill()
    ending = (home / LOG_NAME).read_text(errors="replace").splitlines()[-_LAST_LINES:]
    tell(workspace.settings.scrub("\n".join([f"Dagster has stopped. {home / LOG_NAME} ends with:", *ending])))
    return server.returncode or 1


def _start(home: Path, config: Path, host: str, port: int) -> "subprocess.Popen[bytes]":
    (home / "workspace.yaml").write_text(json.dumps({"load_from": [_LOCATION]}))
    environment = {**os.environ, "DAGSTER_HOME": str(home), "WRITEBENCH_CONFIG": str(config)}
    environment.setdefault("PYTHONWARNINGS", "ignore")  # Dagster's advice to its own developers
    options = ["--host", host, "--port", str(port), "--log-level", "warning"]
    with (home / LOG_NAME).open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "dagster", "dev", *options],
            # Not from the workspace: Dagster would load its .env once, and a corrected key would go unseen.
            cwd=home,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # A closed terminal would kill its runs outright. We stop them in good order.
            preexec_fn=(lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) if os.name == "posix" else None,
        )


def _follow(server: "subprocess.Popen[bytes]", config: Path, url: str, tell: Callable[[str], None]) -> None:
    """Have the server load each edit of the config, for as long as it runs."""
    loaded, is_up = config.read_bytes(), False
    while True:
        with suppress(subprocess.TimeoutExpired):
            server.wait(timeout=1)
            return
        with suppress(OSError):  # the server is starting, or an editor is saving
            if not is_up:
                is_up = _query(url, "{ version }")
                tell(f"The Dagster UI is at {url}. Ctrl-C stops it.")
            if (saved := config.read_bytes()) != loaded:
                _query(url, "mutation { reloadWorkspace { __typename } }")
                loaded = saved


def _end_runs(workspace: OpenWorkspace, instance: dg.DagsterInstance, stopping: Stopping) -> None:
    """Cancel this server's runs, and wait for the replies that they have in flight."""
    ledger, cancelled = workspace.store.ledger, dict[str, str]()  # each run's worker, by its id
    going = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING])

    def in_flight() -> list[float]:
        for run in (run for run in instance.get_runs(going) if _LAUNCHED_HERE in run.tags):
            if run.status is dg.DagsterRunStatus.STARTED:
                instance.report_run_canceling(run, "`writebench ui` was stopped.")
            cancelled[run.run_id] = worker_of(run, CALLER_TAG)
        return ledger.reserved_by(cancelled.values())

    def ends_within(seconds: float) -> bool:
        time.sleep(seconds)
        return not in_flight()

    if not stopping.wait_for(ends_within, len(in_flight())):
        abandoned = in_flight()
        for run in filter(None, map(instance.get_run_by_id, cancelled)):
            if not run.is_finished:
                instance.report_run_canceled(run)
        stopping.report_abandoned(len(abandoned), sum(abandoned))


def _url(host: str, port: int) -> str:
    """Give the address at which this machine reaches the server."""
    own = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{own}]:{port}" if ":" in own else f"http://{own}:{port}"


def _query(url: str, query: str) -> bool:
    body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(f"{url}/graphql", body, headers), timeout=180):
        return True
