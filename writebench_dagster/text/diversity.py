"""The metrics of check-creativity: variety of words and sentences, and three that it only names."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from writebench_dagster.errors import InputError
from writebench_dagster.text.codes import Coded, Codes, distinct, ngrams, places
from writebench_dagster.text.prose import mean_and_deviation, read_prose
from writebench_dagster.text.words import words

FORMAT_WORDS = range(100, 301)
# By metric: its key in `reward_weights`, and its default weight.
WEIGHTS = {
    "entropy": ("w_entropy", 1.0),
    "distinct_ratio": ("w_distinct", 1.0),
    "uncommon_words": ("w_uncommon", 1.0),
    "bigram_diversity": ("w_bigrams", 1.0),
    "sentence_length_var": ("w_sentence_len_var", 1.0),
    "word_length_var": ("w_word_len_var", 1.0),
    "sentence_ending_var": ("w_sentence_end_var", 1.0),
    "format_compliance": ("format", 0.5),
    "cliches": ("w_cliches", 0.0),
    "relevance": ("w_relevance", 0.0),
    "imagery": ("w_imagery", 0.0),
}
ENGLISH_ONLY = ("uncommon_words", "cliches", "relevance", "imagery")  # they use English word lists
_ENDINGS = ("", "'s", "ing", "ed", "es", "s", "e")
_INFLECTION = re.compile(r"(?<=\w{3})(?:'s|ing|ed|es|(?<!s)s|e)$")


@dataclass(frozen=True)
class Vocabulary:
    common: frozenset[str]
    sensory: frozenset[str]
    cliches: frozenset[str]

    @cached_property
    def sensory_forms(self) -> frozenset[str]:
        return self.sensory.union(*(_forms(_stem(word)) for word in self.sensory))

    @cached_property
    def cliches_by_start(self) -> dict[str, list[list[str]]]:
        """By their first two words, longest first."""
        table: dict[str, list[list[str]]] = {}
        for phrase in sorted(map(words, self.cliches), key=len, reverse=True):
            table.setdefault(" ".join(phrase[:2]), []).append(phrase)
        return table

    @cached_property
    def cliche_starts(self) -> frozenset[str]:
        return frozenset(self.cliches_by_start)


def creativity_metrics(text: str, vocabulary: Vocabulary, prompt: str = "") -> dict[str, float | None]:
    """Every key of `WEIGHTS`. A metric with nothing to measure, as `relevance` with no prompt, is None."""
    prose = read_prose(text)
    codes, total = prose.words.codes, len(prose.words)
    if not total:
        return {**dict.fromkeys(WEIGHTS), "format_compliance": 0.0}
    counts = np.unique(codes, return_counts=True)[1].tolist()
    bigrams = ngrams(codes, 2)
    asked = {_stem(word) for word in words(prompt) if word not in vocabulary.common}
    return {
        "entropy": _entropy(counts),
        "distinct_ratio": len(counts) / total,
        "uncommon_words": 1 - len(places(codes, vocabulary.common)) / total,
        "bigram_diversity": distinct(bigrams) / len(bigrams) if total > 1 else None,
        "sentence_length_var": mean_and_deviation(prose.sentence_lengths)[1],
        "word_length_var": mean_and_deviation(prose.words.ends - prose.words.starts)[1],
        "sentence_ending_var": _entropy(Counter([part[-1] for part in prose.sentences]).values()),
        "format_compliance": float(total in FORMAT_WORDS),
        "cliches": 100 * _count_cliches(prose.words, bigrams, vocabulary) / total,
        "relevance": _share_used(asked, prose.words) if asked else None,
        "imagery": len(places(codes, vocabulary.sensory_forms)) / total,
    }


def reward_weights(overrides: Mapping[str, float]) -> dict[str, float]:
    """Each metric's weight, given overrides under the original's keys."""
    keys = [key for key, _ in WEIGHTS.values()]
    for key, weight in overrides.items():
        if key not in keys:
            near = [WEIGHTS[key][0]] if key in WEIGHTS else get_close_matches(key, keys, 1)
            fix = f"did you mean {near[0]}?" if near else f"the weights are {', '.join(keys)}"
            raise InputError(f"there is no weight named {key!r}; {fix}")
        if isinstance(weight, bool) or not isinstance(weight, int | float) or not abs(weight) <= 1e6:
            raise InputError(f"the weight {key} is {weight!r}; give a number from -1e6 to 1e6")
    return {metric: overrides.get(key, default) for metric, (key, default) in WEIGHTS.items()}


def weighted_reward(metrics: Mapping[str, float | None], weights: Mapping[str, float]) -> float:
    """The raw weighted sum of the metrics that could be measured: 0 for an empty text."""
    return math.fsum(weights[name] * value for name, value in metrics.items() if value is not None)


def _stem(word: str) -> str:
    return _INFLECTION.sub("", word)


def _forms(stem: str) -> list[str]:
    return [stem + ending for ending in _ENDINGS if _stem(stem + ending) == stem]


def _share_used(stems: Collection[str], found: Coded) -> float:
    used = set(found.line.split())
    return sum(not used.isdisjoint(_forms(stem)) for stem in stems) / len(stems)


def _entropy(counts: Collection[int]) -> float:
    """Shannon's, in bits."""
    total = sum(counts)
    return math.fsum(times * n / total * math.log2(total / n) for n, times in Counter(counts).items())


def _count_cliches(found: Coded, bigrams: Codes, vocabulary: Vocabulary) -> int:
    count = free = 0
    for at in places(bigrams, vocabulary.cliche_starts).tolist():
        for phrase in vocabulary.cliches_by_start[found.phrase(at, 2)]:
            if free <= at <= len(found) - len(phrase) and found.phrase(at, len(phrase)).split() == phrase:
                count, free = count + 1, at + len(phrase)
    return count
