"""Phrasing that two texts have in common."""

from functools import lru_cache

from writebench_dagster.text.words import tokens

RUN = 6  # words in a row; shorter runs are often shared by chance


@lru_cache(maxsize=64)  # each piece is compared with many others
def runs(text: str) -> frozenset[tuple[str, ...]]:
    found = tokens(text)
    return frozenset(zip(*(found[start:] for start in range(RUN)), strict=False))


def is_copied(original: str, text: str) -> bool:
    """Whether `text` holds at least half of `original`, whatever its case and punctuation."""
    own = runs(original)
    if not own:
        return bool(tokens(original)) and tokens(original) == tokens(text)
    return 2 * len(own & runs(text)) >= len(own)
