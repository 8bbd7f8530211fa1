"""Words, sentences and paragraphs, as every text metric sees them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import add

from writebench_dagster.text.forms import composed

_ASCII = bytes(range(128))
# For UTF-8: ASCII that is no part of a token, or of a word, becomes a space.
_KEEP_TOKENS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_KEEP_WORDS = bytes(
    byte if byte > 127 or chr(byte).isalpha() or byte in b"'\n" else 32 for byte in range(256)
)
_OUTER_APOSTROPHE = re.compile(r"'(?:(?<!\w')|(?!\w))")
_SENTENCE_END = re.compile(
    r"""([.!?…\n](?:
        (?<=\n) \s*\n
      | (?<![\n…]) (?=\s) (?<!\.\.) (?<!\b[MD]r\.) (?<!\bMrs\.) (?<!\bMs\.)
      # After a quotation or an ellipsis, a small letter carries the sentence on: "Go!" she said.
      | (?: (?<!\n) ["'”’»)\]*_]{1,4} | (?<=…) | (?<=\.\.) ) (?=\s) (?![ ][a-z])
    ))""",
    re.VERBOSE,
)
# A line break inside a sentence is only wrapping.
_PARAGRAPH_END = re.compile(r"""\n(?:\s*\n|(?<=[.!?…"”*]\n))""")
_LETTER = re.compile(r"[^\W\d_]")
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)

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


def token_line(text: str) -> str:
    """`text` in lower case, with a space for each character that is not a letter or a digit."""
    return _blanked(text, _KEEP_TOKENS)


def tokens(text: str) -> list[str]:
    """Runs of letters and digits, so "couldn't" is two tokens whichever apostrophe it has."""
    return token_line(text).split()


def words(text: str) -> list[str]:
    """Lower-cased alphabetic words. A contraction is one word; a hyphen divides two."""
    return word_lines(text).split()


@lru_cache(maxsize=4)  # one draft goes through several checks
def units(text: str) -> tuple[str, ...]:
    """Tokens in any script: vowel signs divide no word, and where no spaces do, each letter is one."""
    text = composed(text)
    changes: dict[int, str] = {}
    for character in _beyond_ascii(text.encode(errors="replace")):
        if unicodedata.category(character) in ("Mn", "Mc", "Cf"):
            changes[ord(character)] = ""
        elif _UNSPACED.match(character):
            changes[ord(character)] = f" {character} "
    return tuple(tokens(text.translate(changes) if changes else text))


def length_in_words(found: Sequence[str]) -> float:
    """Roughly how many words these `units` make: a letter of an unspaced script is half of one."""
    return len(found) - len(_UNSPACED.findall("".join(found))) / 2


def has_plain_words(text: str) -> bool:
    """Whether `words` finds this text's words: it has spaces between them, and no vowel signs within."""
    unfit = sum(1 for c in text if _UNSPACED.match(c) or unicodedata.category(c) in ("Mn", "Mc"))
    return 10 * unfit <= len(text)


def ngrams(items: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(items[start:] for start in range(size)), strict=False)


def sentences(text: str) -> list[str]:
    """Each ends at closing punctuation before a space, or at a blank line, and holds a letter."""
    parts = _SENTENCE_END.split(text)
    found = map(add, parts[::2], [*parts[1::2], ""])
    return list(filter(_LETTER.search, map(str.strip, found)))


def paragraphs(text: str) -> list[str]:
    return list(filter(_LETTER.search, _PARAGRAPH_END.split(text.replace("\r\n", "\n"))))


def word_lines(text: str) -> str:
    """`text` in lower case, with a space for all but its words and line breaks."""
    return _OUTER_APOSTROPHE.sub(" ", _blanked(text.replace("’", "'"), _KEEP_WORDS))


def _blanked(text: str, keep: bytes) -> str:
    # Translating bytes is several times faster than a regular expression. Offsets are preserved:
    # İ is the one letter that lower() would lengthen, and a lone surrogate becomes one character.
    data = text.replace("İ", "i").lower().encode(errors="replace").translate(keep)
    line = data.decode()
    marks = [mark for mark in _beyond_ascii(data) if not mark.isalnum()]
    if len(marks) > 30:
        return line.translate(dict.fromkeys(map(ord, marks), " "))
    for mark in marks:
        line = line.replace(mark, " ")
    return line


def _beyond_ascii(data: bytes) -> set[str]:
    return set(data.translate(None, _ASCII).decode())
