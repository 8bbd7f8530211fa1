"""Words and phrases that language models overuse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

from writebench_dagster.text.contrasts import find_contrasts
from writebench_dagster.text.words import TOKEN, ngrams, tokens

BIGRAM_WEIGHT = 2
TRIGRAM_WEIGHT = 8

Kind = Literal["word", "bigram", "trigram", "contrast"]
_KINDS: tuple[Kind, ...] = ("word", "bigram", "trigram")
_AROUND_TOKENS = re.compile(f"({TOKEN.pattern})")
_SENTENCE_BREAK = re.compile(r"[.!?\n]")


@dataclass(frozen=True)
class SlopLists:
    """Lower-cased entries; the words of a phrase are joined by one space."""

    words: frozenset[str]
    bigrams: frozenset[str]
    trigrams: frozenset[str]

    @cached_property
    def phrases(self) -> frozenset[tuple[str, ...]]:
        return frozenset(tuple(phrase.split()) for phrase in self.bigrams | self.trigrams)

    @cached_property
    def first_words(self) -> frozenset[str]:
        return self.words | {phrase[0] for phrase in self.phrases if phrase}


@dataclass(frozen=True)
class Hit:
    start: int
    end: int
    phrase: str  # the list's entry, or a contrast as it is written
    kind: Kind


def slop_score(texts: Sequence[str], lists: SlopLists) -> float | None:
    """EQ-Bench's index: 1000 × (words + 2 × bigrams + 8 × trigrams) / tokens. None with no words.

    EQ-Bench joins the texts first; here a phrase cannot span two, so their order does not matter.
    """
    hits = total = 0
    for text in texts:
        found = tokens(text)
        total += len(found)
        hits += sum(map(lists.words.__contains__, found))
        hits += BIGRAM_WEIGHT * sum(map(lists.phrases.__contains__, ngrams(found, 2)))
        hits += TRIGRAM_WEIGHT * sum(map(lists.phrases.__contains__, ngrams(found, 3)))
    return 1000 * hits / total if total else None


def count_contrasts(text: str) -> int:
    """How many "not X but Y" constructions there are. They are no part of `slop_score`."""
    return sum(1 for _ in find_contrasts(text))


def find_slop(text: str, lists: SlopLists) -> list[Hit]:
    """Spans to highlight, in order and without overlap: contrasts first, then the longest entry."""
    hits: list[Hit] = []
    reached = 0
    for start, end in find_contrasts(text):
        hits += _listed(text[reached:start], reached, lists)
        hits.append(Hit(start, end, text[start:end], "contrast"))
        reached = end
    return hits + _listed(text[reached:], reached, lists)


def _listed(text: str, offset: int, lists: SlopLists) -> list[Hit]:
    # Tokens are lowered one by one, since lowering can change a text's length.
    parts = _AROUND_TOKENS.split(text)
    found = list(map(str.lower, parts[1::2]))
    edges = list(accumulate(map(len, parts)))  # token i runs from edges[2i] to edges[2i + 1]
    hits = []
    free = 0
    first_words = lists.first_words
    for at in [at for at, token in enumerate(found) if token in first_words]:
        if at < free:
            continue
        for entry in (tuple(found[at : at + 3]), tuple(found[at : at + 2]), (found[at],)):
            if entry in lists.phrases if len(entry) > 1 else entry[0] in lists.words:
                start, end = edges[2 * at], edges[2 * (at + len(entry)) - 1]
                if not _SENTENCE_BREAK.search(text, start, end):
                    hits.append(Hit(offset + start, offset + end, " ".join(entry), _KINDS[len(entry) - 1]))
                    free = at + len(entry)
                    break
    return hits
