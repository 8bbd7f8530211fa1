"""How naturally one word follows another in English stories, and one sentence another."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.text.words import STOP_WORDS, words

Array = NDArray[np.float64]
ANY = ""  # the mark that every word and sentence has
START = "<start"  # the mark of what stands before the first sentence
_PLAIN_QUOTES = str.maketrans("“”’", '""\'')
# A word, and the punctuation that closes it.
_WORD = re.compile(r"([^\W\d_]+(?:'[^\W\d_]+)*)([.,;:!?…—]?)")
_ENDING = re.compile(r"(?<=\w\w)(?:'s|ly|ing|ed|ion|ness|ment|ous|ful|less|al|ic|ive|er|est|y|ss|s|e)$")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]")


@dataclass(frozen=True)
class Neighbours:
    """Each mark has a vector, whose first half speaks for what comes first and second for what follows."""

    vectors: Mapping[str, Sequence[float]]

    def halves(self, marked: Sequence[Collection[str]]) -> tuple[Array, Array]:
        """Give two rows for each item. `first[i] @ second[j]` is the log odds that j comes right after i."""
        numbers, table = self._table
        known = [sorted(numbers[mark] for mark in {ANY, *marks} if mark in numbers) for marks in marked]
        starts = np.cumsum([0, *map(len, known[:-1])])
        first, second = np.hsplit(np.add.reduceat(table[np.concatenate(known)], starts), 2)
        return first, second

    @cached_property
    def _table(self) -> tuple[dict[str, int], Array]:
        return {mark: number for number, mark in enumerate(self.vectors)}, np.array([*self.vectors.values()])


def spelled_words(text: str) -> list[tuple[str, str]]:
    """List each word as it is written, with its closing punctuation."""
    return _WORD.findall(text.translate(_PLAIN_QUOTES))


def word_marks(word: str, closing: str) -> set[str]:
    small = word.lower()
    marks = {small, f">{closing}", "Aa" if word[0].isupper() else "aa"}
    if small not in STOP_WORDS:
        ending = _ENDING.search(small)
        marks.add(f"-{ending[0] if ending else ''}")
    return marks


def sentence_marks(sentence: str) -> set[str]:
    """Note a sentence's words, its length, how it starts and ends, and the quotation that it leaves open."""
    text, found = sentence.translate(_PLAIN_QUOTES), words(sentence) or [""]
    marks = {*found, *re.findall('[,:;—…?!"]', text), f"#{min(int(1.5 * math.log2(len(found))), 8)}"}
    marks |= {f"^{found[0]}", f"<{'A' if text[0].isupper() else 'a' if text[0].isalpha() else text[0]}"}
    marks.add(">" + "".join(mark for mark in text[-2:] if not mark.isalnum()))
    for quote in '"*':
        if text.count(quote) % 2:
            at = text.rfind(quote)
            marks.add(f"{quote}opens" if text[at + 1 : at + 2].isalpha() else f"{quote}closes")
    traits = {
        "-ed": any(word.endswith("ed") for word in found),
        "'": any("'" in word for word in found),
        "^Aa": found[0] not in STOP_WORDS,
        "Aa": _NAME.search(text),
    }
    return marks | {trait for trait, applies in traits.items() if applies}
