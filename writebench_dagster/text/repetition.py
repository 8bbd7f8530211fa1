"""Phrases that a writer reuses from one prompt to the next."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence

from writebench_dagster.text.words import STOP_WORDS, ngrams, tokens

COUNTED = 40  # bigrams, and as many trigrams


def repetition(texts_by_prompt: Mapping[str, Sequence[str]]) -> float | None:
    """EQ-Bench's index: uses of the 40 commonest shared bigrams and trigrams, per 1,000 words.

    None unless two prompts have words, since a phrase must occur under two.
    """
    lengths = [sum(len(text.split()) for text in texts) for texts in texts_by_prompt.values()]
    if sum(length > 0 for length in lengths) < 2:
        return None
    uses = sum(sum(heapq.nlargest(COUNTED, counts.values())) for counts in _shared(texts_by_prompt))
    return 1000 * uses / sum(lengths)


def repeated_phrases(texts_by_prompt: Mapping[str, Sequence[str]], most: int) -> list[tuple[str, int]]:
    """The commonest phrases that occur under two prompts, without their stop words, and their counts."""
    bigrams, trigrams = _shared(texts_by_prompt)
    for phrase, count in trigrams.items():
        for part in (phrase[:2], phrase[1:]):
            if bigrams.get(part) == count:  # it occurs only inside the trigram
                del bigrams[part]
    counts = [(" ".join(phrase), count) for phrase, count in (bigrams | trigrams).items()]
    return heapq.nsmallest(most, counts, key=lambda entry: (-entry[1], entry[0]))


def _shared(texts_by_prompt: Mapping[str, Sequence[str]]) -> list[dict[tuple[str, ...], int]]:
    """Counts of the bigrams, then of the trigrams, that occur under at least two prompts."""
    content = [[_content_words(text) for text in texts] for texts in texts_by_prompt.values()]
    tables = []
    for size in (2, 3):
        counts: Counter[tuple[str, ...]] = Counter()
        shared: set[tuple[str, ...]] = set()
        for texts in content:
            phrases = [phrase for text in texts for phrase in ngrams(text, size)]
            shared.update(filter(counts.__contains__, phrases))
            counts.update(phrases)
        tables.append({phrase: counts[phrase] for phrase in shared})
    return tables


def _content_words(text: str) -> list[str]:
    return [token for token in tokens(text) if token not in STOP_WORDS and token.isalpha()]
