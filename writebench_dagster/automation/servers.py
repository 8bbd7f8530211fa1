"""Dagster's webserver and daemon, for one workspace."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress

from writebench_dagster.assets.names import Names
from writebench_dagster.automation.instance import dagster_home, open_instance
from writebench_dagster.automation.launches import sync_partitions
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.workspace.opened import OpenWorkspace

HOST = "127.0.0.1"
_LOCATION = {
    "python_module": {"module_name": "writebench_dagster.definitions", "location_name": "writebench"}
}


def serve_ui(workspace: OpenWorkspace, port: int, tell: Callable[[str], None]) -> int:
    """Serve until interrupted, and return the exit status."""
    with open_instance(workspace) as instance:
        for setup in workspace.setups():
            sync_partitions(instance, Names(setup.name), setup)
    home, config = dagster_home(workspace), workspace.root / CONFIG_NAME
    (home / "workspace.yaml").write_text(json.dumps({"load_from": [_LOCATION]}))
    environment = {**os.environ, "DAGSTER_HOME": str(home), "WRITEBENCH_CONFIG": str(config)}
    environment.setdefault("PYTHONWARNINGS", "ignore")  # Dagster's advice to its own developers
    options = ["--host", HOST, "--port", str(port), "--log-level", "warning"]
    # Not from the workspace: Dagster would load its .env once, and a corrected key would go unseen.
    server = subprocess.Popen([sys.executable, "-m", "dagster", "dev", *options], cwd=home, env=environment)
    loaded, is_up = config.read_bytes(), False
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return server.wait(timeout=1)
            with suppress(OSError):  # the server is starting, or an editor is saving
                if not is_up:
                    is_up = _query(port, "{ version }")
                    tell(f"The Dagster UI is at http://{HOST}:{port}. Ctrl-C stops it.")
                if (saved := config.read_bytes()) != loaded:
                    _query(port, "mutation { reloadWorkspace { __typename } }")
                    loaded = saved
    except KeyboardInterrupt:
        time.sleep(1)  # Ctrl-C reaches Dagster too, and a second signal at once would cut its shutdown
        server.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            server.wait(timeout=60)
        return 0
    finally:
        server.kill()


def _query(port: int, query: str) -> bool:
    body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(f"http://{HOST}:{port}/graphql", body, headers), timeout=180):
        return True
