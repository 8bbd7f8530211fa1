"""Drafts that get stuck, and repeat a character, a word, a phrase or a paragraph."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from writebench_dagster.text.overlap import covered
from writebench_dagster.text.words import length_in_words, ngrams, token_line, units

_PHRASE = 4  # words
# A stretch that says nothing new is a loop when its words times its rounds reach this: a word 40 times,
# a sentence of 10 words 10 times, a paragraph of 110 words 3 times. A closing chorus stays below it.
_STUCK, _FEWEST_WORDS = 1000, 40
_LONGEST_REPRISE = 300  # words; a longer passage is a loop when it comes even twice
# A loop with a changing slot: phrases that come this often fill this much of so many words.
_OFTEN, _FILLED, _WINDOW = 20, 0.75, 300
_LONGEST_WORD, _LONGEST_RULE = 200, 500  # characters

_NUMBER = "0"
_NUMBER_WEIGHT = 0.2  # a countdown or a table of figures is no loop until it is very long
_NUMBER_WORDS = frozenset(
    """
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth sixtieth
    seventieth eightieth ninetieth hundredth
    """.split()  # noqa: SIM905
)
_NO_LETTERS = re.compile(f" {{{_LONGEST_RULE},}}")


def is_looping(text: str) -> bool:
    """Whether any stretch of `text` goes round and round, be it with a counter."""
    found = units(text)
    vocabulary = set(found)
    if _repeats_characters(text, vocabulary):
        return True
    numbers = {word: _NUMBER for word in vocabulary if _is_number(word)}
    found = tuple(map(numbers.get, found, found))
    phrases = list(ngrams(found, _PHRASE))
    if len(phrases) - len(set(phrases)) < _FEWEST_WORDS:
        return False
    return _is_stuck(found, phrases) or _fills_a_frame(found, phrases)


def _is_number(word: str) -> bool:
    return not word.isalpha() or word.isnumeric() or word in _NUMBER_WORDS


def _length(found: Sequence[str]) -> float:
    return length_in_words(found) - (1 - _NUMBER_WEIGHT) * found.count(_NUMBER)


def _repeats_characters(text: str, vocabulary: set[str]) -> bool:
    """Whether an endless word, or an endless row of marks, is made of a few characters over and over."""
    stretches = [word for word in vocabulary if len(word) >= _LONGEST_WORD]
    line = token_line(text)
    if " " * _LONGEST_RULE in line:
        rows = ("".join(text[slice(*gap.span())].split()) for gap in _NO_LETTERS.finditer(line))
        stretches += [row for row in rows if len(row) >= _LONGEST_RULE]
    return any(20 * len(set(ngrams(stretch, 8))) <= len(stretch) for stretch in stretches)


def _is_stuck(found: Sequence[str], phrases: Sequence[tuple[str, ...]]) -> bool:
    """Whether a long stretch holds only phrases that came before it. A new verse ends a stretch."""
    first_at = dict(zip(reversed(phrases), reversed(range(len(phrases))), strict=True))
    start = 0
    for is_old, places in groupby(first_at[phrase] < place for place, phrase in enumerate(phrases)):
        end = start + len(list(places))
        if is_old and end - start >= _FEWEST_WORDS:
            length, rounds = _length(found[start:end]), (end - start) / len(set(phrases[start:end]))
            if length > _LONGEST_REPRISE or (length >= _FEWEST_WORDS and length * rounds >= _STUCK):
                return True
        start = end
    return False


def _fills_a_frame(found: Sequence[str], phrases: Sequence[tuple[str, ...]]) -> bool:
    """Whether a long stretch is one frame again and again, with only a word or two changed."""
    common = {phrase for phrase, uses in Counter(phrases).items() if uses >= _OFTEN and _length(phrase) > 1.5}
    if not common:
        return False
    places = sorted(covered((place for place, phrase in enumerate(phrases) if phrase in common), _PHRASE))
    window = round(_WINDOW * len(found) / length_in_words(found))
    needed = round(_FILLED * window)
    return any(last - first < window for first, last in zip(places, places[needed:], strict=False))
