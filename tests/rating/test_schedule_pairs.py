from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulator import Board, World, anchored_board
from tests.rating.small_boards import grid, rated
from writebench_dagster.rating.inputs import Batch, Pairs, Verdicts
from writebench_dagster.rating.schedule import expected_calls, next_batches

both = pytest.mark.parametrize("protocol", ["adaptive", "eqbench"])


def owned(board, owner):
    mine = board.recorded.owner == owner
    return board.recorded.first[mine], board.recorded.second[mine]


def plan(board, protocol, wanted):
    usable = np.ones(len(board.pieces.model), dtype=bool)
    return next_batches(
        protocol, board.n_models, board.pieces, board.verdicts, board.recorded, wanted, usable
    )


def assert_lawful(pieces, recorded, usable):
    first, second = recorded.first, recorded.second
    assert len(set(zip(first, second, strict=True))) == len(first)
    assert usable[first].all() and usable[second].all()
    assert (pieces.prompt[first] == pieces.prompt[second]).all()
    assert (np.maximum(pieces.model[first], pieces.model[second]) == recorded.owner).all()
    assert (pieces.model[first] != pieces.model[second]).all()


def test_a_new_model_uses_each_draft_once_and_goes_first_half_the_time():
    board = anchored_board(World(), 20, 0)
    board.arrive(19, "adaptive")
    assert board.arrive(1, "adaptive") == 3
    first, second = owned(board, 19)
    leads = board.pieces.model[first] == 19
    assert len(first) == len(set(np.where(leads, first, second))) == 96
    opponents = board.pieces.model[np.where(leads, second, first)]
    assert Counter(opponents[leads]) == Counter(opponents[~leads])
    assert 6 <= len(set(opponents)) <= 12


@pytest.mark.parametrize(("prompts", "iterations", "calls"), [(32, 3, 96), (12, 2, 48), (23, 1, 92)])
def test_order_is_balanced_within_each_prompt(prompts, iterations, calls):
    board = anchored_board(World(prompts=prompts, iterations=iterations), 12, 0)
    board.arrive(12, "adaptive", calls)
    first, _ = owned(board, 11)
    lead = np.bincount(board.pieces.prompt[first], np.where(board.pieces.model[first] == 11, 1, -1))
    assert np.abs(lead).max() <= 1 and abs(lead.sum()) <= 4


def test_an_opponents_judged_drafts_are_met_before_its_unjudged_ones():
    board = anchored_board(World(prompts=40), 3, 0)
    board.arrive(2, "adaptive", 10)
    board.arrive(1, "adaptive", 10)
    assert set(board.pieces.prompt[owned(board, 2)[0]]) == set(board.pieces.prompt[owned(board, 1)[0]])


def test_a_small_quota_is_spread_over_the_prompts():
    board = anchored_board(World(prompts=32, iterations=3), 4, 0)
    board.arrive(4, "adaptive", 48)
    assert set(np.bincount(board.pieces.prompt[owned(board, 3)[0]], minlength=32)) == {1, 2}


@pytest.mark.parametrize(
    ("quota", "models", "prompts", "iterations"),
    [(96, 2, 1, 1), (96, 3, 4, 2), (96, 15, 2, 1), (1, 3, 4, 2), (37, 6, 5, 3), (0, 3, 4, 1)],
)
def test_the_adaptive_estimate_is_exact(quota, models, prompts, iterations):
    board = anchored_board(World(prompts=prompts, iterations=iterations), models, 0)
    assert board.arrive(models, "adaptive", quota) <= 3
    expected = [expected_calls("adaptive", quota, earlier, prompts, iterations) for earlier in range(models)]
    assert np.bincount(board.recorded.owner, minlength=models).tolist() == expected


def test_raising_the_quota_adds_only_the_difference_and_extra_pairs_are_not_counted():
    board = anchored_board(World(prompts=8, iterations=3), 2, 0)
    board.n_models = 2
    board.play([Batch(1, -1, [(0, 24), (24, 0)])])
    board.run("adaptive", {1: 20})
    board.run("adaptive", {1: 30})
    assert len(board.recorded.first) == 32


def test_a_board_that_starts_at_once_is_as_well_connected_as_one_that_grew():
    at_once, grown = (anchored_board(World(prompts=16), 20, 0) for _ in range(2))
    assert at_once.arrive(20, "adaptive", 48) == 3
    for _ in range(20):
        grown.arrive(1, "adaptive", 48)

    def looseness(board):
        ratings = rated(board.pieces, board.verdicts)
        return (
            np.trace(ratings.judge_covariance) - ratings.judge_covariance.mean() * 20
        ) / ratings.dispersion[0]

    assert looseness(at_once) < 1.1 * looseness(grown)


