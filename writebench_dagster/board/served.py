"""Warn where an entry's replies came from more than one model, or from another than was asked for."""

from collections.abc import Iterable

from writebench_dagster.providers.names import has_changed, is_another_model
from writebench_dagster.store.board_records import ModelInfo

_REMEDY = {
    "model": "Give the entry a `revision`, so that all its drafts are written by the model served now",
    "judge": "Give the judge a `revision`, so that every draft is judged by the model served now",
}


def served_warnings(writers: Iterable[ModelInfo], panel: Iterable[ModelInfo]) -> list[str]:
    entries = [*(("model", writer) for writer in writers), *(("judge", judge) for judge in panel)]
    return [warning for role, entry in entries if (warning := _warning(role, entry))]


def _warning(role: str, entry: ModelInfo) -> str | None:
    names = " and ".join(entry.served)
    if has_changed(entry.served):
        return (
            f"The {role} {entry.name} has changed: its replies came from {names}, so its results are a "
            f"mixture. {_REMEDY[role]}; `writebench run --dry-run` prices that."
        )
    if any(is_another_model(entry.id, served) for served in entry.served):
        return (
            f"The {role} {entry.name} is not the one asked for: its replies came from {names}. "
            f"Check that {entry.id} is still served there, and correct the entry's `id` or its provider."
        )
    return None
