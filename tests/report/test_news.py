"""Notes and changes, as a visitor reads them."""

from types import SimpleNamespace

import pytest

from writebench_dagster.report.news import plain_notes, real_moves
from writebench_dagster.store.board_records import Changes, Move
from writebench_dagster.suites.figures import COMMON_FIGURES

SWEPT = "tuned (min_p=0.05)"


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        (f"Ran without min_p: {SWEPT}.", [f"Ran without min-p sampling: {SWEPT}."]),
        ("Compared on half (raise pairwise_calls for the rest): a (1).", ["Compared on half: a (1)."]),
        (
            "elo_norm has one anchor, so it is shifted.",
            ["Elo norm rests on one fixed model, so it is shifted."],
        ),
        ("The judge has changed. Give the judge a `revision`.", ["The judge has changed."]),
        (
            "Missing: a: its calls failed (`inputs` is long).",
            ["Missing: a: its calls failed (`inputs` is long)."],
        ),
        ("No elo_norm: no anchor is rated on this board.", []),
    ],
)
def test_a_note_loses_the_configs_words_and_keeps_its_facts(note, shown):
    assert plain_notes(SimpleNamespace(notes=[note], models={SWEPT: None}), COMMON_FIGURES) == shown


@pytest.mark.parametrize(("now", "moved"), [("Nabcd", ""), ("aNcbd", "cb"), ("bcd", ""), ("dabc", "dabc")])
def test_only_a_model_that_passed_another_or_was_passed_has_moved(now, moved):
    ranks = {name: rank for rank, name in enumerate(now, 1)}
    moves = [Move(name, "abcd".index(name) + 1, rank, 5.0) for name, rank in ranks.items() if name != "N"]
    rows = [SimpleNamespace(model=name, rank=rank) for name, rank in ranks.items()]
    board = SimpleNamespace(rows=rows, changes=Changes(new=["N"], moves=moves))
    assert [move.model for move in real_moves(board)] == list(moved)
