"""Put a served checkpoint on the boards with no edit to the config, and take a checkpoint off."""

from collections.abc import Sequence
from dataclasses import replace

from writebench_dagster.config.checkpoints import Checkpoint, revised
from writebench_dagster.config.load import CONFIG_NAME, Settings, name_fault
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.workspace.opened import OpenWorkspace


def select_models(
    settings: Settings, suites: Sequence[str], models: Sequence[str], revision: str | None
) -> tuple[Settings, list[str], list[str]]:
    """Give a run its settings, suites and names. A sweep's name stands for its rows. Nothing is stored."""
    names = settings.with_sweeps_expanded(models)
    if revision is None:
        return settings, list(suites), names
    if not names:
        raise InputError("--revision needs --model, to name the entry whose endpoint is serving it.")
    if fault := name_fault(revision) if revision else "nothing":
        raise InputError(f"--revision cannot hold {fault}. Give a plain label, such as step-200.")
    entries = [_served_entry(settings, name) for name in names]
    arriving, rows = [], []
    with OpenWorkspace(settings, dry_run=True) as workspace:
        for setup in [workspace.setup(suite) for suite in suites] or workspace.setups():
            shown = {writer.name for writer in setup.roster.writers}
            for entry in (revised(each, revision) for each in entries if each.name in shown):
                arriving.append(Checkpoint(setup.name, setup.roster.writer(entry).key, entry, is_served=True))
    settings = replace(settings, arriving=tuple(arriving))
    with OpenWorkspace(settings, dry_run=True) as workspace:
        for each in arriving:  # the config may have this very revision, under a name of its own
            rows += [w.name for w in workspace.setup(each.suite).roster.writers if w.key == each.key]
    if not rows:
        raise InputError(f"{names[0]} is on none of these boards. Check its `suites` and their `models`.")
    return settings, list(dict.fromkeys(each.suite for each in arriving)), list(dict.fromkeys(rows))


def remove_checkpoints(settings: Settings, names: Sequence[str], suite: str | None) -> list[tuple[str, str]]:
    """Take checkpoints off one board or all, publish those boards, and list each name with its suite."""
    from writebench_dagster.automation.command import record_changes

    with OpenWorkspace(settings) as workspace:
        setups = [workspace.setup(suite)] if suite else workspace.setups()
        added = [(w, s) for s in setups for w in s.roster.writers if w.key in s.roster.checkpoints]
        for name in set(names) - {writer.name for writer, _ in added}:
            raise InputError(
                f"There is no checkpoint called {name!r}. {nearest(name, {w.name: 0 for w, _ in added})} "
                f"A model in {CONFIG_NAME} leaves the board when its entry is deleted."
            )
        chosen = [(writer, setup) for writer, setup in added if writer.name in names]
        for writer, setup in chosen:
            setup.store.imports.checkpoints.remove(setup.name, writer.key)
    with OpenWorkspace(settings) as workspace:
        for setup in map(workspace.setup, {setup.name: 0 for _, setup in chosen}):
            if setup.store.boards.numbers():
                record_changes(workspace, setup)
    return [(writer.name, setup.name) for writer, setup in chosen]


def _served_entry(settings: Settings, name: str) -> ModelConfig:
    entries = settings.config.models
    found = [e for e in entries if e.name == name] or [e for e in entries if e.id == name]
    # Entries that differ only in their revision give the same new one.
    if len({revised(entry, "").name for entry in found}) != 1:
        hint = nearest(name, [entry.name for entry in found or entries])
        raise InputError(f"--revision needs one [[models]] entry, and {name!r} names no one. {hint}")
    entry = min(found, key=lambda each: each.frozen)
    if entry.frozen or entry.recipe or entry.provider == "folder":
        why = "frozen" if entry.frozen else f"a {entry.provider}"
        raise InputError(f"{name} is {why}, so it serves no revision. Name an entry that can be called.")
    return entry
