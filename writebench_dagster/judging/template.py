"""Fill a template so that a draft stays a draft."""

import re
from collections.abc import Mapping
from functools import lru_cache

from writebench_dagster.records import Message

# A line of its own that opens or closes a section: <story>, </story> or [TEST MODEL RESPONSE END].
_SECTION = re.compile(r"^[ \t]*(?:</?([A-Za-z][\w -]{0,40})>|\[([A-Za-z/][\w /'{}-]{2,60})\])[ \t]*$", re.M)
FIELD_NAME = r"[\w\x80-\U0010ffff]+"  # \w leaves out the vowel signs of Hindi or Thai
_FIELD = re.compile(rf"\{{({FIELD_NAME})\}}")
_DEFUSED = str.maketrans("<>[]", "‹›⟦⟧")


def fill(template: str, fields: Mapping[str, str]) -> str:
    """Replace `{name}` fields in one pass: other braces stay, and a value's own braces are never read."""
    return _FIELD.sub(lambda match: fields.get(match[1], match[0]), template)


def _any_filling(heading: str) -> str:
    """A pattern for a heading that may hold a field, as [/CHAPTER {chapter_number}] does."""
    return r"\w{1,20}".join(map(re.escape, _FIELD.split(heading)[::2]))


@lru_cache(maxsize=64)
def _section_marks(template: str) -> re.Pattern[str] | None:
    marks = {
        rf"<\s*+/?\s*+{re.escape(tag)}(?:\s[^<>]{{0,80}}+)?>"
        if tag
        else rf"\[\s*+{_any_filling(heading)}\s*+\]"
        for tag, heading in _SECTION.findall(template)
    }
    return re.compile("|".join(sorted(marks)), re.I) if marks else None


def defuse(template: str, text: str) -> str:
    """Change the brackets of the template's own section marks in `text`, so that it cannot close one."""
    marks = _section_marks(template)
    return marks.sub(lambda match: match[0].translate(_DEFUSED), text) if marks else text


def request(template: str, fixed: Mapping[str, str], varying: Mapping[str, str]) -> Message:
    """A user message. `varying` text is defused, and all that precedes it is marked as cacheable."""
    starts = [template.find(f"{{{name}}}") for name in varying]
    start = min((at for at in starts if at >= 0), default=0)
    safe = {name: defuse(template, text) for name, text in varying.items()}
    return Message("user", fill(template, {**fixed, **safe}), len(fill(template[:start], fixed)))
