"""Read a model's stories and comparisons back out of the tables."""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from statistics import fmean
from typing import Any

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.drafts import DraftPartition
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.judgments import JudgmentPartition
from writebench_dagster.engine.sources import find_draft, find_judgment, judge_label
from writebench_dagster.eqbench.history import FiledComparison, FiledJudgment, Story
from writebench_dagster.judging.pairwise import FIRST, SECOND
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Prompt

_REASONING = "chain_of_thought_reasoning"


def stories_of(bench: Bench, model: Model, judges: list[Model]) -> list[Story]:
    """With these judges' judgments and mean score. A story that failed has an error and no replies."""
    stories, keys = [], {judge.key for judge in judges}
    for iteration in bench.iterations:
        drafts = DraftPartition(bench, model, iteration)
        partition = JudgmentPartition(drafts)
        judgments = _judgments(partition, keys)
        opinions = {judged.piece.prompt.id: judged.assessments for judged in partition.judged}
        for prompt, row in zip(drafts.recipes.values(), drafts.rows, strict=True):
            source = find_draft(bench, model, prompt.text, iteration)
            modifier = _modifier(prompt, iteration)
            if source and source["modifier"] is not None and not (row and row["origin"] == "call"):
                modifier = source["modifier"]
            if row and row["draft_id"]:
                scores = [a.score for judge in judges if (a := opinions[prompt.id].get(judge.name))]
                replies, score = tuple(row["parts"]) or (row["text"],), fmean(scores) if scores else None
                stories.append(Story(prompt, iteration, replies, modifier, judgments[prompt.id], score))
            elif source or (row and row["status"] != "absent"):
                error = row and (row["error"] or ("refused" if row["status"] == "refused" else None))
                begun = tuple(source["replies"]) if source else ()
                stories.append(Story(prompt, iteration, begun, modifier, error=error or None))
    return stories


def comparisons_of(evidence: Evidence, model: Model, names: Mapping[str, str]) -> list[FiledComparison]:
    """The verdicts on the model's own pairs. `names` is by model key; pairs with others are left out."""
    bench = evidence.bench
    judges = {judge.key: judge_label(judge) for judge in bench.pair_judges}
    rows = {
        (row["pair"], row["judge_key"]): row
        for iteration in bench.iterations
        for row in bench.rows("matchups", model.key, iteration)
        if row["status"] == "ok" and row["rubric"] == bench.pairing_mark
    }
    found = {}
    for live, judge, _ in evidence.dealt(model.key):
        pair, row = live.pair, rows.get((live.number, judge))
        is_first = pair.first.model_key == model.key
        own, other = (pair.first, pair.second) if is_first else (pair.second, pair.first)
        if row and judge and other.model_key in names:
            margins = json.loads(row["margins"])
            sides = [(names[side.model_key], side.iteration) for side in (own, other)]
            response = _response(row["reply"], margins)
            found[pair[:3]] = FiledComparison(
                pair.prompt_id, sides[0], sides[1], is_first, response, margins, judges[judge]
            )
    return list(found.values())


def _modifier(prompt: Prompt, iteration: int) -> str:
    return prompt.modifiers[(iteration - 1) % len(prompt.modifiers)] if prompt.modifiers else ""


def _judgments(
    partition: JudgmentPartition, keys: set[str]
) -> dict[str, dict[tuple[str, str], FiledJudgment]]:
    found: dict[str, dict[tuple[str, str], FiledJudgment]] = defaultdict(dict)
    for asking, row in zip(partition.askings.values(), partition.rows, strict=True):
        if row and asking.judge.key in keys and row["status"] in ("ok", "given_up"):
            judgment = FiledJudgment(row["reply"] or "", json.loads(row["scores"] or "{}"))
            if row["origin"] == "import":  # it goes out as it came in
                source = find_judgment(partition.bench, asking.judge, asking.piece, asking.part)
                judgment = FiledJudgment(**source) if source else judgment
            found[asking.piece.prompt.id][judge_label(asking.judge), asking.part] = judgment
    return found


def _response(reply: str, margins: Mapping[str, int]) -> dict[str, Any]:
    """The judge's reasoning, and its verdicts as they were read."""
    reasoning = reply
    with suppress(ValueError, RecursionError, KeyError):
        reasoning = json.loads(reply[reply.index("{") : reply.rindex("}") + 1], strict=False)[_REASONING]
    verdicts = {
        name: (FIRST if margin > 0 else SECOND) + "+" * abs(margin) for name, margin in margins.items()
    }
    return {_REASONING: reasoning, **verdicts}
