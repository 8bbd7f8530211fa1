"""Drafts that show a reader nothing."""

import re
import unicodedata

_MARKUP_OR_CHARACTER = re.compile(
    r"""
      </?[a-z][\w:-]*+ (?:\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))*+ \s*+/?>  # a tag
    | <[!?|｜][^<>]*+>                                       # a comment, or a token such as <|im_end|>
    | \[/?(?:inst|think|pad|eos|end)\]
    | &(?:[a-z]{2,8}|\#x?[0-9a-f]{1,6});
    | (?:```|~~~)[\w+-]{0,20}(?=[ \t\r]*+\n)                 # a fence, with its language
    | (?P<character>[^\s!-/:-@\[-`{-~])
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Letters and symbols by category, yet blank or only ruling: fillers, box drawing and bullets.
_BLANK = re.compile("[\u115f\u1160\u3164\uffa0\u2800\ufffc\ufffd\u2500-\u25ff]")


def is_empty(text: str) -> bool:
    """Whether `text` holds nothing but whitespace, punctuation, invisible characters and markup."""
    characters = (found["character"] for found in _MARKUP_OR_CHARACTER.finditer(text))
    return not any(map(_says_something, filter(None, characters)))


def _says_something(character: str) -> bool:
    is_picture = unicodedata.category(character) == "So"  # emoji can be an answer
    return (character.isalnum() or is_picture) and not _BLANK.match(character)
