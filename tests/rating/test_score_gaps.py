import numpy as np
import pytest
from scipy import stats

from tests.end_to_end.test_replay import LongformReports, assessed
from tests.rating.small_boards import grid, rated
from writebench_dagster.board.ranking import ranked
from writebench_dagster.rating import solve
from writebench_dagster.rating.duel import duel
from writebench_dagster.rating.score_gaps import score_gaps
from writebench_dagster.rating.scores import model_scores

nan = np.nan


def board(scores):
    """The rows of a board that is rated from these scores, best first."""
    pieces, names = grid(scores), {number: str(number) for number in range(len(scores))}
    return list(ranked(names, rated(pieces, method="scores"), model_scores(len(scores), pieces)).values())


def test_a_gap_is_the_paired_t_interval_over_the_prompts_that_both_have():
    scores = np.random.default_rng(0).normal(50, 10, (3, 9, 2))
    scores[0, :2] = scores[2, 8] = scores[2, 4, 0] = nan
    gap = score_gaps(3, grid(scores)).between(0, 2, 0.99)
    expected = stats.ttest_rel(*np.nanmean(scores[[0, 2], 2:8], axis=2)).confidence_interval(0.99)
    assert (gap.low, gap.high) == pytest.approx(expected)


@pytest.mark.parametrize(("high", "low", "spread"), [(76, 27, 8), (82, 38, 6), (67, 47, 3)])
@pytest.mark.parametrize("prompts", [4, 6])
def test_a_wide_gap_on_few_prompts_is_no_tie(high, low, spread, prompts):
    wobble = spread * np.array([[1, -1, 0, 1, -1, 0], [-1, 0, 1, 1, 0, -1]])
    rows = board((np.array([[low], [high]]) + wobble)[:, :prompts])
    assert [(r["model"], r["tied_with_next"], r["rank_low"], r["rank_high"]) for r in rows] == [
        ("1", False, 1, 1),
        ("0", False, 2, 2),
    ]


def test_the_order_follows_the_score_and_not_the_count_of_wins():
    first, second = board([[61, 61, 61, 61, 10], [60] * 5])
    assert first["model"] == "1" and first["elo"] < second["elo"] and first["tied_with_next"]


def test_equal_scores_are_a_tie():
    assert board([[10.1, 20.7, 30.3, 40.9]] * 2)[0]["tied_with_next"]


@pytest.mark.parametrize(
    "scores", [[[90, 91, 92], [10, 11, 12]], [[90, 91, 92, 93, nan, nan], [nan, nan, 10, 11, 12, 13]]]
)
def test_under_four_shared_prompts_are_too_few_and_no_tie(scores):
    assert [row["tied_with_next"] for row in board(scores)] == [False, False]
    assert rated(grid(scores), method="scores").notes == [solve.TOO_FEW_PROMPTS]


@pytest.mark.slow
def test_six_real_stories_each_tell_distant_models_apart(reference):
    reports = LongformReports(reference)
    whole = [stories for stories in reports.stories.values() if len(stories) == 12]
    scores = np.array([[assessed(reports.suite, *story).score for story in stories[:6]] for stories in whole])
    ratings, means = rated(grid(scores), method="scores"), scores.mean(axis=1)
    distant = np.argwhere(means[:, None] - means > 30)
    assert len(distant) > 20 and all(duel(ratings, a, b).winner == a for a, b in distant)
    assert ratings.rank_high[means.argmax()] < 6 < ratings.rank_low[means.argmin()]
