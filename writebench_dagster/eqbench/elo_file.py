"""The shape of elo_results.json, from the Glicko and the TrueSkill versions alike."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from writebench_dagster.board.anchors import DEFAULT_ANCHORS
from writebench_dagster.eqbench.fields import Fields
from writebench_dagster.eqbench.history import FiledComparison, Place, Story
from writebench_dagster.eqbench.runs_file import Json
from writebench_dagster.judging.pairwise import FIRST, SECOND, PairRubric
from writebench_dagster.store.board_records import BoardRow
from writebench_dagster.suites.creative import EQBENCH_PAIR_RUBRIC

ELO_FILE = "elo_results.json"
START = 1200.0  # where the original puts a model that has met no other
LATER_LOW_ANCHOR = "meta-llama/llama-3.2-1b-instruct"
# Our own keys, which the original passes over. Without them the file names no prompt and no judge.
PROMPTS_KEY, JUDGE_KEY = "writing_prompts", "judge_model"
_TEST_FIRST, _TEST_SECOND = f"{FIRST}:test / {SECOND}:other", f"{FIRST}:other / {SECOND}:test"
_INTERVALS = {
    "ci_low": "elo_low",
    "ci_high": "elo_high",
    "ci_low_norm": "elo_norm_low",
    "ci_high_norm": "elo_norm_high",
}


@dataclass(frozen=True)
class EloEntry:
    texts: dict[Place, str]
    scores: dict[Place, float]  # on 0-100
    prompts: dict[str, str]  # by id
    judge: str
    best_iteration: int | None


def is_elo_entry(value: Json) -> bool:
    return "test_model" not in value and not {"iterations", "elo", "elo_analysis"}.isdisjoint(value)


def read_entry(fields: Fields) -> EloEntry:
    texts: dict[Place, str] = {}
    scores: dict[Place, float] = {}
    for iteration, stored in fields.inner("iterations").by_iteration():
        items = stored.inner("items")
        texts |= {(iteration, id_): text for id_ in items.values if (text := items.text(id_)).strip()}
        # The original gives an unscored story 0.
        found = stored.inner("item_scores").numbers().items()
        scores |= {(iteration, id_): round(5 * score, 6) for id_, score in found if 0 < score <= 20}
    named = fields.inner(PROMPTS_KEY)
    best = fields.label("best_iteration")
    return EloEntry(
        texts,
        scores,
        {id_: named.text(id_) for id_ in named.values},
        fields.label(JUDGE_KEY),
        fields.iteration(best, "best_iteration") if best and texts else None,
    )


def read_comparisons(
    fields: Fields,
    best_iterations: Mapping[str, int | None],
    left_out: Counter[str],
    rubric: PairRubric = EQBENCH_PAIR_RUBRIC,
) -> list[FiledComparison]:
    comparisons = []
    for _, row in fields.inner("elo_analysis").listed("pairwise_comparisons").each():
        response = row.values.get("judge_response")
        margins = rubric.margins_of(response) if isinstance(response, dict) else {}
        if row.values.get("error") or 3 * len(margins) < 2 * len(rubric.weights):
            left_out["comparisons that failed or cannot be read"] += 1
            continue
        order, pair = "".join(row.text("order").split()), row.inner("pair")
        if order not in (_TEST_FIRST.replace(" ", ""), _TEST_SECOND.replace(" ", "")):
            raise row.fault(f"should be {_TEST_FIRST!r} or {_TEST_SECOND!r}", "order")
        test, neighbour = pair.required("test_model"), pair.required("neighbor_model")
        prompt_id, ours, theirs = _item(row, best_iterations.get(test), best_iterations.get(neighbour))
        assert isinstance(response, dict)
        is_test_first, judge = order.startswith(f"{FIRST}:test"), row.label(JUDGE_KEY)
        comparisons.append(
            FiledComparison(
                prompt_id, (test, ours), (neighbour, theirs), is_test_first, response, margins, judge
            )
        )
    return comparisons


def _item(row: Fields, test_best: int | None, neighbour_best: int | None) -> tuple[str, int, int]:
    """The prompt id and the two iterations. An iteration that cannot be known is 0, which has no story."""
    item, pair = row.required("item_id"), row.inner("pair")
    keys = ("test_model_iteration_id", "neighbor_model_iteration_id")
    if all(pair.values.get(key) is not None for key in keys):
        return (
            item,
            pair.iteration(pair.values[keys[0]], keys[0]),
            pair.iteration(pair.values[keys[1]], keys[1]),
        )
    prompt_id, *iterations = item.rsplit("_", 2)
    if len(iterations) == 2 and all(each.isascii() and each.isdigit() for each in iterations):
        return prompt_id, row.iteration(iterations[0], "item_id"), row.iteration(iterations[1], "item_id")
    return item, test_best or 0, neighbour_best or 0  # the sparse stage compares best iterations


def anchors_for(norms: Mapping[str, float | None]) -> dict[str, float] | None:
    """The later versions' anchors, if the stored ratings were scaled by them. None: the usual ones."""
    high, low = DEFAULT_ANCHORS
    if LATER_LOW_ANCHOR in norms and (low not in norms or norms[LATER_LOW_ANCHOR] == DEFAULT_ANCHORS[low]):
        return {high: DEFAULT_ANCHORS[high], LATER_LOW_ANCHOR: DEFAULT_ANCHORS[low]}
    return None


