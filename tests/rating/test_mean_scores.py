import numpy as np
import pytest
from scipy import stats

from tests.rating.small_boards import grid
from writebench_dagster.rating.scores import fill_missing_judges, model_scores
from writebench_dagster.stats import student_t

nan = np.nan


def test_iterations_are_averaged():
    assert model_scores(1, grid([[[8, 10, 18]]])).value[0] == 12


def test_a_prompt_counts_once_however_many_of_its_drafts_were_judged():
    assert model_scores(1, grid([[[10, 10, 10], [40, nan, nan]]])).value[0] == 25


def test_complete_data_gives_the_plain_mean_and_its_t_interval():
    scores = np.random.default_rng(0).uniform(20, 80, (4, 9, 3))
    found, cells = model_scores(4, grid(scores)), scores.mean(axis=2)
    low, high = stats.t.interval(0.95, 8, cells.mean(axis=1), stats.sem(cells, axis=1))
    np.testing.assert_allclose([found.value, found.low, found.high], [cells.mean(axis=1), low, high], 1e-6)


def test_lacking_the_hard_prompt_gains_nothing():
    assert model_scores(2, grid([[18, 4], [18, nan]])).value == pytest.approx([11, 11])


def test_models_with_no_prompt_in_common_keep_their_own_means():
    assert model_scores(2, grid([[10, 20, nan], [nan, nan, 70]])).value == pytest.approx([15, 70])


def test_no_scores_and_few_prompts_are_unknown():
    found = model_scores(3, grid([[50, 60, 70], [nan, nan, nan]]))
    np.testing.assert_array_equal(found.value, [60, nan, nan])
    assert np.isnan([found.low, found.high]).all()


def test_estimates_stay_on_a_bounded_scale_and_other_scales_are_left_alone():
    assert model_scores(2, grid([[10, 90], [95, nan]])).value[1] == 100
    assert model_scores(2, grid([[100, 900], [950, nan]])).value[1] == pytest.approx(1350)


def test_a_judge_that_is_down_is_not_a_zero():
    np.testing.assert_array_equal(fill_missing_judges(np.array([[8, 8, nan]])), [[8, 8, nan]])


def test_a_harsh_judges_absence_gains_nothing():
    whole = np.random.default_rng(0).uniform(40, 80, (20, 1)) + np.array([5, 0, -25])
    gapped = whole.copy()
    gapped[:5, 2] = gapped[7] = nan
    whole[7] = nan
    np.testing.assert_allclose(fill_missing_judges(gapped), whole)


def test_judges_that_share_no_draft_are_taken_as_equal():
    np.testing.assert_allclose(fill_missing_judges(np.array([[8, nan], [nan, 3]])), [[8, 8], [3, 3]])


@pytest.mark.parametrize("freedom", [3, 7, 31, 127, 5000])
@pytest.mark.parametrize("level", [0.95, 0.995])
def test_student_t_matches_scipy(freedom, level):
    assert student_t(freedom, level) == pytest.approx(stats.t.ppf((1 + level) / 2, freedom), rel=1e-5)
