"""Words and phrases that language models overuse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

from writebench_dagster.text.codes import Coded, Indices, encode, ngrams, places
from writebench_dagster.text.contrasts import find_contrasts
from writebench_dagster.text.words import token_line

BIGRAM_WEIGHT = 2
TRIGRAM_WEIGHT = 8

Kind = Literal["word", "bigram", "trigram", "contrast"]
_KINDS: tuple[Kind, ...] = ("word", "bigram", "trigram")
_SENTENCE_BREAK = re.compile(r"[.!?]|\n\s*\n")


@dataclass(frozen=True)
class SlopLists:
    """Lower-cased entries; the words of a phrase are joined by one space."""

    words: frozenset[str]
    bigrams: frozenset[str]
    trigrams: frozenset[str]


class Hit(NamedTuple):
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
        found, by_size = _listed(text, lists)
        total += len(found)
        single, double, triple = map(len, by_size)
        hits += single + BIGRAM_WEIGHT * double + TRIGRAM_WEIGHT * triple
    return 1000 * hits / total if total else None


def count_contrasts(text: str) -> int:
    """How many "not X but Y" constructions there are. They are no part of `slop_score`."""
    return sum(1 for _ in find_contrasts(text))


def find_slop(text: str, lists: SlopLists) -> list[Hit]:
    """Spans to highlight, in order and without overlap: contrasts first, then the longest entry."""
    hits = [Hit(start, end, text[start:end], "contrast") for start, end in find_contrasts(text)]
    taken = bytearray(len(text))
    for hit in hits:
        taken[hit.start : hit.end] = b"\1" * (hit.end - hit.start)
    found, by_size = _listed(text, lists)
    starts, ends = found.starts, found.ends
    for size, listed in reversed(list(enumerate(by_size, 1))):
        spans = zip(starts[listed].tolist(), ends[listed + size - 1].tolist(), strict=True)
        for start, end in spans:
            if taken.find(1, start, end) < 0 and not _SENTENCE_BREAK.search(text, start, end):
                taken[start:end] = b"\1" * (end - start)
                hits.append(Hit(start, end, " ".join(found.line[start:end].split()), _KINDS[size - 1]))
    return sorted(hits, key=attrgetter("start"))


@lru_cache(maxsize=2)  # a text is often scored and then highlighted
def _listed(text: str, lists: SlopLists) -> tuple[Coded, list[Indices]]:
    """The tokens, and where the listed words start, then the bigrams, then the trigrams."""
    found = encode(token_line(text))
    by_size = enumerate((lists.words, lists.bigrams, lists.trigrams), 1)
    return found, [places(ngrams(found.codes, size), entries) for size, entries in by_size]
