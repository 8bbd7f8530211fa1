"""Find a phrase in a text, however either is typeset."""

import re
from functools import lru_cache

from writebench_dagster.text.counting import UNSPACED
from writebench_dagster.text.forms import caseless, is_word_part

_TYPED = str.maketrans(dict.fromkeys("‘’‚‛ʼ´", "'") | dict.fromkeys("“”„‟«»", '"') | {"…": "...", "–": "-"})
_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)")
_QUOTED_LINE = re.compile(r"\n[ \t]*+>[> \t]*+")
# A mark of emphasis touches the edge of a word, which the underscore of order_id does not.
_EMPHASIS = re.compile(r"[*`]++|~~|(?<!\w)_++|(?<!_)_++(?!\w)")
_NEEDLESS_SPACE = re.compile(f" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}] ))")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_HANGUL = re.compile("[\uac00-\ud7a3]")


def holds(text: str, phrase: str) -> bool:
    """Whether `phrase` is in `text`, and not as a part of a longer word."""
    line, sought = _line(text), _line(phrase)
    if not any(map(is_word_part, sought)):  # marks alone, which may be Markdown's own
        return caseless(phrase).strip() in caseless(text)
    at = line.find(sought)
    while at >= 0:
        end = at + len(sought)
        # Korean joins its particles to the end of a word.
        if not _within_word(line, at) and (not _within_word(line, end) or _HANGUL.match(line, end)):
            return True
        at = line.find(sought, at + 1)
    return False


@lru_cache(maxsize=64)  # one text is searched for many phrases
def _line(text: str) -> str:
    text = _QUOTED_LINE.sub(" ", _ESCAPE.sub("", caseless(text).translate(_TYPED)))
    return _NEEDLESS_SPACE.sub("", " ".join(_EMPHASIS.sub("", text).split()))


def _within_word(line: str, at: int) -> bool:
    return 0 < at < len(line) and all(
        is_word_part(c) and not _UNSPACED.match(c) for c in line[at - 1 : at + 1]
    )
