"""One form for the ways in which the same text can be encoded and typed."""

import re
import unicodedata
from functools import cache

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_LONG_RUN = re.compile(r"([^\w\x00-\x7f]{64})")
# A wide comma holds its own space, so it never divides a number's decimals from it.
_MARKS = {"，": ", ", "،": ", ", "؛": ";", "٫": ".", "٪": "%", "\u0640": "", "\u2010": "-", "\u2011": "-"}


def plain_form(text: str) -> str:
    """`text` in NFC, with ASCII for wide forms and any script's spaces and digits, and no invisible marks."""
    if text.isascii():
        return text
    return composed(_BEYOND_ASCII.sub(lambda found: _plain(found[0]), text))


def caseless(text: str) -> str:
    """The plain form without case: ß is ss, and Turkish İ and ı are i."""
    return composed(plain_form(text).casefold().replace("i\u0307", "i").replace("ı", "i"))


def composed(text: str) -> str:
    """`text` in NFC, in linear time: Python sorts a run of combining marks in quadratic time."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return "".join(unicodedata.normalize("NFC", part) for part in _LONG_RUN.split(text))


def is_word_part(character: str) -> bool:
    """Whether it is a letter, a digit or a combining mark, such as a vowel sign."""
    return unicodedata.category(character)[0] in "LNM"


@cache
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if character in _MARKS:
        return _MARKS[character]
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":  # an emoji's variation selector
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(character))
    # NFKC at large would also make letters and digits of ™ and ½.
    is_shape = unicodedata.decomposition(character).startswith(("<wide>", "<narrow>", "<small>"))
    if is_shape or category in ("Lu", "Ll", "Lo", "Zs"):
        return unicodedata.normalize("NFKC", character)
    return character
