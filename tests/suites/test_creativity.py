from collections import Counter
from math import log2, sqrt
from pathlib import Path

import pytest
from pydantic import ValidationError

from writebench_dagster.errors import InputError
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.word_lists import bundled_vocabulary
from writebench_dagster.records import JudgedPiece, Piece, Prompt
from writebench_dagster.suites.creativity import Creativity, CreativityOptions
from writebench_dagster.text.diversity import creativity_metrics

TEXT = "The cat sat. The cat ran far away, 42! Why?"
# Nine words: "the" and "cat" twice, and sat, ran, far, away and why.
BY_HAND = {
    "entropy": 2 * (2 / 9) * log2(9 / 2) + 5 * (1 / 9) * log2(9),
    "distinct_ratio": 7 / 9,
    "uncommon_words": 5 / 9,  # the, away and why are common
    "bigram_diversity": 7 / 8,
    "sentence_length_var": sqrt((0 + 4 + 4) / 3),  # 3, 5 and 1 words
    "word_length_var": sqrt(8) / 9,  # eight of 3 letters and one of 4
    "sentence_ending_var": log2(3),
    "format_compliance": 0,
}


def suite(root=Path(), **options):
    return Creativity(CreativityOptions(**options), bundled_files("creativity"), root)


def piece(text, prompt=""):
    return Piece(Prompt("1", prompt), 1, text)


def metrics(text, prompt=""):
    return creativity_metrics(text, bundled_vocabulary(), prompt)


def test_metrics_and_reward_worked_by_hand():
    assert metrics(TEXT) == pytest.approx({**BY_HAND, "cliches": 0, "relevance": None, "imagery": 0})
    assert suite().assess(piece(TEXT), {}).score == pytest.approx(sum(BY_HAND.values()))


def test_our_three_metrics_worked_by_hand_count_only_when_weighted():
    text = "Once upon a time the salty fishes hissed, all of a sudden"
    prompt = "Write about a fish market"
    found = metrics(text, prompt)
    assert (found["cliches"], found["relevance"], found["imagery"]) == (100 * 2 / 12, 1 / 2, 2 / 12)
    weights = {"w_cliches": -3, "w_relevance": 4, "w_imagery": 6}
    plain, weighted = (suite(reward_weights=w).assess(piece(text, prompt), {}).score for w in ({}, weights))
    assert weighted - plain == pytest.approx(-50 + 2 + 1)


def test_a_cliche_cut_short_or_inside_another_is_not_counted():
    assert metrics("once upon a")["cliches"] == 0
    assert metrics("a rich tapestry of")["cliches"] == 25


@pytest.mark.parametrize(("count", "reward"), [(99, 0), (100, 0.5), (300, 0.5), (301, 0)])
def test_the_format_bonus(count, reward):
    off = {"w_distinct": 0, "w_bigrams": 0}
    assert suite(reward_weights=off).assess(piece("the " * count), {}).score == reward


def test_an_empty_text_earns_nothing_and_measures_nothing():
    creativity = suite()
    judged = [JudgedPiece(p, {"code": creativity.assess(p, {})}, 0) for p in (piece("… 12"), piece(TEXT))]
    assert judged[0].assessments["code"].score == 0
    columns = creativity.columns(judged)
    assert columns["reward"] == pytest.approx(sum(BY_HAND.values()) / 2)
    assert (columns["distinct_ratio"], columns["relevance"]) == (7 / 9, None)


@pytest.mark.parametrize("key", ["w_entrpy", "entropy"])
def test_a_misspelt_weight_names_the_right_one(key):
    with pytest.raises(ValidationError, match="did you mean w_entropy"):
        suite(reward_weights={key: 2})


def test_the_splits_share_48_prompts_and_each_covers_six_categories():
    train, held_out = suite().prompts, suite(dataset_split="eval").prompts
    assert (len(train), len(held_out), len({p.text for p in train + held_out})) == (38, 10, 48)
    assert list(Counter(p.category for p in train + held_out).values()) == [8] * 6
    assert len({p.category for p in held_out}) == len({p.category for p in train[:6]}) == 6


def test_own_prompts_may_name_their_split_and_get_the_length_instruction(tmp_path):
    (tmp_path / "p.csv").write_text("prompt,split\nRain,Eval\nSnow,train\nFog,\n")
    own = suite(tmp_path, prompts="p.csv", dataset_split="eval")
    assert [prompt.text for prompt in own.prompts] == ["Rain", "Fog"]
    assert own.script(own.prompts[0], 1).turns[0].content.startswith("Rain\n\nWrite from 100 to 300 words")
    with pytest.raises(InputError, match="Write train or eval"):
        own.adopt([Prompt("1", "Hail", details={"split": "test"})])
    with pytest.raises(InputError, match="No prompt is in the split"):
        own.adopt([Prompt("1", "Hail", details={"split": "train"})])
