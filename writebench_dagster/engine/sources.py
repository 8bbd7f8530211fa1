"""Imported records, which count as answered. They are found by text and by who wrote, never by prompt id.

No key depends on the config, so a record that fits nothing today is picked up once the config fits it.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.pair_book import Pair, Side
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Piece, fingerprint

Record = dict[str, Any]
SCORE_ONLY = "imported without criteria"  # a flag, and the name of the one score that such a judgment has


@lru_cache(maxsize=256)  # prompts come again and again
def text_fingerprint(text: str) -> str:
    """The same for a text however it is wrapped or padded."""
    return hashlib.sha256(" ".join(text.split()).encode("utf-8", "replace")).hexdigest()[:20]


def story_fingerprint(prompt_mark: str, reply_marks: Iterable[str]) -> str:
    return fingerprint(prompt_mark, list(reply_marks))[:20]


def story_fingerprint_of(prompt_text: str, replies: Sequence[str]) -> str:
    return story_fingerprint(text_fingerprint(prompt_text), map(text_fingerprint, replies))


def judge_label(judge: Model) -> str:
    """What files call this judge. A bare id cannot speak for a particular revision or effort."""
    return judge.name if judge.config.revision or judge.config.effort else judge.config.id


def draft_key(model_key: str, prompt_mark: str, iteration: int) -> str:
    """Its record has `modifier`, and `replies`: one for each turn, or fewer for an unfinished story."""
    return fingerprint("draft", model_key, prompt_mark, iteration)


def judgment_key(judge: str, story: str, part: str) -> str:
    """Its record has `reply`, `scores` (uninverted, for an unreadable reply) and `overall` (0-100)."""
    return fingerprint("judgment", judge, story, part)


def verdict_key(judge: str, first_story: str, second_story: str) -> str:
    """Its record has `reply` and `margins`."""
    return fingerprint("verdict", judge, first_story, second_story)


def find_draft(bench: Bench, model: Model, prompt_text: str, iteration: int) -> Record | None:
    if not bench.imports["stamp"]:
        return None
    return _find(bench, draft_key(model.key, text_fingerprint(prompt_text), iteration))


def find_judgment(bench: Bench, judge: Model, piece: Piece, part: str) -> Record | None:
    if not _takes_judges_answers(bench):
        return None
    story = story_fingerprint_of(piece.prompt.text, piece.parts or (piece.text,))
    return _find(bench, judgment_key(judge_label(judge), story, part))


def find_verdict(bench: Bench, judge: Model, pair: Pair) -> Record | None:
    if not _takes_judges_answers(bench):
        return None
    return _find(
        bench, verdict_key(judge_label(judge), story_of(bench, pair.first), story_of(bench, pair.second))
    )


def story_of(bench: Bench, side: Side) -> str:
    """The story mark of a current draft."""
    cached = ("stories", side.draft_id)
    if cached not in bench.decoded:
        for row in bench.rows("drafts", side.model_key, side.iteration):
            if row["current"] and row["draft_id"] and row["prompt_id"] in bench.prompts:
                mark = story_fingerprint_of(
                    bench.prompts[row["prompt_id"]].text, row["parts"] or (row["text"],)
                )
                bench.decoded["stories", row["draft_id"]] = mark, None
    return bench.decoded.get(cached, ("",))[0]


def add_sources(bench: Bench, records: Mapping[str, Record]) -> int:
    """Store the records that say something new, and say how many did. Finish with `register_import`."""
    new = {key: record for key, record in records.items() if _improves(record, _find(bench, key))}
    bench.workspace.documents.put(f"sources/{bench.name}", new)
    return len(new)


def register_import(bench: Bench, entries: Iterable[Mapping[str, Any]]) -> None:
    """Put these models (`id`, `revision`, `name`) on the board as frozen. Reopen the workspace after."""
    workspace = bench.workspace
    with workspace.lease.lock(bench.name):
        known = Bench(workspace, bench.name).imports
        models = {(entry["id"], entry["revision"]): dict(entry) for entry in (*known["models"], *entries)}
        stamp = str(workspace.documents.count(f"sources/{bench.name}"))
        if (imports := {"models": list(models.values()), "stamp": stamp}) != known:
            workspace.files.write(f"imports/{bench.name}.json", json.dumps(imports).encode())


def _takes_judges_answers(bench: Bench) -> bool:
    return bool(bench.imports["stamp"]) and bench.suite.takes_imports


def _find(bench: Bench, key: str) -> Record | None:
    return bench.workspace.documents.get(f"sources/{bench.name}", key)


def _improves(record: Record, stored: Record | None) -> bool:
    """A story may grow and a judgment may be redone; a bare score never replaces a whole judgment."""
    if stored is None:
        return True
    if "replies" in record:
        has_found_its_modifier = stored["modifier"] is None and record["modifier"] is not None
        return len(record["replies"]) > len(stored["replies"]) or has_found_its_modifier
    if "margins" in record or record == stored:
        return False
    return record["overall"] is None or stored["overall"] is not None
