"""A workspace in a temporary folder, driven through the real command line."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import tomlkit

from tests.support.forked import run_forked

TIMEOUT = 700  # the demo's model is slow beside other tests
REPOSITORY = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "writebench_dagster"]


def wait_until(condition, seconds=120, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02 if seconds <= 120 else 0.5)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def priced(model, **entry):
    """An entry whose simulated reply costs a cent."""
    return {"id": model, "price": {"input": 0, "output": 50}, **entry}


class Space:
    def __init__(self, root, url=None):
        self.root, self.url = Path(root), url
        self.root.mkdir(parents=True, exist_ok=True)
        self.env = {
            name: value for name, value in os.environ.items() if not name.endswith(("_API_KEY", "_API_URL"))
        }

    def configure(
        self, models=("w-30", "w-70"), judges=("judge",), suites=None, endpoint=None, top=None, **creative
    ):
        """Write writebench.toml. A model is an id or a table; its provider is "sim" by default.

        Keywords go to [suites.creative], which is small by default; `suites` replaces it.
        """

        def entries(given):
            return [
                {"provider": "sim", **({"id": each} if isinstance(each, str) else each)} for each in given
            ]

        config = {
            **(top or {}),
            "models": entries(models),
            "judges": entries(judges),
            "suites": suites or {"creative": {"iterations": 1, "limit": 4, "pairwise_calls": 6, **creative}},
        }
        if "judges_on_panel" in creative:
            config["suites"]["creative"]["judges"] = config["suites"]["creative"].pop("judges_on_panel")
        sim = {"base_url": self.url or "http://127.0.0.1:9/v1", "retry_delay": 0.01, **(endpoint or {})}
        config["providers"] = {"sim": sim, **config.get("providers", {})}
        (self.root / ".new.toml").write_text(tomlkit.dumps(config), encoding="utf-8")
        (self.root / ".new.toml").replace(self.root / "writebench.toml")
        return self

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)], cwd=self.root, env=self.env, text=True, **pipes
        )

    def cli(self, *arguments, status=0):
        """Run a command, check its exit status unless that is None, and return the finished process."""
        if os.name == "posix" and "PYTEST_CURRENT_TEST" in os.environ:
            code, out, err = run_forked(list(map(str, arguments)), self.root, self.env, TIMEOUT)
        else:
            with self.start(*arguments) as process:
                out, err = process.communicate(timeout=TIMEOUT)
            code = process.returncode
        assert "Traceback" not in err, err
        assert status in (None, code), f"exit {code}\n{out}\n{err}"
        return subprocess.CompletedProcess(arguments, code, out, err)

    def json(self, *arguments, status=0):
        return json.loads(self.cli(*arguments, "--format", "json", status=status).stdout)

    def run(self, *arguments, status=0):
        return self.json("run", *arguments, status=status)

    def board(self, *arguments):
        """The board's rows by model, best first."""
        return {row["model"]: row for row in self.json("leaderboard", *arguments)}

    def table(self, stage, suite="creative"):
        return pd.read_parquet(self.root / ".writebench" / "tables" / suite / stage)

    def ledger(self, column):
        with closing(sqlite3.connect(self.root / ".writebench" / "ledger.sqlite")) as ledger:
            return [
                value for (value,) in ledger.execute(f"SELECT {column} FROM writebench_calls ORDER BY id")
            ]

    def stored_bytes(self, folder=".writebench"):
        return b"".join(path.read_bytes() for path in (self.root / folder).rglob("*") if path.is_file())
