"""A user's regular expression, run by RE2, whose time is linear in the length of the text."""

import re
from functools import lru_cache
from typing import Any

from writebench_dagster.text.forms import composed

_MOST_BYTES = 64 * 2**20  # for a compiled pattern: "any letter" is large, and {1,500} makes 500 of it
# RE2's own classes know only ASCII.
_CLASSES = {"w": r"\pL\pM\pN_", "d": r"\p{Nd}", "s": r"\s\pZ"}
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|Q.*?(?:\\E|$)|.)"
_PART = re.compile(rf"{_ESCAPE}|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]", re.S)
_LOOKS_AROUND = re.compile(r"\(\?(?:<?[=!]|P=)|\\[1-9]")


def is_found(pattern: str, text: str) -> bool:
    """Whether `pattern` matches anywhere in `text`, without the white space around it."""
    plain = composed(text).replace("\r\n", "\n").strip()
    return compiled(pattern).search(plain.encode(errors="replace")) is not None


@lru_cache(maxsize=32)
def compiled(pattern: str) -> Any:
    """Compile `pattern`, or raise a ValueError that says how to mend it."""
    import re2

    if {r"\b", r"\B"} & set(_PART.findall(pattern)) and any(c.isalpha() and not c.isascii() for c in pattern):
        raise ValueError(r"has \b, which knows only the letters a to z. Write (^|\W) or (\W|$) in its place")
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, _MOST_BYTES
    try:
        return re2.compile(_PART.sub(_in_any_script, composed(pattern)).encode(), options)
    except re2.error as error:
        if _LOOKS_AROUND.search(pattern):
            raise ValueError(
                "has a lookahead, a lookbehind or a backreference, with which a search can take for ever. "
                "Write it without, or use required and banned"
            ) from None
        cause = error.args[0].decode(errors="replace").partition(":")[0]
        raise ValueError(f"is not a regular expression that RE2 can run ({cause}). Correct it") from None


def _in_any_script(part: re.Match[str]) -> str:
    if part[0].startswith("["):
        return re.sub(_ESCAPE, lambda escape: _CLASSES.get(escape[0][1]) or _respelled(escape[0]), part[0])
    letter = part[0][1]
    if members := _CLASSES.get(letter.lower()):
        return f"[{members}]" if letter.islower() else f"[^{members}]"
    return _respelled(part[0])


def _respelled(escape: str) -> str:
    """RE2's spelling of one of Python's escapes."""
    if escape[1] in "uU" and len(escape) > 2:
        return rf"\x{{{escape[2:]}}}"
    return r"\z" if escape == r"\Z" else escape
