"""A workspace that lasts for one step of one command. Only its ledger outlives it."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from writebench_dagster.config.load import settings_from, variables_in
from writebench_dagster.eqbench.drop_in.invocation import Invocation
from writebench_dagster.eqbench.endpoints import required_endpoint
from writebench_dagster.eqbench.placement import board_name
from writebench_dagster.errors import StorageError
from writebench_dagster.workspace.opened import OpenWorkspace

ROLES = {"test": "TEST", "judge": "JUDGE"}  # by provider name: how its variables begin


def providers_for(asked: Invocation) -> dict[str, dict[str, Any]]:
    variables = variables_in(asked.root)
    needs = {"test": not asked.skip_generation, "judge": True}
    # A writer that is never called needs no address of its own.
    return {
        name: required_endpoint(variables, role if needs[name] else ROLES["judge"], asked.threads)
        for name, role in ROLES.items()
    }


@contextmanager
def scratch_folder(ledger: Path) -> Iterator[Path]:
    """Use it under the run's lock. What a killed command left in it is cleared."""
    folder = ledger.with_suffix(".scratch")
    shutil.rmtree(folder, ignore_errors=True)
    try:
        folder.mkdir()
    except OSError as error:
        raise StorageError(f"{folder} cannot be made: {error.strerror}.") from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def entry_for(id_: str, provider: str, **settings: Any) -> dict[str, Any]:
    return {"id": id_, "name": board_name(id_), "provider": provider, **settings}


def open_scratch(
    asked: Invocation,
    folder: Path,
    ledger: Path,
    options: Mapping[str, Any],
    models: Sequence[Mapping[str, Any]] = (),
    judge_revision: str | None = None,
) -> OpenWorkspace:
    """Open a workspace in `folder`. Any writebench.toml at hand, and its results, are left alone."""
    table = {
        "providers": providers_for(asked),
        "models": list(models),
        "judges": [entry_for(judge, "judge", revision=judge_revision) for judge in asked.judges],
        # Nothing is pinned from one command to the next, and the files hold the original's criteria.
        "suites": {asked.runs_format.suite: {"data_version": 1, **asked.options, **options}},
    }
    settings = replace(settings_from(table, asked.root, "the command line"), root=folder)
    # No slop is shown, so the data folder may lack its lists.
    return OpenWorkspace(settings, ledger_path=ledger, measures_text=False)
