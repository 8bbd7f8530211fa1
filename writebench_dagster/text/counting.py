"""The one count of a text's words, in any script."""

import re
from collections.abc import Iterator

# These ranges go in character classes.
# Chinese and Japanese have no spaces, and their lengths are given in characters.
BY_CHARACTER = (
    "\u3005\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d"
    "\U00020000-\U0003ffff"
)
# Nor have Thai, Lao, Tibetan, Burmese and Khmer, but their lengths are given in words.
_BY_DICTIONARY = "\u0e00-\u109f\u1780-\u17ff"
UNSPACED = BY_CHARACTER + _BY_DICTIONARY

_WORD = re.compile(rf"[{BY_CHARACTER}]|[^\W_][^\s—\u1361{UNSPACED}]*")
_RUN = re.compile(f"([{_BY_DICTIONARY}]+)")
_FIRST_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_][^\s—\u3040-\u30ff\u3400-\u9fff]*")


def word_count(text: str) -> int:
    return len(counted_words(text))


def counted_words(text: str) -> list[str]:
    """What spaces and em dashes divide, if it holds a letter or a digit; and unspaced scripts' words."""
    found: list[str] = []
    for at, part in enumerate(_RUN.split(text)):
        found += _dictionary_words(part) if at % 2 else _WORD.findall(part)
    return found


def first_word_count(text: str) -> int:
    """The count that data pinned without `knows_languages` tells models: a run of Thai is one word."""
    return len(_FIRST_WORD.findall(text))


def _dictionary_words(run: str) -> Iterator[str]:
    from icu4py.breakers import WordBreaker

    return (word for word in WordBreaker(run, "und") if word[0].isalnum())
