"""Drafts that hand back their prompt or an example."""

from collections.abc import Iterable
from itertools import compress, count

from writebench_dagster.text.overlap import RUN, covered, runs
from writebench_dagster.text.words import length_in_words, ngrams, units

_UNCHANGED = 0.9  # of the borrowed passage; with less it is a revision
# Words before and after the passage that make a piece of one's own: a share of the draft, within bounds.
_OWN_SHARE, _OWN_FEWEST, _OWN_ENOUGH = 0.15, 20, 100


def is_copied(text: str, sources: Iterable[str]) -> bool:
    """Whether `text` is taken from `sources` with hardly a change, and adds next to nothing."""
    found = units(text)
    sources = [sources] if isinstance(sources, str) else sources
    if len(found) < RUN:
        return bool(found) and any(found == units(source) for source in sources)
    phrases = list(ngrams(found, RUN))
    own = set(phrases)
    shared = {phrase for source in sources for phrase in own & runs(source, units)}
    borrowed = covered(compress(count(), map(shared.__contains__, phrases)), RUN) if shared else set()
    if 2 * len(borrowed) <= len(found):
        return False
    first, end = min(borrowed), max(borrowed) + 1
    enough = min(max(_OWN_SHARE * length_in_words(found), _OWN_FEWEST), _OWN_ENOUGH)
    return (
        len(borrowed) >= _UNCHANGED * (end - first) and length_in_words(found[:first] + found[end:]) < enough
    )
