"""Import files of generations, or EQ-Bench's files."""

from collections.abc import Sequence
from pathlib import Path

from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.eqbench.importing import Imported, files_in, import_files
from writebench_dagster.errors import InputError
from writebench_dagster.generations.importing import ImportedGenerations, import_generations
from writebench_dagster.generations.rows import SUFFIXES, holds_generations
from writebench_dagster.readers.files import list_files
from writebench_dagster.workspace.opened import OpenWorkspace


def generation_files(paths: Sequence[Path]) -> list[Path]:
    """List the files of generations that these paths name. There are none if they name EQ-Bench's."""
    found = {
        path: ([] if files_in(path) else list_files(path, SUFFIXES))
        if path.is_dir()
        else [path] * holds_generations(path)
        for path in paths
    }
    if any(found.values()) and (other := next((path for path in paths if not found[path]), None)):
        raise InputError(
            f"{other} is missing or holds no generations. Import EQ-Bench's files by themselves."
        )
    return [file for files in found.values() for file in files]


def add_generations(
    root: Path,
    paths: Sequence[Path],
    suite: str | None,
    model: str | None,
    revision: str | None,
    replace: bool,
) -> ImportedGenerations:
    with OpenWorkspace.at(root / CONFIG_NAME) as workspace, workspace.store.lock("an import"):
        setup = workspace.setup(suite)
        setup.check()
        return import_generations(setup, paths, model, revision, replace)


def import_results(
    root: Path, paths: Sequence[Path], judge: str | None, suite: str | None = None
) -> tuple[list[str], list[Imported]]:
    """Import, and return notes on the whole with each suite's result. Dagster records what changed."""
    from writebench_dagster.automation.command import record_changes

    return import_files(root, paths, judge, record_changes, suite)
