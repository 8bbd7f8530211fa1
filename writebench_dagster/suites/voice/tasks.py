"""A task or a brief: a title, a length, what to write, and the research to write it from."""

import re
import unicodedata
from dataclasses import dataclass, replace

from writebench_dagster.errors import InputError

MOST_WORDS = 20_000

_COMMENT = re.compile(r"<!--.*?-->", re.S)
# Word and HTML files lose their heading marks, so a line that holds only the word counts too.
_HEADING = r"^[#*_ \t]*{}(?:[*_: \t#]*$(?:\n[=-]{{3,}}[ \t]*$)?|[*_ \t]*:[*_ \t]*)"
_BRIEF = re.compile(_HEADING.format("brief"), re.I | re.M)
_RESEARCH = re.compile(_HEADING.format("research(?: notes| document)?"), re.I | re.M)
_TITLE = re.compile(r"\A#[ \t]+(.+?)[ \t#]*$", re.M)
_LENGTH_LINE = re.compile(
    r"^[-*_# \t]*(?:target[ _])?(?:length|words|word[ _]count)[*_ \t]*(?:[:=][*_]*|$)\s*(.*)$", re.I | re.M
)
_COUNT = r"\d{1,3}(?:[,.' ]\d{3}){1,2}|\d{1,9}"
_SPAN = rf"({_COUNT})(?:\s*(?:[-–—]|to)\s*({_COUNT}))?"
_LENGTH = re.compile(rf"(?:about|around|roughly|approx\w*\.?|~)?\s*{_SPAN}\s*(?:words?)?\.?", re.I)
_MENTION = re.compile(rf"(?<![\d.,]){_SPAN}[ -]words?\b", re.I)
_LEAST_MENTION = 50  # "a title of 8 words" is not the piece's length


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    brief: str
    research: str
    words: int | None  # None where the task does not say

    def with_research(self, more: str) -> "Task":
        return replace(self, research=f"{self.research}\n\n{more}".strip())

    def markdown(self) -> str:
        """The form that `parse_task` reads."""
        parts = [
            f"# {self.title}" if self.title else "",
            f"Length: {self.words} words" if self.words else "",
            f"## Brief\n\n{self.brief}",
            f"## Research\n\n{self.research}" if self.research else "",
        ]
        return "\n\n".join(filter(None, parts))


def tidy(text: str) -> str:
    """Drop comments and unseen spaces, so that an editor's tidying never changes a paid request."""
    text = unicodedata.normalize("NFC", _COMMENT.sub("", text))
    text = text.replace("\u00a0", " ").replace("\u202f", " ")
    return "\n".join(line.rstrip() for line in text.split("\n")).strip()


def parse_task(task_id: str, text: str, source: str, length: str | None = None) -> Task:
    """All before the research is the brief, less its title and length line. `length` overrides the text's."""
    head, *rest = _RESEARCH.split(tidy(text), maxsplit=1)
    research = "".join(rest)
    if not _BRIEF.search(head) and (late := _BRIEF.search(research)):
        head, research = head + research[late.start() :], research[: late.start()]
    title = _TITLE.match(head) if not _BRIEF.match(head) else None
    head = head[title.end() :] if title else head
    stated = {_words(value, source) for value in ([length] if length else _LENGTH_LINE.findall(head))}
    brief = re.sub(r"\n\s*\n", "\n\n", _BRIEF.sub("", _LENGTH_LINE.sub("", head), count=1)).strip()
    if not brief:
        raise InputError(f"{source} has no brief. Say what to write, under a line `## Brief`.")
    lengths = stated or {n for found in _MENTION.finditer(brief) if (n := _middle(found)) >= _LEAST_MENTION}
    if len(lengths) > 1:
        raise InputError(
            f"{source} gives several lengths ({', '.join(map(str, sorted(lengths)))} words). "
            "Give the piece's length on one line of its own, such as `Length: 600 words`."
        )
    words = lengths.pop() if lengths else None
    if words is not None and not 1 <= words <= MOST_WORDS:
        raise InputError(f"{source}: a length of {words:,} words is outside 1 to {MOST_WORDS:,}. Change it.")
    return Task(task_id, title[1] if title else "", brief, research.strip(), words)


def _words(value: str, source: str) -> int:
    match = _LENGTH.fullmatch(value.strip(" \t*_\"'"))
    if not match:
        raise InputError(
            f"{source}: the length {value.strip()[:40]!r} is not a number of words. "
            "Write it as `Length: 600 words`; a minute of speech is about 150."
        )
    return _middle(match)


def _middle(span: re.Match[str]) -> int:
    ends = [int(re.sub(r"\D", "", end)) for end in span.groups() if end]
    return sum(ends) // len(ends)
