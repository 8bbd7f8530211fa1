from dataclasses import replace

import numpy as np
import pytest

from benchmarks import ratings as benchmark
from benchmarks.simulator import World
from tests.rating.small_boards import played, rated, simulated
from writebench_dagster.rating.inputs import Pieces, Verdicts

seeded = pytest.mark.parametrize("seed", range(3))
every_method = pytest.mark.parametrize("method", ["adaptive", "eqbench", "scores"])


def figures(pieces, verdicts, method):
    ratings = rated(pieces, verdicts, method, anchors={0: 1500, 1: 200})
    return np.array([ratings.elo, ratings.elo_low, ratings.norm_high, ratings.glicko, ratings.rank_low])


def panel_board(seed):
    return simulated(8, seed, judge_scales=(1.0, 0.6, 1.4)[: seed + 1])


@seeded
@every_method
def test_the_order_of_verdicts_drafts_prompts_and_judges_does_not_matter(seed, method):
    board = panel_board(seed)
    pieces, verdicts, rng = board.pieces, board.verdicts, board.rng
    rows, drafts = rng.permutation(len(verdicts.first)), rng.permutation(len(pieces.model))
    moved = np.argsort(drafts)
    prompt = rng.permutation(12)[pieces.prompt]
    other_pieces = Pieces(
        pieces.model[drafts], prompt[drafts], pieces.iteration[drafts], pieces.score[drafts]
    )
    other_verdicts = Verdicts(
        moved[verdicts.first[rows]],
        moved[verdicts.second[rows]],
        5 - verdicts.judge[rows],
        verdicts.outcome[rows],
    )
    expected = figures(pieces, verdicts, method)
    np.testing.assert_allclose(figures(other_pieces, other_verdicts, method), expected, atol=0.01)


@seeded
@every_method
def test_the_order_of_models_does_not_matter(seed, method):
    board = panel_board(seed)
    number = np.concatenate([[0, 1], 2 + board.rng.permutation(6)])
    renumbered = figures(replace(board.pieces, model=number[board.pieces.model]), board.verdicts, method)
    np.testing.assert_allclose(
        renumbered[:, number], figures(board.pieces, board.verdicts, method), atol=0.01
    )


@seeded
@pytest.mark.parametrize("method", ["adaptive", "eqbench"])
def test_swapping_every_pairs_sides_changes_nothing(seed, method):
    board = panel_board(seed)
    verdicts = board.verdicts
    swapped = Verdicts(verdicts.second, verdicts.first, verdicts.judge, 1 - verdicts.outcome)
    expected = figures(board.pieces, verdicts, method)
    np.testing.assert_allclose(figures(board.pieces, swapped, method), expected, atol=0.01)


@seeded
@pytest.mark.parametrize("method", ["adaptive", "scores"])
def test_the_scale_of_scores_does_not_matter(seed, method):
    board = panel_board(seed)
    rescaled = replace(board.pieces, score=board.score**3 / 1e9 - 7)
    # Where matchups come from scores, the ranks rest on the size of the gaps.
    kept = slice(-1 if method == "scores" else None)
    expected = figures(board.pieces, board.verdicts, method)[kept]
    np.testing.assert_allclose(figures(rescaled, board.verdicts, method)[kept], expected, atol=0.01)


def random_results(rng, n_models, calls, outcomes):
    return [
        (*rng.choice(n_models, 2, replace=False), rng.integers(6), rng.choice(outcomes)) for _ in range(calls)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_in_the_plain_fit_a_stronger_result_never_lowers_a_rating(seed):
    rng = np.random.default_rng(seed)
    pieces, verdicts = played(6, random_results(rng, 6, 15, np.linspace(0, 0.9, 10)))
    stronger = verdicts.outcome.copy()
    stronger[0] = rng.uniform(stronger[0], 1)
    model = pieces.model[verdicts.first[0]]
    before, after = (
        rated(pieces, verdicts, "eqbench"),
        rated(pieces, replace(verdicts, outcome=stronger), "eqbench"),
    )
    assert after.elo[model] >= before.elo[model] - 1e-3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_sparse_lopsided_evidence_gives_a_sane_rating_to_whoever_played(seed):
    rng = np.random.default_rng(seed)
    n_models = int(rng.integers(2, 10))
    pieces, verdicts = played(n_models, random_results(rng, n_models, rng.integers(1, 40), [0, 0.5, 1, 1]))
    pieces = replace(pieces, score=rng.choice([np.nan, 0, 50, 100], len(pieces.score)))
    verdicts = replace(verdicts, judge=rng.integers(1 + seed % 3, size=len(verdicts.judge)))
    ratings = rated(pieces, verdicts, anchors={0: 1500, 1: 200})
    met = np.isin(np.arange(n_models), pieces.model[np.concatenate([verdicts.first, verdicts.second])])
    assert np.isfinite(ratings.elo).tolist() == met.tolist()
    assert np.abs(ratings.elo[met] - 1500).max() < 1000 * n_models
    assert not (ratings.elo_low > ratings.elo).any()


def test_intervals_hold_the_truth_and_the_error_is_near_what_the_drafts_allow():
    covered, errors, floors = [], [], []
    for seed in range(8):
        board = simulated(16, seed, prompts=16)
        ratings = rated(board.pieces, board.verdicts)
        slope, intercept = np.polyfit(board.strengths, ratings.elo, 1)
        truth = slope * board.strengths + intercept
        covered += list((ratings.elo_low < truth) & (truth < ratings.elo_high))
        errors += list((ratings.elo - truth) / slope)
        floors += list(board.quality.reshape(16, -1).mean(axis=1) - board.strengths)
    assert 0.9 <= np.mean(covered) < 1
    assert np.std(errors) < 1.3 * np.std(floors)


def test_the_benchmark_measures_a_board():
    found = benchmark.arrivals(World(prompts=6, iterations=1), "adaptive", 6, range(1))
    assert found.calls == [6] * 10
    assert 0 < found.rated.rmse < 300
