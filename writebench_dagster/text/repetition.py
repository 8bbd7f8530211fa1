"""Phrases that a writer reuses from one prompt to the next."""

import heapq
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from writebench_dagster.text.codes import Codes, Indices, encode, ngrams, places
from writebench_dagster.text.words import STOP_WORDS, token_line, tokens

COUNTED = 40  # bigrams, and as many trigrams


class _Phrases(NamedTuple):
    size: int
    starts: list[int]  # of one use of each
    counts: list[int]


def repetition(texts_by_prompt: Mapping[str, Sequence[str]]) -> float | None:
    """EQ-Bench's index: uses of the 40 commonest shared bigrams and trigrams, per 1,000 words.

    None unless two prompts have words, since a phrase must occur under two.
    """
    lengths = [sum(len(text.split()) for text in texts) for texts in texts_by_prompt.values()]
    if sum(length > 0 for length in lengths) < 2:
        return None
    uses = sum(sum(heapq.nlargest(COUNTED, phrases.counts)) for phrases in _shared(texts_by_prompt))
    return 1000 * uses / sum(lengths)


def repeated_phrases(texts_by_prompt: Mapping[str, Sequence[str]], most: int) -> list[tuple[str, int]]:
    """The commonest phrases that occur under two prompts, without their stop words, and their counts."""
    found: list[str] = []
    for text in chain.from_iterable(texts_by_prompt.values()):
        found += map(tokens(text).__getitem__, _content_words(text)[0].tolist())
    bigrams, trigrams = (
        {tuple(found[start : start + size]): count for start, count in zip(starts, counts, strict=True)}
        for size, starts, counts in _shared(texts_by_prompt)
    )
    for phrase, count in trigrams.items():
        for part in (phrase[:2], phrase[1:]):
            if bigrams.get(part) == count:  # it occurs only inside the trigram
                del bigrams[part]
    counts = [(" ".join(phrase), count) for phrase, count in (bigrams | trigrams).items()]
    return heapq.nsmallest(most, counts, key=lambda entry: (-entry[1], entry[0]))


def _shared(texts_by_prompt: Mapping[str, Sequence[str]]) -> list[_Phrases]:
    """The bigrams, then the trigrams, that occur under at least two prompts."""
    content = [_content_words(text)[1] for texts in texts_by_prompt.values() for text in texts]
    codes = np.concatenate([np.empty(0, np.uint64), *content])
    text_of = np.repeat(np.arange(len(content)), list(map(len, content)))
    prompt_of = np.repeat(np.arange(len(texts_by_prompt)), list(map(len, texts_by_prompt.values())))[text_of]
    tables = []
    for size in (2, 3):
        starts = (text_of[size - 1 :] == text_of[: 1 - size]).nonzero()[0]  # no phrase spans two texts
        phrases = ngrams(codes, size)
        starts = starts[phrases[starts].argsort()]
        _, firsts, counts = np.unique(phrases[starts], return_index=True, return_counts=True)
        prompts = prompt_of[starts]
        shared = np.minimum.reduceat(prompts, firsts) != np.maximum.reduceat(prompts, firsts)
        tables.append(_Phrases(size, starts[firsts[shared]].tolist(), counts[shared].tolist()))
    return tables


def _content_words(text: str) -> tuple[Indices, Codes]:
    """The places and codes of the tokens that are no stop words and hold no digit."""
    found = encode(token_line(text))
    kept = np.ones(len(found), bool)
    kept[places(found.codes, STOP_WORDS)] = False
    digits = ((found.characters >= ord("0")) & (found.characters <= ord("9"))).nonzero()[0]
    kept[found.ends.searchsorted(digits)] = False
    return kept.nonzero()[0], found.codes[kept]
