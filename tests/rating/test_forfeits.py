"""Pairs with an unanswered draft, which no judge sees."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulator import Board, World
from tests.rating.small_boards import played, rated, series
from writebench_dagster.rating.adaptive_fit import adaptive_fit
from writebench_dagster.rating.inputs import NO_JUDGE, Pairs, Verdicts
from writebench_dagster.rating.matchups import from_calls
from writebench_dagster.rating.schedule import next_batches
from writebench_dagster.rating.signals import read_rubric

FAILING = 6
either_protocol = pytest.mark.parametrize("protocol", ["adaptive", "eqbench"])


def with_forfeits(board, unanswered):
    pieces, verdicts = board.pieces, board.verdicts
    first, second = unanswered[verdicts.first], unanswered[verdicts.second]
    outcome = np.where(first | second, 0.5 + (1.0 * second - first) / 2, verdicts.outcome)
    return (
        replace(pieces, score=np.where(unanswered, 0, pieces.score)),
        replace(verdicts, judge=np.where(first | second, NO_JUDGE, verdicts.judge), outcome=outcome),
    )


def eight_models(protocol="adaptive", **world):
    board = Board(World(prompts=48, **world), np.linspace(800, 1200, 8), 0)
    board.arrive(8, protocol)
    return board


def failing(board, twelfths):
    return (board.pieces.model == FAILING) & (board.pieces.prompt % 12 < twelfths)


@either_protocol
def test_a_model_falls_as_far_as_its_forfeits_take_its_share(protocol):
    """Two equals: half the drafts leave a share of a quarter, and one in twelve a share of 1 in 24."""
    pieces, verdicts = played(2, series(0, 1, 0.5, range(12)))
    for twelfths, share in ((6, 1 / 4), (11, 1 / 24)):
        lost = pieces.prompt[verdicts.first] < twelfths
        outcome = np.where(lost, pieces.model[verdicts.first] == 0, 0.5)
        ratings = rated(
            pieces, replace(verdicts, judge=np.where(lost, NO_JUDGE, 0), outcome=outcome), protocol
        )
        assert ratings.difference(1, 0)[0] == pytest.approx(400 * np.log10(share / (1 - share)), rel=0.05)


@either_protocol
def test_it_falls_to_the_foot_of_a_board_and_the_others_stay(protocol):
    board, others = eight_models(protocol), np.arange(8) != FAILING
    sound, half, most = (rated(*with_forfeits(board, failing(board, n)), protocol) for n in (0, 6, 11))
    assert sound.rank_low[FAILING] <= 2 and half.elo.argmin() == FAILING and most.rank_low[FAILING] == 8
    for ratings in (half, most):
        moved = (ratings.elo - sound.elo)[others]
        assert np.abs(moved - moved.mean()).max() < (sound.elo_high - sound.elo).mean()
    if protocol == "adaptive":
        assert half.elo_gaps.standard_error[0, 7] < 1.2 * sound.elo_gaps.standard_error[0, 7]


def test_forfeits_say_nothing_of_the_judges_or_the_rubric():
    board = eight_models(judge_scales=(0.7, 1.3), length_taste=100)
    pieces, verdicts = with_forfeits(board, failing(board, 6))
    rubric = read_rubric(8, pieces, verdicts)
    assert rubric.level[FAILING] > np.median(rubric.level)
    features, level = np.column_stack([rubric.surprise, pieces.style]), np.full(8, np.nan)
    whole, judged = (
        adaptive_fit(8, from_calls(pieces, these, features), level)
        for these in (verdicts, verdicts.select(verdicts.judge != NO_JUDGE))
    )
    assert whole.dispersion == judged.dispersion
    assert whole.fit.parameters[8:] == pytest.approx(judged.fit.parameters[8:])
    assert whole.fit.strengths[FAILING] < judged.fit.strengths[FAILING] - 0.5


def test_short_unanswered_drafts_are_no_taste_for_length():
    board = eight_models()
    unanswered = failing(board, 6)
    before = rated(*with_forfeits(board, unanswered))
    board.style[unanswered, 0] = 2
    assert rated(*with_forfeits(board, unanswered)).controlled == pytest.approx(before.controlled)


@either_protocol
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(15))
def test_any_pattern_of_forfeits_can_be_rated_and_scheduled(protocol, seed):
    rng = np.random.default_rng(seed)
    board = Board(
        World(prompts=6, judge_scales=(1.0, 1.2)[: 1 + seed % 2]), np.full(2 + seed % 7, 900.0), seed
    )
    board.arrive(len(board.strengths), protocol, 8)
    rates = rng.choice([0, 0.5, 1], board.n_models)
    pieces, verdicts = with_forfeits(board, rng.random(len(board.score)) < rates[board.pieces.model])
    ratings = rated(pieces, verdicts, protocol)
    assert np.abs(ratings.elo - 1500).max() < 2000 and not (ratings.elo_low > ratings.elo).any()
    if rates.min() == 0 and rates.max() == 1:
        assert ratings.elo[rates == 1].max() < ratings.elo[rates == 0].min()
    wanted, usable = {board.n_models - 1: 12}, np.ones(len(board.score), dtype=bool)
    assert next_batches("adaptive", board.n_models, pieces, verdicts, Pairs.none(), wanted, usable)


def test_two_failures_draw():
    pieces, verdicts = played(2, series(0, 1, 0.5))
    forfeits = Verdicts(verdicts.first, verdicts.second, verdicts.judge + NO_JUDGE, verdicts.outcome)
    assert rated(pieces, forfeits).elo == pytest.approx([1500, 1500])
