from dataclasses import replace

import numpy as np
import pytest
from glicko2 import Player

from benchmarks.simulator import REAL_JUDGE, Board, World
from tests.rating.small_boards import grid, played, rated, series, simulated
from writebench_dagster.rating import anchors, solve
from writebench_dagster.rating.bradley_terry import bounded
from writebench_dagster.rating.glicko import glicko_fixed_point
from writebench_dagster.rating.head_to_head import head_to_head
from writebench_dagster.rating.inputs import Pieces, Verdicts
from writebench_dagster.rating.intervals import critical_values
from writebench_dagster.rating.matchups import from_calls

nan = np.nan
judged = pytest.mark.parametrize("method", ["adaptive", "eqbench"])


@judged
def test_both_orders_at_seven_tenths_are_a_gap_of_147(method):
    ratings = rated(*played(2, series(0, 1, 0.7, [0])), method)
    gap = 400 * np.log10(7 / 3)
    assert ratings.elo == pytest.approx([1500 + gap / 2, 1500 - gap / 2], abs=0.01)
    assert ratings.glicko == pytest.approx(ratings.elo, abs=0.01)


def test_head_to_head_counts_two_orders_once_under_eqbench():
    pieces, verdicts = played(3, series(0, 1, 0.7, [0]))
    share, count = head_to_head(3, pieces, verdicts, "eqbench")
    np.testing.assert_allclose(share, [[nan, 0.7, nan], [0.3, nan, nan], [nan, nan, nan]])
    assert count.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert head_to_head(3, pieces, verdicts, "adaptive")[1][0, 1] == 2


@pytest.mark.parametrize("method", ["adaptive", "eqbench", "scores"])
def test_a_board_of_one_model_or_none_has_no_elo(method):
    ratings = rated(grid([[50, 60]]), method=method)
    assert np.isnan(ratings.elo[0]) and ratings.group[0] == -1 and ratings.notes == [solve.NO_MATCHUP]
    nothing = np.zeros(0, dtype=int)
    pieces = Pieces(nothing, nothing, nothing, np.zeros(0))
    assert solve.rate(0, pieces, Verdicts.none(), method, {}, np.zeros(0, dtype=bool)).notes == []


@judged
def test_groups_that_never_met_get_no_common_order(method):
    results = series(0, 1, 0.8) + series(2, 3, 0.7) + series(3, 4, 0.7)
    ratings = rated(*played(6, results), method, anchors={0: 1000})
    assert ratings.group.tolist() == [1, 1, 0, 0, 0, -1]
    np.testing.assert_array_equal(ratings.rank_low, [1, 2, 1, 2, 3, nan])
    assert np.isfinite(ratings.norm).tolist() == [True, True, False, False, False, False]
    assert np.isnan(ratings.difference(0, 2)).all()
    assert solve.NEVER_MET in ratings.notes


@judged
def test_winning_everything_is_finite_even_along_a_chain(method):
    ratings = rated(*played(12, [r for m in range(11) for r in series(m, m + 1, 1.0)]), method)
    assert np.isfinite([ratings.elo, ratings.glicko, ratings.elo_low]).all()
    assert (np.diff(ratings.elo) < 0).all()


@judged
def test_a_removed_model_links_the_others_and_takes_no_rank(method):
    ratings = rated(*played(3, series(0, 1, 0.7) + series(1, 2, 0.7)), method, hidden=[1])
    np.testing.assert_allclose(ratings.elo, [1647.2, nan, 1352.8], atol=0.1)
    np.testing.assert_array_equal(ratings.rank_high, [1, nan, 2])
    assert np.isnan(rated(*played(2, series(0, 1, 0.7)), method, hidden=[1]).elo).all()


@judged
def test_few_prompts_give_no_interval_and_say_so(method):
    ratings = rated(*played(3, series(0, 1, 0.7) + series(1, 2, 0.7, range(3))), method)
    assert np.isfinite(ratings.elo_low).tolist() == [True, True, False]
    assert np.isnan(ratings.difference(0, 2)[1]) and np.isnan(ratings.rank_low[2])
    assert ratings.notes == [solve.TOO_FEW_PROMPTS]


@judged
def test_a_link_of_one_prompt_gives_no_interval_across_it(method):
    results = series(0, 1, 0.6) + series(1, 2, 0.6) + series(3, 4, 0.6) + series(2, 3, 0.9, [0])
    ratings = rated(*played(5, results), method)
    assert np.isnan(ratings.difference(2, 3)[1])
    assert 0 < ratings.difference(0, 1)[1] < ratings.difference(0, 1)[2] < 100


