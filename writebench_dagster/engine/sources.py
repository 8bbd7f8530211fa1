"""Imported records, which count as answered. They are found by text and model id, not by prompt id."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from writebench_dagster.engine.bench import Bench
from writebench_dagster.providers.types import Model
from writebench_dagster.records import fingerprint


def draft_key(model_id: str, prompt_text: str, iteration: int) -> str:
    """Its record has `replies`: one for each turn, or the first few of an unfinished conversation."""
    return fingerprint("draft", model_id, prompt_text.split(), iteration)


def judgment_key(judge_id: str, draft_id: str, part: str) -> str:
    """Its record has `reply` and `scores`, uninverted; `scores` is used if the reply cannot be read."""
    return fingerprint("judgment", judge_id, draft_id, part)


def verdict_key(judge_id: str, first_draft_id: str, second_draft_id: str) -> str:
    """Its record has `reply` and `margins`."""
    return fingerprint("verdict", judge_id, first_draft_id, second_draft_id)


def find_source(bench: Bench, model: Model, key: str) -> dict[str, Any] | None:
    # An import names only an id, so it cannot speak for a particular revision or effort.
    if not bench.imports["stamp"] or model.config.revision or model.config.effort:
        return None
    return bench.workspace.documents.get(f"sources/{bench.name}", key)


def add_sources(bench: Bench, records: Mapping[str, Any]) -> int:
    """Store the records that are new, and say how many were. Finish with `register_import`."""
    documents, shelf = bench.workspace.documents, f"sources/{bench.name}"
    new = {key: record for key, record in records.items() if documents.get(shelf, key) is None}
    documents.put(shelf, new)
    return len(new)


def register_import(bench: Bench, model_ids: Iterable[str]) -> None:
    """Put these models on the board as frozen. Open the workspace again to see them."""
    workspace = bench.workspace
    with workspace.lease.lock(bench.name):
        known = Bench(workspace, bench.name).imports
        models = list(dict.fromkeys([*known["models"], *model_ids]))
        imports = {"models": models, "stamp": str(workspace.documents.count(f"sources/{bench.name}"))}
        if imports != known:
            workspace.files.write(f"imports/{bench.name}.json", json.dumps(imports).encode())
