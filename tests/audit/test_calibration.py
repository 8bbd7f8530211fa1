import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from writebench_dagster.audit.calibration import calibrate
from writebench_dagster.audit.correlation import ordinal_alpha, spearman
from writebench_dagster.audit.inputs import HumanChoice, HumanRatings, HumanScore, Score
from writebench_dagster.audit.sampling import Candidate, sides, spread_order, spread_pairs
from writebench_dagster.errors import InputError


def judged(judge, values, metric="tone"):
    return [Score(f"d{n:02}", "m", judge, metric, value) for n, value in enumerate(values)]


def rated(rater, values, scale=None):
    return tuple(HumanScore(f"d{n:02}", rater, "Tone", value, scale) for n, value in enumerate(values))


def said(result, words):
    return any(words in sentence for sentence in result["findings"])


def test_alpha_matches_krippendorffs_worked_example():
    """From "Computing Krippendorff's Alpha-Reliability" (2011): four observers, with gaps."""
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11", "3"]
    assert ordinal_alpha([[*map(int, unit)] for unit in units]) == pytest.approx(0.815, abs=5e-4)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5)), min_size=5, max_size=30))
def test_spearman_matches_scipy_and_lies_in_its_interval(pairs):
    x, y = np.array(pairs, dtype=float).T
    found = spearman(x, y)
    if np.ptp(x) and np.ptp(y):
        assert found.value == pytest.approx(spearmanr(x, y).statistic)
        assert -1 <= found.low <= found.value <= found.high <= 1 and found.high - found.low > 0
    else:
        assert found.value is None


def test_offsets_are_on_the_peoples_scale():
    people = HumanRatings(rated("ann", [1, 2, 3, 4], (1, 5)))
    scores = judged("j", [5, 10, 15, 20])
    (row,) = calibrate(scores, people, {"tone": (0, 20)})["agreement"]
    assert (row["spearman"], row["offset"]) == (1, 1)
    unscaled = calibrate(scores, people)
    assert unscaled["agreement"][0]["offset"] is None and said(unscaled, "different scales")


def test_the_panel_gains_nothing_from_a_harsh_judges_gap():
    scores = judged("kind", [11, 12, 13, 14, 15]) + judged("harsh", [1, 2, 3, 4, 5])[1:]
    rows = calibrate(scores, HumanRatings(rated("ann", [1, 2, 3, 4, 5])))["agreement"]
    assert [(row["judge"], row["n"], row["spearman"]) for row in rows][-1] == ("panel", 5, 1)


def test_the_largest_difference_comes_first():
    result = calibrate(judged("j", [9, 2, 3, 4, 5]), HumanRatings(rated("ann", [1, 2, 3, 4, 5])))
    first = {"draft": "d00", "metric": "Tone", "people": 1, "judges": 9, "gap": 100, "model": "m"}
    assert result["differences"][0] == first


def test_pairwise_agreement_skips_human_ties_and_halves_the_judges():
    votes = [("d00", "d01", 0), ("d00", "d02", 1), ("d01", "d02", 1), ("d00", "d03", 0), ("d01", "d03", 0.5)]
    choices = tuple(HumanChoice(a, b, rater, outcome) for a, b, outcome in votes for rater in ("ann", "bo"))
    result = calibrate(judged("j", [1, 2, 2, 3]), HumanRatings(choices=choices))
    assert (result["pairwise"][0]["n"], result["pairwise"][0]["agreement"]) == (4, 2.5 / 4)
    assert result["raters"] == [{"metric": "pairwise", "alpha": 1, "raters": 2, "shared": 5}]


def test_a_better_rubric_shows_as_a_rise():
    random = np.random.default_rng(0)
    truth = random.normal(size=60)
    before, after = (judged("j", truth + random.normal(0, noise, 60)) for noise in (3, 0.3))
    result = calibrate(after, HumanRatings(rated("ann", truth)), earlier=before)
    assert result["change"][0]["low"] > 0 and said(result, "Agreement on Tone rose")


@pytest.mark.parametrize(
    ("scores", "ratings", "words"),
    [
        ([1, 2, 3], rated("ann", [1, 2, 3]), "only one rater"),
        ([1, 2, 3], rated("ann", [1, 2, 3]), "only one judge"),
        ([2, 2, 2], rated("ann", [1, 2, 3]), "j gave every rated draft the same score for Tone"),
        ([1, 2, 3], rated("ann", [2, 2, 2]), "People gave every draft the same score"),
        ([1, 2, 3], rated("ann", [2, 2, 2]) + rated("bo", [2, 2, 2]), "alpha is undefined"),
        ([1], rated("ann", [1, 2, 3]), "three drafts in common"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_thin_data_gets_plain_words_and_no_nan(scores, ratings, words):
    result = calibrate(judged("j", scores), HumanRatings(ratings))
    assert said(result, words) and "nan" not in json.dumps(result, allow_nan=False)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([Score("other", "m", "j", "tone", 1)], "no drafts in common"),
        (judged("j", [1, 2], "plot"), "no metric in common"),
        ([Score("d00", model, "j", "tone", 1) for model in "ab"], "could mean either"),
    ],
)
def test_nothing_to_compare_is_an_input_error(scores, message):
    with pytest.raises(InputError, match=message):
        calibrate(scores, HumanRatings(rated("ann", [1, 2])))


CANDIDATES = [Candidate(f"d{n}", f"m{n // 10}", f"p{n % 10}", float(n)) for n in range(100)]


def test_every_five_drafts_span_the_quality_range():
    order = spread_order([*CANDIDATES, Candidate("unjudged", "m", "p", None)])
    assert order[:-1] == spread_order(CANDIDATES[::-1])
    assert all({c.score // 20 for c in order[n : n + 5]} == {0, 1, 2, 3, 4} for n in range(0, 100, 5))


def test_pairs_share_a_prompt_and_sides_are_shuffled():
    pairs = spread_pairs(CANDIDATES)
    assert len(pairs) == 50 and all(a.prompt == b.prompt and a.model != b.model for a, b in pairs)
    scores = {c.draft: c.score for c in CANDIDATES}
    shown = [sides(a.draft, b.draft, "ann") for a, b in pairs]
    assert shown == [sides(b.draft, a.draft, "ann") for a, b in pairs]
    assert min(Counter(scores[left] > scores[right] for left, right in shown).values()) >= 15
