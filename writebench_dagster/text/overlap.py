"""Phrasing that two texts have in common."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from writebench_dagster.text.words import ngrams, tokens

RUN = 6  # words in a row; shorter runs are often shared by chance


@lru_cache(maxsize=64)  # each piece is compared with many others
def runs(text: str, split: Callable[[str], Sequence[str]] = tokens) -> frozenset[tuple[str, ...]]:
    return frozenset(ngrams(split(text), RUN))


def covered(starts: Iterable[int], size: int) -> set[int]:
    """The places of all the words in the phrases of this size that begin at `starts`."""
    return {start + step for start in starts for step in range(size)}


def is_copied(original: str, text: str) -> bool:
    """Whether `text` holds at least half of `original`, whatever its case and punctuation."""
    own = runs(original)
    if not own:
        return bool(tokens(original)) and tokens(original) == tokens(text)
    return 2 * len(own & runs(text)) >= len(own)
