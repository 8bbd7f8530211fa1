"""Import EQ-Bench's files, and publish the boards that they change."""

from collections.abc import Sequence
from pathlib import Path

from writebench_dagster.automation.command import record_changes
from writebench_dagster.eqbench.importing import Imported, import_files


def import_results(root: Path, paths: Sequence[Path], judge: str | None) -> tuple[list[str], list[Imported]]:
    """Import, and return notes on the whole with each suite's result. Dagster records what changed."""
    return import_files(root, paths, judge, publish=record_changes)
