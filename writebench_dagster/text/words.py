"""Words and sentences, as every text metric sees them."""

import re
from collections.abc import Iterator, Sequence

# Runs of letters and digits, so "couldn't" is two tokens whichever apostrophe it has.
TOKEN = re.compile(r"[^\W_]+")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_SENTENCE_END = re.compile(r"""[.!?…。！？](?<!\b[MD]r\.)(?<!\bMrs\.)(?<!\bMs\.)["'”’»)\]*_]{0,4}(?=\s)|\n""")
_LETTER = re.compile(r"[^\W\d_]")

STOP_WORDS = frozenset(
    """
    a an the this that these those some any each both all few more most other such no nor not only own same
    i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves what which who whom whose
    am is are was were be been being have has had having do does did doing can will should
    and but or if because as until while so than then once when where why how here there now again
    of at by for with about against between into through during before after above below
    to from up down in out on off over under too very just
    s t d ll m re ve don doesn didn isn aren wasn weren hasn haven hadn won wouldn couldn shouldn ain
    """.split()  # noqa: SIM905
)


def tokens(text: str) -> list[str]:
    return TOKEN.findall(text.lower())


def words(text: str) -> list[str]:
    """Lower-cased alphabetic words. A contraction is one word; a hyphen divides two."""
    return _WORD.findall(text.lower().replace("’", "'"))


def ngrams(items: Sequence[str], n: int) -> Iterator[tuple[str, ...]]:
    return zip(*(items[start:] for start in range(n)), strict=False)


def sentences(text: str) -> list[str]:
    """Each ends at closing punctuation before a space, or at a line break, and holds a letter."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    spans = zip([0, *ends], [*ends, len(text)], strict=True)
    return [part for start, end in spans if _LETTER.search(part := text[start:end].strip())]
