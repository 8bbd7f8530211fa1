"""Creativity for training: variety on 0–1, which counts only as far as the text reads as English prose.

The original formula is a sum, so one term can outweigh the rest. This is a product, so none can.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.text.diversity import FORMAT_WORDS
from writebench_dagster.text.neighbours import (
    START,
    Array,
    Neighbours,
    sentence_marks,
    spelled_words,
    word_marks,
)
from writebench_dagster.text.words import ngrams, sentences

_STRETCH = 21  # words that are read together, to tell prose from salad
_PHRASE = 4  # words that, seen again, are a repeat
_WINDOW = 50  # words within which variety is counted
_LONGEST_WORD = 25  # letters
_LONGEST_SENTENCE = 60  # words
_JUNK = re.compile(r"[\W\d_]{12,}")  # more than any punctuation, rule or date needs
_INDENT = re.compile(r"\s{1,24}")
_KNOWN, _RARE = 1.5, 3.3  # on the Zipf scale: 3 is once in a million words


def bounded_creativity(text: str, word_order: Neighbours, sentence_order: Neighbours) -> float:
    """Every factor falls smoothly, and the root keeps the rewards of poor texts far enough apart to learn."""
    spelled, parts = spelled_words(text), sentences(text)
    if not spelled or not parts:
        return 0.0
    found = [word.lower() for word, _ in spelled]
    is_word = np.array([len(word) <= _LONGEST_WORD for word in found])
    soundness = is_word * _fluency(spelled, word_order) * _familiarity(spelled) * _freshness(found)
    sound = float(soundness.sum())
    prose = (sound / (len(found) + _junk(text, found))) ** 3
    length = min(sound / FORMAT_WORDS[0], 1, (FORMAT_WORDS[-1] / len(found)) ** 0.1)
    return math.sqrt(_variety(found) * _rhythm(parts) * prose * length * _order(parts, sentence_order))


def _junk(text: str, found: Sequence[str]) -> float:
    """Measure the endless words and the rows of other characters, at five characters to a word."""
    rows = _JUNK.findall(_INDENT.sub(" ", text))
    return sum(map(len, [*rows, *(word for word in found if len(word) > _LONGEST_WORD)])) / 5


def _fluency(spelled: Sequence[tuple[str, str]], model: Neighbours) -> Array:
    """Say of each word how surely the stretch around it is in an English order."""
    first, second = model.halves([word_marks(".", "."), *(word_marks(*each) for each in spelled)])
    odds = np.clip((first[:-1] * second[1:]).sum(axis=1), -3, 1.5)
    return _logistic(12 * _around(odds))


def _familiarity(spelled: Sequence[tuple[str, str]]) -> Array:
    """Doubt a made-up word, and any stretch that has more rare words than prose has."""
    from wordfreq import zipf_frequency  # it takes a moment to load

    uses = Counter(word for word, _ in spelled)
    zipf = {word: zipf_frequency(word, "en") for word in uses}
    names = {word for word, count in uses.items() if word.istitle() and count > 1}
    levels = np.array([_RARE if word in names else zipf[word] for word, _ in spelled])
    return (levels >= _KNOWN) * _logistic(25 * (0.4 - _around(levels < _RARE)))


def _around(values: NDArray[Any]) -> Array:
    """Take the mean of the stretch around each value."""
    total, count = (
        np.convolve(each, np.ones(_STRETCH))[_STRETCH // 2 :][: len(values)]
        for each in (values, np.ones(len(values)))
    )
    return total / count


def _freshness(found: Sequence[str]) -> Array:
    """Share out each phrase's worth among the times that it has come so far."""
    worth, seen = np.ones(len(found)), Counter[tuple[str, ...]]()
    for at, phrase in enumerate(ngrams(found, _PHRASE)):
        seen[phrase] += 1
        worth[at + _PHRASE - 1] = seen[phrase] ** -2
    return worth


def _variety(found: Sequence[str]) -> float:
    """Find the share of words that are not among the last few, up to the level of the most varied prose."""
    last: dict[str, int] = {}
    repeats = 0
    for at, word in enumerate(found):
        repeats += word in last and at - last[word] < _WINDOW
        last[word] = at
    return min((1 - repeats / len(found)) / 0.8, 1.0)


def _rhythm(parts: Sequence[str]) -> float:
    """Reward sentences of different lengths, as the original does, and charge for any that never ends."""
    lengths = np.array([max(len(spelled_words(part)), 1) for part in parts])
    spread = min(float(np.log(lengths).std()) / 0.8, 1.0)
    return (0.7 + 0.3 * spread) * float(np.minimum(lengths, _LONGEST_SENTENCE).sum() / lengths.sum())


def _order(parts: Sequence[str], model: Neighbours) -> float:
    """Say how naturally the sentences follow each other, and how much better than in a chance order."""
    first, second = model.halves([{START}, *map(sentence_marks, parts)])
    first, second, count = first[:-1], second[1:], len(parts)
    odds = (first * second).sum() / count
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    spread = math.sqrt(((first.T @ first) * (second.T @ second)).sum()) / count
    deviations = (first * second).sum() / math.sqrt(count) / spread if spread else 0.0
    return 0.15 + 0.85 * float(_logistic(odds * math.sqrt(min(count, 20)) + 0.6 * deviations - 1.2))


def _logistic(values: Any) -> Array:
    return 1 / (1 + np.exp(-np.clip(values, -50, 50)))
