"""What one `eqbench` or `eqbench-longform` command was asked to do."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from writebench_dagster.calls.caller import Caller
from writebench_dagster.eqbench.runs_file import RunsFormat


@dataclass(frozen=True)
class Invocation:
    root: Path
    runs_format: RunsFormat
    model: str
    judges: list[str]
    runs_file: Path
    run_id: str | None
    threads: int
    iterations: int
    redo_judging: bool
    options: Mapping[str, Any]  # of the suite, with absolute paths
    elo_file: Path | None = None
    skip_generation: bool = False
    skipped_parts: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Listener:
    inform: Callable[[str], None]
    warn: Callable[[str], None]
    watching: Callable[[Caller], AbstractContextManager[None]]  # around the calls of one caller
