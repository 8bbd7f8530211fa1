"""From a judge's marks to one score, and the length that a judge is told."""

import random

import pytest

from writebench_dagster.judging.formula import Ceiling, Formula
from writebench_dagster.judging.length import words_asked
from writebench_dagster.records import Prompt

FORMULA = Formula({"wit": 3}, caps_flaws=True, ceilings={"Brief": Ceiling(10, 75, 0.1)})
FLAWS = {"Padding", "Purple"}


def test_the_default_is_the_plain_mean():
    assert Formula().score({"Wit": 8, "Padding": 20}, 20, FLAWS) == 70


def test_a_flaw_counts_only_where_it_is_worse_than_the_qualities():
    # The qualities' mean is (3 x 8 + 16) / 4 = 10, which stands in for Purple's 20.
    marks = {"Wit": 8, "Brief": 16, "Padding": 4, "Purple": 20}
    assert FORMULA.score(marks, 20, FLAWS) == pytest.approx((3 * 8 + 16 + 4 + 10) / 6 * 5)
    assert FORMULA.score({"Purple": 20}, 20, FLAWS) is None


@pytest.mark.parametrize(("brief", "score"), [(0, 10 + 6.5), (5, 40 + 4.125), (10, 70 + 1.75), (16, 95)])
def test_a_ceiling_rises_with_its_mark(brief, score):
    assert FORMULA.score({"Wit": 20, "Brief": brief}, 20) == pytest.approx(score)


def test_a_better_mark_never_lowers_a_score_and_flaws_never_raise_one():
    chance = random.Random(0)
    for _ in range(500):
        marks = {name: chance.randint(0, 19) for name in ("Wit", "Brief", "Pace", *sorted(FLAWS))}
        score, raised = FORMULA.score(marks, 20, FLAWS), chance.choice(list(marks))
        assert 0 <= score <= FORMULA.score(marks | {raised: marks[raised] + 1}, 20, FLAWS) + 1e-9
        assert score <= FORMULA.score({n: mark for n, mark in marks.items() if n not in FLAWS}, 20) + 1e-9


@pytest.mark.parametrize("value", [None, 0, -5, True, 2.5, "", "apple, moon", "500-700", [300], "9" * 5000])
def test_what_is_no_length(value):
    assert words_asked(Prompt("1", "Write.", details={"words": value})) is None


def test_a_length_is_read_however_a_table_spells_it():
    chance = random.Random(0)
    for words in (chance.randint(1, 200_000) for _ in range(200)):
        spelled = chance.choice([words, float(words), f" {words} ", f"{words:,}", f"{words}.0"])
        assert words_asked(Prompt("1", "Write.", details={"words": spelled})) == words