def entry_with(stored: Json, stories: Iterable[Story], judge: str) -> Json:
    """A model's entry, with these stories added to those stored."""
    iterations: dict[str, Json] = defaultdict(
        dict, {k: dict(v or {}) for k, v in (stored.get("iterations") or {}).items()}
    )
    prompts = dict(stored.get(PROMPTS_KEY) or {})
    for story in stories:
        own, id_ = iterations[str(story.iteration)], story.prompt.id
        prompts[id_] = story.prompt.text
        own["items"] = {**(own.get("items") or {}), id_: story.replies[0]}
        own["item_scores"] = dict(own.get("item_scores") or {})
        if story.score is not None:
            own["item_scores"][id_] = round(story.score / 5, 2)
    scores = {key: Fields(own.get("item_scores"), key).numbers().values() for key, own in iterations.items()}
    means = {key: fmean(found) for key, found in scores.items() if found}
    for key, mean in means.items():
        iterations[key]["creative_writing_rubric_score_iter"] = round(mean, 2)
    entry = {"elo": START, "elo_norm": START, **stored}
    if means:
        pooled = fmean(score for found in scores.values() for score in found)
        entry["creative_writing_rubric_score_agg"] = round(pooled, 2)
        entry["best_iteration"] = max(means, key=means.__getitem__)
    return entry | {"iterations": dict(iterations), PROMPTS_KEY: prompts, JUDGE_KEY: judge}


def with_comparisons(entry: Json, rows: Sequence[Json], ratings: Mapping[str, float | None]) -> Json:
    analysis = dict(entry.get("elo_analysis") or {})
    analysis["pairwise_comparisons"] = [*(analysis.get("pairwise_comparisons") or ()), *rows]
    return entry | {"elo_analysis": analysis | {"final_elo_ratings": dict(ratings)}}


def with_rating(entry: Json, row: BoardRow) -> Json:
    """With a board row's rating. As in the original, `elo_norm` is the raw rating when there is no anchor."""
    if row.elo_norm is None:
        row = replace(row, elo_norm=row.elo, elo_norm_low=row.elo_low, elo_norm_high=row.elo_high)
    figures = {"elo": row.elo, "elo_norm": row.elo_norm, "sigma": None}
    figures |= {key: row.get(column) for key, column in _INTERVALS.items()}
    if row.elo_low is not None and row.elo_high is not None:
        figures["sigma"] = (row.elo_high - row.elo_low) / (2 * 1.96)
    kept = {key: value for key, value in entry.items() if figures.get(key, True) is not None}
    return kept | {key: round(value, 2) for key, value in figures.items() if value is not None}


def renamed(entry: Json, old: str, new: str) -> Json:
    """The entry, with its comparisons calling the model `old` by its `new` name."""

    def rename(value: Any, keys: Collection[str] = ()) -> Any:
        if not isinstance(value, dict):
            return value
        return {new if k == old else k: new if k in keys and v == old else v for k, v in value.items()}

    analysis = entry.get("elo_analysis") or {}
    named = ("pair", "creative_writing_rubric_scores")
    rows = [
        row and row | {key: rename(row[key], ("test_model", "neighbor_model")) for key in named if key in row}
        for row in analysis.get("pairwise_comparisons") or ()
    ]
    return entry | {"elo_analysis": analysis | {"pairwise_comparisons": rows}} if rows else entry


def comparison_rows(
    comparisons: Iterable[FiledComparison],
    lengths: Mapping[tuple[str, Place], int],
    scores: Mapping[tuple[str, Place], float],
) -> list[Json]:
    """Two orders of a pair stand together, as the original expects. Stories are keyed by model and place."""
    rows = []
    for each in sorted(comparisons, key=lambda c: (c.neighbour, c.prompt_id, c.test, not c.is_test_first)):
        test, other = (
            (model, (iteration, each.prompt_id)) for model, iteration in (each.test, each.neighbour)
        )
        rows.append(
            {
                "item_id": each.prompt_id,
                "pair": {
                    "test_model": each.test[0],
                    "neighbor_model": each.neighbour[0],
                    "test_model_iteration_id": str(each.test[1]),
                    "neighbor_model_iteration_id": str(each.neighbour[1]),
                },
                "order": _TEST_FIRST if each.is_test_first else _TEST_SECOND,
                JUDGE_KEY: each.judge,
                "judge_response": dict(each.response),
                "item_length": {
                    "test_model": min(lengths[test], EQBENCH_PAIR_RUBRIC.cut_at),
                    "neighbor_model": min(lengths[other], EQBENCH_PAIR_RUBRIC.cut_at),
                },
                "creative_writing_rubric_scores": {
                    story[0]: round(scores[story] / 5, 2) for story in (test, other) if story in scores
                },
                **_outcome(each),
            }
        )
    return rows


def _outcome(comparison: FiledComparison) -> Json:
    """By the original's arithmetic, so that it can pool these rows with its own."""
    sign = 1 if comparison.is_test_first else -1
    leads = {name: sign * margin for name, margin in comparison.margins.items()}
    doubled = {name for name, weight in EQBENCH_PAIR_RUBRIC.weights.items() if weight > 1}
    own = sum(lead for name, lead in leads.items() if lead > 0 or name in doubled)
    other = sum(-lead for name, lead in leads.items() if lead < 0 or name in doubled)
    gap = abs(own - other)
    return {
        "outcome_for_test_model": 0.5 if own == other else float(own > other),
        "plus_for_test": own,
        "plus_for_other": other,
        "plus_diff": gap,
        "plus_diff_normalized": gap / 45,
        "plus_diff_blended": gap / 45,
        "fraction_for_test": 0.5 + (own - other) / 90,
    }


def run_figures(row: BoardRow | None) -> Json:
    """A board row's rating, as a run's results hold it."""
    entry = with_rating({}, row) if row and row.elo is not None else {}
    return {"elo_raw": entry.get("elo", "N/A"), "elo_normalized": entry.get("elo_norm", "N/A")}
