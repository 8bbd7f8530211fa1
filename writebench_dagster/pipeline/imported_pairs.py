"""Pairs that another tool compared. They wait here until both of their drafts are on the board."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from writebench_dagster.models.judges import ModelJudge
from writebench_dagster.pipeline.job import Job
from writebench_dagster.results.pair_log import BY_IMPORT, Pair, Side, record_pairs
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.imports import ImportedVerdict, story_fingerprint_of
from writebench_dagster.store.rows import DraftRow
from writebench_dagster.store.suite_store import SuiteStore
from writebench_dagster.workspace.setup import SuiteSetup


class ImportedSide(NamedTuple):
    model_key: str
    iteration: int
    story: str  # its fingerprint


def add_imported_pairs(store: SuiteStore, pairs: Iterable[tuple[ImportedSide, ImportedSide]]) -> None:
    by_models = defaultdict(list)
    for first, second in pairs:
        by_models[" ".join(sorted((first.model_key, second.model_key)))].append((first, second))
    with store.lock():
        changed = {}
        for models, new in by_models.items():
            known = _decoded(store.documents.get(_collection(store), models, []))
            if len(merged := list(dict.fromkeys([*known, *new]))) > len(known):
                changed[models] = merged
        store.documents.put(_collection(store), changed)


def record_imported_pairs(job: Job) -> None:
    """Record the imported pairs of the job's writers. Call under the suite's lock, after arrivals."""
    setup, store, own = job.setup, job.setup.store, {writer.key for writer in job.writers}
    stored = store.documents.texts(_collection(store)) if store.imports.index.version else {}
    waiting = [models for models in sorted(stored) if not own.isdisjoint(models.split())]
    if not waiting:
        return
    snapshot = Snapshot(setup)
    involved = {key for models in waiting for key in models.split()}.intersection(snapshot.arrived)
    places = {
        ImportedSide(side.model_key, side.iteration, _story_of(setup, side)): (prompt_id, side)
        for prompt_id, side in snapshot.places
        if side.model_key in involved
    }
    pairs = (
        Pair(*places[first], places[second][1], BY_IMPORT)
        for models in waiting
        for first, second in _decoded(json.loads(stored[models]))
        if first in places and second in places
    )
    record_pairs(store, pairs)


def imported_verdict(setup: SuiteSetup, judge: ModelJudge, pair: Pair) -> ImportedVerdict | None:
    if not judge.has_imports:
        return None
    return judge.imported_verdict(_story_of(setup, pair.first), _story_of(setup, pair.second))


def _story_of(setup: SuiteSetup, side: Side) -> str:
    """Find the story fingerprint of a current draft, reading its partition only once."""
    stories: dict[str, str] = setup.store.remember("stories", None, dict)
    if side.draft_id not in stories:
        for row in setup.store.rows(DraftRow, side.model_key, side.iteration):
            if row.current and row.draft_id and (prompt := setup.prompts.get(row.prompt_id)):
                stories[row.draft_id] = story_fingerprint_of(prompt.text, row.parts or (row.text or "",))
    return stories.get(side.draft_id, "")


def _collection(store: SuiteStore) -> str:
    return f"imported pairs/{store.name}"


def _decoded(stored: Iterable[list[list[object]]]) -> list[tuple[ImportedSide, ImportedSide]]:
    return [(ImportedSide._make(first), ImportedSide._make(second)) for first, second in stored]
