"""A board from a table of verdicts, with no workspace."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from writebench_dagster.audit.labs import lab_of
from writebench_dagster.board.build import rounded
from writebench_dagster.board.notes import link_notes
from writebench_dagster.board.ranking import ranked, ranking_notes
from writebench_dagster.errors import InputError
from writebench_dagster.rating.inputs import Pieces, Verdicts, style_of
from writebench_dagster.rating.scores import model_scores
from writebench_dagster.rating.solve import Ratings, rate
from writebench_dagster.readers.verdicts import TableVerdict, read_verdicts
from writebench_dagster.store.board_records import Board, BoardRow

MAX_MODELS = 1_000
# The fit's tables grow with both. Further prompts share numbers, as they would share the jackknife's folds,
# and further judges, who are mostly people with a few votes each, count as one.
_MOST_PROMPTS, _MOST_JUDGES = 1_024, 20
_NEARLY_ALL = 0.9
_FIXED_ORDER = (
    "The order of model_a and model_b follows the models or the result, so a bias of position cannot be "
    "measured. If there is one, it is part of the ratings."
)


def board_from_verdicts(path: Path) -> Board:
    table = read_verdicts(path)
    met = Counter(model for verdict in table.verdicts for model in (verdict.model_a, verdict.model_b))
    if len(met) > MAX_MODELS:
        raise InputError(
            f"{path} names over {MAX_MODELS:,} models. Check that the columns hold models' names."
        )
    models = sorted(met)
    is_ordered = _has_fixed_order(table.verdicts)
    pieces, ratings = rate_table(models, _in_both_orders(table.verdicts) if is_ordered else table.verdicts)
    placed = ranked(dict(enumerate(models)), ratings, model_scores(len(models), pieces))
    rows = [_row(columns, met[models[number]]) for number, columns in placed.items()]
    notes = table.notes + link_notes(rows) + ranking_notes({n: models[n] for n in placed}, ratings)
    return Board(
        suite=path.name,
        method="adaptive",
        rows=rows,
        missing=[],
        notes=[*notes, _FIXED_ORDER] if is_ordered else notes,
        headings={"pairs_judged": "Verdicts"},
        panel=[],
        panel_fingerprint="",
        models={},
        prompts=len({verdict.prompt for verdict in table.verdicts}),
        iterations=0,
        fingerprint="",
    )


def rate_table(models: Sequence[str], rows: Sequence[TableVerdict]) -> tuple[Pieces, Ratings]:
    """Rate the models by the adaptive fit. A model's texts of one length on a prompt are one draft."""
    model_number = {name: number for number, name in enumerate(models)}
    prompt_number = {name: number for number, name in enumerate(sorted({row.prompt for row in rows}))}
    calls = Counter(row.judge for row in rows)
    busiest = sorted(calls, key=lambda judge: (-calls[judge], judge))
    judge_number = {name: min(number, _MOST_JUDGES) for number, name in enumerate(busiest)}
    drafts: dict[tuple[int, int, float], int] = {}

    def draft(model: str, prompt: str, length: float | None) -> int:
        return drafts.setdefault((model_number[model], prompt_number[prompt], length or 0), len(drafts))

    verdicts = Verdicts(
        np.array([draft(row.model_a, row.prompt, row.length_a) for row in rows]),
        np.array([draft(row.model_b, row.prompt, row.length_b) for row in rows]),
        np.array([judge_number[row.judge] for row in rows]),
        np.array([row.share for row in rows]),
    )
    model, prompt, length = (np.array(column) for column in zip(*drafts, strict=True))
    unknown = np.full(len(model), np.nan)
    pieces = Pieces(model, prompt % _MOST_PROMPTS, np.ones_like(model), unknown, style_of(length, unknown))
    return pieces, rate(len(models), pieces, verdicts, "adaptive", {}, np.ones(len(models), dtype=bool))


def _row(columns: dict[str, object], verdicts: int) -> BoardRow:
    counts = dict.fromkeys(("judged", "expected", "refused", "drafts", "cut_off", "unreadable"), 0)
    unknown = dict.fromkeys(
        ("cost_usd", "writing_cost_usd", "judging_cost_usd", "length", "slop", "repetition")
    )
    own = {"pairs_judged": verdicts, "pairs_expected": verdicts, "lab": lab_of(str(columns["model"]))}
    return BoardRow(**rounded({**columns, **counts, **unknown, **own}), dropped=[])


def _has_fixed_order(rows: Sequence[TableVerdict]) -> bool:
    """Say whether going first cannot be told from being better, as in a sheet of new against old."""
    orders = {(row.model_a, row.model_b) for row in rows}
    one_way = sum((row.model_b, row.model_a) not in orders for row in rows)
    decided = [row.share for row in rows if row.share != 0.5]
    return one_way > _NEARLY_ALL * len(rows) or decided.count(1) > _NEARLY_ALL * len(decided)


def _in_both_orders(rows: Sequence[TableVerdict]) -> list[TableVerdict]:
    """Turn every other row of each pair round, so that position explains nothing."""
    seen, turned = Counter[tuple[str, str]](), []
    for row in rows:
        seen[row.model_a, row.model_b] += 1
        other_way = row._replace(
            model_a=row.model_b,
            model_b=row.model_a,
            share=1 - row.share,
            length_a=row.length_b,
            length_b=row.length_a,
        )
        turned.append(row if seen[row.model_a, row.model_b] % 2 else other_way)
    return turned
