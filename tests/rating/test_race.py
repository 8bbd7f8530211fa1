"""The race as a pure function. The full figures are benchmarks/pick.py's."""

from collections import Counter

import numpy as np
import pytest

from benchmarks.pick import one_above, races, real
from writebench_dagster.rating.race import RaceResults, balanced_order, race_standing
from writebench_dagster.rating.race_fit import fit_race
from writebench_dagster.records import Prompt


def standing_of(*rows, prompts=96):
    results = RaceResults.blank(len(rows), prompts, 1)
    for model, row in enumerate(rows):
        results.scores[model, : len(row)], results.is_open[model, : len(row)] = row, False
    return race_standing(results, 2)


def test_on_real_scores_it_is_cheap_and_right(reference):
    found = races(real, range(5000, 5040))
    assert np.mean([each.spent for each in found]) < 0.15
    assert sum(each.is_within for each in found) >= 39 and sum(each.is_settled for each in found) >= 38


@pytest.mark.parametrize("field", [one_above(9), one_above(1, empty=[0, 0.1], deviation=4)])
def test_a_field_just_over_the_margin_seldom_gets_a_confident_wrong_winner(field):
    found = races(field, range(5000, 5100))
    assert sum(each.is_settled and not each.is_within for each in found) <= 5
    assert sum(each.is_settled for each in found) >= 3


def test_one_empty_draft_does_not_end_a_race_and_a_low_score_does():
    standing = standing_of([80, 82, 79, 81], [90, 0, 91, 89], [40, 43, 38, 41], [41, 42, 37, 40])
    assert standing.is_in.tolist() == [True, True, False, False]
    assert standing.drafts == [(0, 4), (1, 4), (0, 5), (1, 5)]


def test_four_perfect_scores_settle_nothing():
    assert not standing_of([100] * 4, [100] * 4).is_settled
    assert not standing_of([100] * 4, [90] * 4).is_settled
    assert standing_of([100] * 48, [90] * 4).is_settled


def test_a_model_comes_back_when_the_leader_falls():
    assert standing_of([90] * 4, [70] * 4).is_in.tolist() == [True, False]
    fallen = standing_of([90] * 4 + [0, 90, 0, 90], [70] * 4)
    assert fallen.is_in.all() and {model for model, _ in fallen.drafts} == {1}


def test_a_late_hard_prompt_costs_the_survivors_nothing_against_those_who_left():
    chance = np.random.default_rng(1)
    cells = np.array([[80.0], [79], [76]]) + chance.normal(0, 10, 40) + chance.normal(0, 1, (3, 40))
    assert fit_race(cells).score == pytest.approx(cells.mean(axis=1))
    cells[:, 6:] -= 20
    cells[2, 6:] = np.nan
    fit = fit_race(cells)
    assert fit.score[0] - fit.score[2] == pytest.approx(4, abs=1.5) and fit.error[0, 2] < 1


@pytest.mark.parametrize("seed", range(20))
def test_any_table_with_gaps_ends_and_asks_for_nothing_twice(seed):
    chance = np.random.default_rng(seed)
    models, prompts, iterations = chance.integers(2, 7), chance.integers(1, 30), chance.integers(1, 4)
    scores = chance.choice([0, 50, 99, 100], (models, prompts * iterations), p=chance.dirichlet([0.3] * 4))
    scores = np.where(chance.random(scores.shape) < chance.random((models, 1)) ** 3, np.nan, scores)
    results = RaceResults.blank(models, prompts, iterations)
    results.may_check[:] = False
    while (standing := race_standing(results, seed % 3)).drafts:
        for place in standing.drafts:
            assert results.is_open[place]
            results.scores[place], results.is_open[place] = scores[place], False
    assert (standing.winner is None) == np.isnan(scores).all()
    assert not standing.is_settled or standing.prompts[standing.winner] >= 4


def test_every_start_of_the_order_has_the_categories_in_proportion():
    sizes = {"a": 24, "b": 12, "c": 6, "d": 6}
    prompts = [Prompt(f"{name}{n}", "", name) for name, size in sizes.items() for n in range(size)]
    order = balanced_order(prompts)
    assert order == balanced_order(prompts[::-1]) and len(order) == 48
    for length in range(1, 49):
        counts = Counter(prompt.category for prompt in order[:length])
        assert all(abs(counts[name] - length * size / 48) <= 1.5 for name, size in sizes.items())
