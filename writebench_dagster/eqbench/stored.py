"""Read a model's stories and comparisons back out of the tables."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from writebench_dagster.eqbench.history import FiledComparison, Story
from writebench_dagster.judging.pairwise import spelled_verdict
from writebench_dagster.models.judges import Judge, ModelJudge
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import Prompt
from writebench_dagster.results.partitions import DraftPartition, JudgmentPartition
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.imports import ImportedJudgment
from writebench_dagster.workspace.setup import SuiteSetup

_REASONING = "chain_of_thought_reasoning"


def stories_of(setup: SuiteSetup, model: Writer, judges: Sequence[Judge]) -> list[Story]:
    """With these judges' judgments and mean score. A story that failed has an error and no replies."""
    stories, keys = [], {judge.key for judge in judges}
    for iteration in setup.iterations:
        drafts = DraftPartition(setup, model, iteration)
        partition = JudgmentPartition(drafts)
        judgments = _judgments(partition, keys)
        opinions = {judged.piece.prompt.id: judged.assessments for judged in partition.judged}
        for prompt, row in zip(drafts.wanted.values(), drafts.rows, strict=True):
            source = setup.store.imports.draft(model.key, prompt.text, iteration)
            modifier = _modifier(prompt, iteration)
            if source and source.modifier is not None and not (row and row.origin == "call"):
                modifier = source.modifier
            if row and row.draft_id:
                scores = [a.score for judge in judges if (a := opinions[prompt.id].get(judge.name))]
                replies, score = tuple(row.parts) or (row.text or "",), fmean(scores) if scores else None
                stories.append(Story(prompt, iteration, replies, modifier, judgments[prompt.id], score))
            elif source or (row and row.status != "absent"):
                error = row and (row.error or ("refused" if row.status == "refused" else None))
                begun = tuple(source.replies) if source else ()
                stories.append(Story(prompt, iteration, begun, modifier, error=error or None))
    return stories


def comparisons_of(snapshot: Snapshot, model: Writer, names: Mapping[str, str]) -> list[FiledComparison]:
    """The verdicts on the model's own pairs. `names` is by model key; pairs with others are left out."""
    setup = snapshot.setup
    judges = {judge.key: judge.label for judge in setup.roster.pair_judges}
    found = {}
    for live, row in snapshot.matchup_rows(model.key):
        pair = live.pair
        is_first = pair.first.model_key == model.key
        own, other = (pair.first, pair.second) if is_first else (pair.second, pair.first)
        if row.margins and other.model_key in names:
            margins = json.loads(row.margins)
            sides = [(names[side.model_key], side.iteration) for side in (own, other)]
            response = _response(row.reply, margins)
            found[pair.shown] = FiledComparison(
                pair.prompt_id, sides[0], sides[1], is_first, response, margins, judges[row.judge_key]
            )
    return list(found.values())


def _modifier(prompt: Prompt, iteration: int) -> str:
    return prompt.modifiers[(iteration - 1) % len(prompt.modifiers)] if prompt.modifiers else ""


def _judgments(
    partition: JudgmentPartition, keys: set[str]
) -> dict[str, dict[tuple[str, str], ImportedJudgment]]:
    found: dict[str, dict[tuple[str, str], ImportedJudgment]] = defaultdict(dict)
    for wanted, row in zip(partition.wanted.values(), partition.rows, strict=True):
        if row and wanted.judge.key in keys and row.status in ("ok", "given_up"):
            judgment = ImportedJudgment(row.reply, json.loads(row.scores or "{}"))
            if row.origin == "import" and isinstance(wanted.judge, ModelJudge):  # it goes out as it came in
                judgment = wanted.judge.imported_judgment(wanted.piece, wanted.part) or judgment
            found[wanted.piece.prompt.id][wanted.judge.label, wanted.part] = judgment
    return found


def _response(reply: str, margins: Mapping[str, int]) -> dict[str, Any]:
    """The judge's reasoning, and its verdicts as they were read."""
    reasoning = reply
    with suppress(ValueError, RecursionError, KeyError):
        reasoning = json.loads(reply[reply.index("{") : reply.rindex("}") + 1], strict=False)[_REASONING]
    verdicts = {name: spelled_verdict(margin) for name, margin in margins.items()}
    return {_REASONING: reasoning, **verdicts}
