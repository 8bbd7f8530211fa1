"""A board from a table of verdicts, with no workspace."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from writebench_dagster.audit.labs import lab_of
from writebench_dagster.audit.wording import listed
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


def board_from_verdicts(path: Path) -> Board:
    table = read_verdicts(path)
    met = Counter(model for verdict in table.verdicts for model in (verdict.model_a, verdict.model_b))
    if len(met) > MAX_MODELS:
        raise InputError(
            f"{path} names over {MAX_MODELS:,} models. Check that the columns hold models' names."
        )
    models = sorted(met)
    pieces, ratings = rate_table(models, table.verdicts)
    placed = ranked(dict(enumerate(models)), ratings, model_scores(len(models), pieces))
    rows = [_row(columns, met[models[number]]) for number, columns in placed.items()]
    notes = table.notes + link_notes(rows) + ranking_notes({n: models[n] for n in placed}, ratings)
    return Board(
        suite=path.name,
        method="adaptive",
        rows=rows,
        missing=[],
        notes=notes + _order_notes(table.verdicts),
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


def _order_notes(rows: Sequence[TableVerdict]) -> list[str]:
    """Warn where the table cannot show how much going first is worth."""
    first, second = {row.model_a for row in rows}, {row.model_b for row in rows}
    if first.isdisjoint(second):
        return [f"Always shown first: {listed(sorted(first))}. Any bias of position is part of the ratings."]
    if all(row.share > 0.5 for row in rows):
        return [
            "model_a wins every row, which is read as a bias of position. It must be the one shown first."
        ]
    return []
