import numpy as np
import pytest

from benchmarks.simulator import Board, World
from tests.rating.small_boards import grid, played, rated, series
from writebench_dagster.rating.duel import duel, extra_batch, purchases_made, remedy


def two_models(gap, quota=24, protocol="adaptive", **world):
    board = Board(World(**{"prompts": 32, "iterations": 3, **world}), np.array([1000.0 + gap, 1000.0]), 1)
    board.arrive(2, protocol, quota)
    return board


def buy(board, calls, protocol="adaptive"):
    usable = np.ones(len(board.score), dtype=bool)
    return extra_batch(protocol, 2, board.pieces, board.recorded, usable, 0, 1, calls)


def test_a_clear_gap_has_a_winner_from_either_side():
    board = two_models(600)
    ratings = rated(board.pieces, board.verdicts)
    forward, backward = duel(ratings, 0, 1), duel(ratings, 1, 0)
    assert forward.winner == backward.winner == 0
    value, low, high = ratings.difference(0, 1)
    assert forward.elo.low < low < value == forward.elo.difference < high < forward.elo.high
    assert (backward.elo.high, backward.score.high) == pytest.approx((-forward.elo.low, -forward.score.low))


def with_scores(share, gap):
    """Model 0 takes about `share` of the matchups, and scores about `gap` more."""
    wobble = np.tile([1, -1], 4)
    results = [result for p in range(8) for result in series(0, 1, share + wobble[p] / 20, [p])]
    return rated(grid([50 + gap + 2 * wobble, [50] * 8]), played(2, results)[1])


@pytest.mark.parametrize(
    ("share", "gap", "winner", "is_conflict"),
    [
        (0.5, 0, None, False),
        (0.52, -30, 1, False),
        (0.8, -1, 0, False),
        (0.8, 30, 0, False),
        (0.8, -30, None, True),
    ],
)
def test_a_clear_gap_decides_over_an_open_one_and_two_clear_ones_may_conflict(
    share, gap, winner, is_conflict
):
    found = duel(with_scores(share, gap), 0, 1)
    assert (found.winner, found.is_conflict) == (winner, is_conflict)


def test_where_matchups_come_from_scores_many_tiny_wins_do_not_hide_a_collapse():
    ratings = rated(grid([[60.1] * 15 + [5], [60] * 16]), method="scores")
    found = duel(ratings, 0, 1)
    assert found.elo.low > 0 > found.score.difference and found.winner is None
    assert ratings.rank_low.tolist() == [1, 1]


@pytest.mark.parametrize("method", ["adaptive", "eqbench"])
def test_a_rout_is_clear_on_four_prompts_but_four_bare_wins_are_not(method):
    assert duel(rated(*played(2, series(0, 1, 0.98, range(4))), method), 0, 1).winner == 0
    wins = [(p % 2, 1 - p % 2, p, 1 - p % 2) for p in range(24)]
    assert [duel(rated(*played(2, wins[:n]), method), 0, 1).winner for n in (4, 24)] == [None, 0]


def test_no_interval_means_no_winner_and_no_estimate():
    ratings = rated(*played(3, series(0, 1, 0.95, range(2))))
    assert [duel(ratings, 0, b).winner for b in (1, 2)] == [None, None]
    assert [remedy(ratings, 0, b) for b in (1, 2)] == [None, None]


def test_each_purchase_is_remembered_and_widens_the_interval():
    board = two_models(0)
    ratings, widths = rated(board.pieces, board.verdicts), []
    for purchases in range(3):
        assert purchases_made(board.pieces, board.recorded, 0, 1) == purchases
        found = duel(ratings, 0, 1, purchases)
        widths.append(found.elo.high - found.elo.low)
        board.play([buy(board, 4)])
    assert widths[0] < widths[1] < widths[2]


def test_calls_are_not_promised_to_settle_what_the_prompts_disagree_on():
    ratings = rated(*played(2, series(0, 1, 0.8, range(5)) + series(0, 1, 0.25, range(5, 10))))
    plan = remedy(ratings, 0, 1)
    assert not plan.calls_suffice and plan.prompts > 100


def test_an_exact_tie_has_no_number_of_prompts():
    assert remedy(rated(*played(2, series(0, 1, 0.5))), 0, 1).prompts is None


def test_buying_calls_narrows_an_interval_that_judge_noise_made_wide():
    board = two_models(150, quota=16, interaction=20, judge_noise=500)
    before = rated(board.pieces, board.verdicts)
    board.play([buy(board, remedy(before, 0, 1).calls)])
    assert (
        rated(board.pieces, board.verdicts).elo_gaps.standard_error[0, 1]
        < 0.75 * before.elo_gaps.standard_error[0, 1]
    )


@pytest.mark.parametrize("protocol", ["adaptive", "eqbench"])
def test_extra_pairs_are_new_and_run_out(protocol):
    board = two_models(0, 6, protocol, prompts=3, iterations=2)
    assert len(buy(board, 5, protocol).pairs) == (5 if protocol == "adaptive" else 4)
    board.play([buy(board, 1000, protocol)])
    pairs = list(zip(board.recorded.first, board.recorded.second, strict=True))
    assert len(pairs) == len(set(pairs)) == 3 * 2 * 2 * 2
