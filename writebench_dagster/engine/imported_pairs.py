"""Pairs that another tool compared. They wait here until both of their drafts are on the board."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.pair_book import Pair, record_pairs
from writebench_dagster.engine.sources import story_of


class Entrant(NamedTuple):
    model_key: str
    iteration: int
    story: str  # its story mark


def add_imported_pairs(bench: Bench, pairs: Iterable[tuple[Entrant, Entrant]]) -> None:
    documents, by_models = bench.workspace.documents, defaultdict(list)
    for first, second in pairs:
        by_models[" ".join(sorted((first.model_key, second.model_key)))].append((first, second))
    with bench.workspace.lease.lock(bench.name):
        changed = {}
        for models, new in by_models.items():
            known = _decoded(documents.get(_shelf(bench), models, []))
            if len(merged := list(dict.fromkeys([*known, *new]))) > len(known):
                changed[models] = merged
        documents.put(_shelf(bench), changed)


def record_imported_pairs(job: Job) -> None:
    """Record the imported pairs of the job's models. Call under the suite's lock, after arrivals."""
    bench, own = job.bench, {model.key for model in job.models}
    stored = bench.workspace.documents.texts(_shelf(bench)) if bench.imports["stamp"] else {}
    waiting = [models for models in sorted(stored) if not own.isdisjoint(models.split())]
    if not waiting:
        return
    evidence = Evidence(bench)
    involved = {key for models in waiting for key in models.split()}.intersection(evidence.arrived)
    places = {
        Entrant(side.model_key, side.iteration, story_of(bench, side)): (prompt_id, side)
        for prompt_id, side in evidence.places
        if side.model_key in involved
    }
    # Whoever chose a pair first, it is in a book once.
    record_pairs(
        bench,
        (
            Pair(*places[first], places[second][1], "import")
            for models in waiting
            for first, second in _decoded(json.loads(stored[models]))
            if first in places and second in places
        ),
    )


def _shelf(bench: Bench) -> str:
    return f"imported pairs/{bench.name}"


def _decoded(stored: Iterable[list[list[object]]]) -> list[tuple[Entrant, Entrant]]:
    return [(Entrant._make(first), Entrant._make(second)) for first, second in stored]
