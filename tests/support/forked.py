"""Run the command line in a process forked from one that has done the slow imports."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

PRELOADED = [
    "altair",
    "anthropic",
    "anyio._backends._asyncio",
    "httpcore2",
    "openai",
    "upath",
    "pandas",
    "pyarrow.parquet",
    "dagster._core.storage.event_log",
    "dagster._core.storage.runs",
    "dagster._core.storage.schedules",
    "dagster._core.execution.execute_in_process",
    "scipy.sparse.csgraph",
    "scipy.stats",
    "writebench_dagster.api.run",
    "writebench_dagster.automation.command",
    "writebench_dagster.cli.run",
    "writebench_dagster.rating.solve",
    "writebench_dagster.rating.schedule",
    "writebench_dagster.report.site",
    "tests.support.warm_start",
]


def _child(arguments, root, env, streams):
    from writebench_dagster.cli.main import main

    os.chdir(root)
    os.environ.clear()
    os.environ.update(env)
    for number, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(f"{streams}/{name}", os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["writebench", *arguments]
    main()


def run_forked(arguments, root, env, timeout):
    """The exit status, standard output and standard error."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    with tempfile.TemporaryDirectory() as streams:
        child = context.Process(target=_child, args=(arguments, root, env, streams))
        child.start()
        child.join(timeout)
        child.kill()
        child.join()
        return child.exitcode, *(Path(streams, name).read_text(encoding="utf-8") for name in ("out", "err"))