def test_position_bias_is_not_taken_for_strength():
    results = [(0, 1, p, 0.7) for p in range(30)] + [(1, 0, p, 0.7) for p in range(10)]
    assert rated(*played(2, results)).elo == pytest.approx([1500, 1500], abs=1)


def test_a_position_bias_that_follows_the_prompt_is_not_taken_for_strength():
    """Three equals. The last goes first only where that pays, and second only where that does."""
    bias = np.tile([0.7, 0.3], 8) + np.random.default_rng(0).normal(0, 0.01, (7, 16))
    results = [(n % 2, 1 - n % 2, p, bias[n, p]) for n in range(6) for p in range(16)]
    results += [(0, 2, p, bias[6, p]) if p % 2 else (2, 0, p, bias[6, p]) for p in range(16)]
    ratings = rated(*played(3, results))
    assert ratings.glicko[2] - ratings.glicko[0] > 140
    assert abs(ratings.elo[2] - ratings.elo[0]) < 15


def test_a_saturated_verdict_between_distant_models_does_not_squeeze_those_between():
    ladder = [result for model in range(6) for result in series(model, model + 1, 0.7)]
    ratings = rated(*played(7, ladder + series(0, 6, 0.85) * 4))
    assert ratings.glicko[0] - ratings.glicko[6] < 0.5 * 6 * 147
    assert ratings.elo[0] - ratings.elo[6] > 0.6 * 6 * 147


def test_only_a_model_with_no_close_opponent_is_marked():
    results = series(0, 1, 0.6) + series(1, 2, 0.9) + series(0, 3, 0.9) + series(1, 3, 0.7)
    assert rated(*played(4, results)).outmatched.tolist() == [False, False, True, False]


@pytest.mark.parametrize("world", [World(prompts=24), replace(REAL_JUDGE, prompts=24)])
def test_paired_intervals_hold_zero_between_equals(world):
    held = []
    for seed in range(25):
        board = Board(world, np.full(8, 1000.0), seed)
        board.arrive(8, "adaptive", 48)
        gaps = rated(board.pieces, board.verdicts).elo_gaps
        held += [gaps.between(a, b).is_open for a in range(8) for b in range(a)]
    assert 0.92 <= np.mean(held) <= 0.99


def test_a_judge_that_exaggerates_does_not_favour_the_model_that_it_judged_most():
    results = series(0, 1, 0.6, range(40)) + series(2, 1, 0.6, range(40))
    loud = series(0, 1, 0.8, range(40)) + series(2, 1, 0.8, range(10))
    pieces, verdicts = played(3, results + loud)
    ratings = rated(pieces, replace(verdicts, judge=np.repeat([0, 4], [len(results), len(loud)])))
    assert ratings.glicko[0] - ratings.glicko[2] > 40
    assert abs(ratings.elo[0] - ratings.elo[2]) < 2


def test_inflating_a_rubric_score_buys_little():
    board = simulated(16, prompts=32, iterations=3)
    cheat = int(np.argsort(board.strengths)[4])
    inflated = np.where(board.pieces.model == cheat, 50 + board.score / 2, board.score)
    honest, after = (rated(replace(board.pieces, score=s), board.verdicts) for s in (board.score, inflated))
    assert after.elo[cheat] - honest.elo[cheat] < honest.elo_high[cheat] - honest.elo[cheat]


def test_missing_scores_leave_every_model_rated():
    board = simulated()
    gaps = (board.pieces.model == 3) | (board.rng.random(len(board.score)) < 0.3)
    ratings = rated(replace(board.pieces, score=np.where(gaps, nan, board.score)), board.verdicts)
    assert np.isfinite(ratings.elo_low).all()
    assert np.corrcoef(ratings.elo, board.strengths)[0, 1] > 0.95


@judged
def test_the_one_step_jackknife_matches_refitting_without_each_prompt(method):
    # Close models, since distance adds an error that no jackknife sees.
    board = Board(World(prompts=12, iterations=2), np.linspace(900, 1100, 5), 0)
    board.arrive(5, method, 48)
    pieces, verdicts, replicates = board.pieces, board.verdicts, []
    for prompt in range(12):
        kept = pieces.prompt[verdicts.first] != prompt
        rest = Verdicts(*(column[kept] for column in vars(verdicts).values()))
        unscored = replace(pieces, score=np.where(pieces.prompt == prompt, nan, pieces.score))
        replicates.append(rated(unscored, rest, method).elo)
    exact = np.sqrt(11 * np.var(replicates, axis=0))
    np.testing.assert_allclose(np.sqrt(np.diag(rated(pieces, verdicts, method).covariance)), exact, rtol=0.1)


