"""Against EQ-Bench's creative board, none of whose models was used to derive the lists or fit the judge."""

import gzip
import json
import random
from collections import defaultdict
from functools import cache
from statistics import fmean

import pytest
from scipy.stats import spearmanr

from writebench_dagster.readers.word_lists import bundled_slop_lists, bundled_style_model, eqbench_slop_lists
from writebench_dagster.text.repetition import repetition
from writebench_dagster.text.slop import slop_score
from writebench_dagster.text.style import style_score


@cache
def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@pytest.fixture
def rows(reference):
    return [row for row in read(reference / "creative.jsonl.gz") if row["story"]]


@pytest.fixture
def agreement(reference, rows):
    board = [row for row in read(reference / "creative_published.jsonl.gz") if row["commit"] == "ee91527"]

    def with_column(column, measure):
        ours = [measure([row for row in rows if row["model"] == entry["model"]]) for entry in board]
        return spearmanr(ours, [entry[column] for entry in board]).statistic

    return with_column


@cache
def style(text):
    return style_score(text, bundled_style_model())


def test_the_style_judge_ranks_unseen_models(agreement):
    assert agreement("creative_writing_score", lambda own: fmean(style(row["story"]) for row in own)) >= 0.85


def test_slop_ranks_unseen_models(agreement, reference):
    def with_lists(lists):
        return agreement("slop_score", lambda own: slop_score([row["story"] for row in own], lists))

    assert with_lists(bundled_slop_lists()) >= 0.85
    assert with_lists(eqbench_slop_lists(reference / "eqbench-creative")) >= 0.98


def test_repetition_follows_the_published_column(agreement):
    def measure(own):
        by_prompt = defaultdict(list)
        for row in own:
            by_prompt[row["prompt_id"]].append(row["story"])
        return repetition(by_prompt)

    assert agreement("repetition_score", measure) >= 0.95


def test_shuffling_words_lowers_the_style_score(rows):
    rng = random.Random(0)

    def shuffled(text):
        return " ".join(rng.sample(text.split(), len(text.split())))

    assert fmean(style(shuffled(row["story"])) < style(row["story"]) for row in rows[::3]) >= 0.95


@pytest.mark.parametrize(("old", "new"), [(", ", " — "), (". ", "—"), (" and ", " — and ")])
def test_em_dashes_do_not_raise_the_mean(rows, old, new):
    stories = [row["story"] for row in rows[::9]]
    assert fmean(style(story.replace(old, new)) for story in stories) <= fmean(map(style, stories))