def test_eqbench_starts_sparse_among_rubric_neighbours_and_ends_with_its_own():
    board = Board(World(prompts=25, iterations=3), np.array([*range(0, 3600, 400), 1400.0]), 0)
    board.arrive(9, "eqbench")
    board.n_models = 10
    (sparse,) = plan(board, "eqbench", {9: 0})
    model, prompt = board.pieces.model, board.pieces.prompt
    assert list(Counter(model[min(pair)] for pair in sparse.pairs).values()) == [14] * 5
    assert {prompt[a] for a, _ in sparse.pairs} == set(range(0, 21, 3))

    board.run("eqbench", {9: 0})
    first, second = owned(board, 9)
    assert set(zip(first, second, strict=True)) == set(zip(second, first, strict=True))
    calls = Counter(model[np.minimum(first, second)])
    assert {opponent for opponent in calls if calls[opponent] >= 150} == {3, 4}
    assert len(first) == pytest.approx(expected_calls("eqbench", 0, 9, 25, 3), rel=0.4)


def test_eqbench_pairs_a_lone_opponents_drafts_by_rank():
    pieces = grid([[[10, 30, 20]], [[60, 50, 70]]])
    (batch,) = next_batches(
        "eqbench", 2, pieces, Verdicts.none(), Pairs.none(), {1: 0}, np.ones(6, dtype=bool)
    )
    assert batch.pairs == [(5, 1), (1, 5), (3, 2), (2, 3), (4, 0), (0, 4)]
    assert expected_calls("eqbench", 0, 1, 1, 3) == 6


@both
@pytest.mark.parametrize("seed", range(3))
def test_adding_a_model_never_reopens_the_others(protocol, seed):
    board = anchored_board(World(prompts=6, iterations=2, strength_range=(1000, 1100)), 12, seed)
    board.arrive(8, protocol, 24)
    for new in range(8, 12):
        before, board.n_models = len(board.recorded.owner), new + 1
        board.run(protocol, dict.fromkeys(range(new + 1), 24))
        assert set(board.recorded.owner[before:]) == {new}


def test_eqbench_pairs_a_later_iteration():
    board = anchored_board(World(prompts=6, iterations=2), 4, 0)
    board.n_models, wanted = 4, dict.fromkeys(range(4), 0)
    board.run("eqbench", wanted, usable=board.pieces.iteration == 1)
    board.run("eqbench", wanted)
    assert set(board.recorded.first) == set(range(len(board.score)))


@both
def test_the_same_state_gives_the_same_batches(protocol):
    board = anchored_board(World(prompts=6), 6, 0)
    board.arrive(4, protocol, 24)
    board.n_models = 6
    assert plan(board, protocol, {4: 24, 5: 24}) == plan(board, protocol, {5: 24, 4: 24}) != []


@both
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(15))
def test_ragged_boards_with_lost_verdicts_end_and_break_no_rule(protocol, seed):
    rng = np.random.default_rng(seed)
    models, prompts, iterations = rng.integers([3, 2, 1], [9, 6, 4])
    board = anchored_board(World(prompts=prompts, iterations=iterations), models, seed)
    board.n_models = models
    unjudged = rng.random(len(board.score)) < rng.choice([0, 0.5, 1])
    pieces = replace(board.pieces, score=np.where(unjudged, np.nan, board.score))
    usable, lost = rng.random(len(board.score)) < 0.7, rng.random(10_000) < rng.choice([0, 0.5, 1])
    wanted = dict.fromkeys(range(models), 20)
    for _ in range(4 if protocol == "adaptive" else 10):
        kept = ~lost[: len(board.verdicts.first)]
        verdicts = Verdicts(*(column[kept] for column in vars(board.verdicts).values()))
        if not (batches := next_batches(protocol, models, pieces, verdicts, board.recorded, wanted, usable)):
            break
        board.play(batches)
    assert batches == [] and len(board.recorded.first)
    assert_lawful(pieces, board.recorded, usable)


@both
def test_models_with_no_prompt_in_common_are_not_paired(protocol):
    usable = np.array([True, False, False, True])
    assert (
        next_batches(protocol, 3, grid([[1, 2], [3, 4]]), Verdicts.none(), Pairs.none(), {1: 9, 2: 9}, usable)
        == []
    )