def test_rank_ranges_follow_the_paired_intervals():
    board = simulated()
    ratings = rated(board.pieces, board.verdicts)
    low = np.array([[ratings.difference(a, b)[1] for b in range(10)] for a in range(10)])
    assert ratings.rank_low.tolist() == (1 + (low > 0).sum(axis=0)).tolist()
    assert ratings.rank_high.tolist() == (10 - (low > 0).sum(axis=1)).tolist()
    assert (ratings.rank_low < ratings.rank_high).any()


def test_one_anchor_shifts_and_two_stretch():
    board = simulated()
    one = rated(board.pieces, board.verdicts, anchors={0: 1000})
    assert (one.norm[4], one.norm_low[4], one.norm_high[4]) == pytest.approx(
        np.add(one.difference(4, 0), 1000)
    )
    two = rated(board.pieces, board.verdicts, anchors={0: 1500, 1: 200})
    assert two.norm == pytest.approx(200 + 1300 * (two.elo - two.elo[1]) / (two.elo[0] - two.elo[1]))


def test_the_anchors_own_error_reaches_the_normalised_interval():
    board = simulated()
    ratings = rated(board.pieces, board.verdicts, anchors={0: 1500, 1: 200})
    draws = board.rng.multivariate_normal(ratings.elo, ratings.covariance, 20_000, check_valid="ignore")
    spread = (1300 * (draws - draws[:, [1]]) / (draws[:, [0]] - draws[:, [1]])).std(axis=0)
    np.testing.assert_allclose(
        (ratings.norm_high - ratings.norm) / critical_values(ratings.prompts), spread, 0.05, 1e-3
    )


@pytest.mark.parametrize("share", [0.5, 0.3])
def test_level_or_reversed_anchors_never_flip_the_board(share):
    ratings = rated(*played(3, series(0, 1, share) + series(2, 0, 0.8)), anchors={0: 1500, 1: 200})
    assert np.ptp(ratings.norm - ratings.elo) < 1e-6
    assert ratings.notes == [anchors.REVERSED]


def test_anchors_that_cannot_be_told_apart_give_no_normalised_interval():
    results = series(0, 1, 0.8, range(4)) + series(0, 1, 0.25, range(4, 8)) + series(2, 0, 0.8)
    ratings = rated(*played(3, results), anchors={0: 1500, 1: 200})
    assert np.isfinite(ratings.norm).all() and np.isnan(ratings.norm_low).all()
    assert ratings.notes == [anchors.TOO_CLOSE]


def counted(board):
    return from_calls(board.pieces, replace(board.verdicts, outcome=bounded(board.verdicts.outcome)))


def test_glicko_is_a_fixed_point_of_the_package_on_every_single_matchup():
    board = simulated(24)
    glicko, matchups = rated(board.pieces, board.verdicts).glicko, counted(board)
    for model in range(24):
        first, second = matchups.first == model, matchups.second == model
        opponents = glicko[np.concatenate([matchups.second[first], matchups.first[second]])]
        shares = np.concatenate([matchups.share[first], 1 - matchups.share[second]])
        player = Player(rating=glicko[model], rd=350)
        player.update_player(opponents, [0] * len(shares), shares)
        assert player.rating == pytest.approx(glicko[model], abs=0.5)


def test_glicko_reaches_the_same_point_from_equal_ratings():
    board = simulated()
    cold = glicko_fixed_point(*counted(board).totals(10), np.zeros(10))
    assert cold == pytest.approx(rated(board.pieces, board.verdicts).glicko, abs=1)


def test_scores_meet_draft_by_draft_on_each_prompt():
    pieces = grid([[[1, 5], [9, 9], [3, nan]], [[5, 4], [0, nan], [nan, nan]]])
    share, count = head_to_head(2, pieces, Verdicts.none(), "scores")
    assert (share[0, 1], count[0, 1]) == ((1.5 / 4 + 1) / 2, 2)


def test_a_failed_judgment_does_not_make_a_model_better():
    assert rated(grid([[18, 4], [18, nan]]), method="scores").difference(0, 1)[0] == pytest.approx(0)


def test_models_with_no_scored_prompt_in_common_are_not_ordered():
    assert np.isnan(rated(grid([[18, nan], [nan, 4]]), method="scores").elo).all()


@pytest.mark.parametrize(("prompts", "separated"), [(4, False), (5, False), (8, True), (200, True)])
def test_a_short_run_of_higher_scores_is_not_certainty(prompts, separated):
    value, low, high = rated(grid([[2] * prompts, [1] * prompts]), method="scores").difference(0, 1)
    assert low < value < high and (low > 0) == separated
