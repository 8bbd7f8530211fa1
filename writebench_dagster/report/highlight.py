"""Cut a draft into paragraphs and runs, marking slop and Markdown. No character is dropped."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from writebench_dagster.text.slop import Hit

_PARAGRAPH = re.compile(r"\S[^\n]*(?:\n[ \t]*\S[^\n]*)*")
_HEADING = re.compile(r"^(#{1,6} )[^\n]+", re.M)
_RULE = re.compile(r"^ {0,3}([-*_])(?: ?\1){2,}[ \t]*$", re.M)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?![\s*])[^*\n]{1,2000}(?<!\s)(\1)(?![\w*])")


class Span(NamedTuple):
    text: str
    slop: str  # "", "slop" or "contrast"
    style: str  # CSS classes


def paragraphs(text: str, hits: Sequence[Hit]) -> list[list[Span]]:
    """`hits` is in order, as `find_slop` gives it."""
    found, at = [], 0
    for paragraph in _PARAGRAPH.finditer(text):
        start, end = paragraph.span()
        while at < len(hits) and hits[at].end <= start:
            at += 1
        until = at
        while until < len(hits) and hits[until].start < end:
            until += 1
        found.append(_runs(text, start, end, hits[at:until]))
    return found


def _runs(text: str, start: int, end: int, hits: Sequence[Hit]) -> list[Span]:
    slop = [
        (max(h.start, start), min(h.end, end), "contrast" if h.kind == "contrast" else "slop") for h in hits
    ]
    styles = list(_styles(text, start, end))
    cuts = sorted({start, end, *(cut for span in (*slop, *styles) for cut in span[:2])})
    index = {cut: number for number, cut in enumerate(cuts)}

    def spread(spans: Sequence[tuple[int, int, str]]) -> list[str]:
        names = [""] * (len(cuts) - 1)
        for first, last, name in spans:
            for number in range(index[first], index[last]):
                names[number] = f"{names[number]} {name}".lstrip()
        return names

    return list(map(Span, (text[a:b] for a, b in pairwise(cuts)), spread(slop), spread(styles)))


def _styles(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    for rule in _RULE.finditer(text, start, end):
        yield *rule.span(), "rule"
    for heading in _HEADING.finditer(text, start, end):
        yield *heading.span(), "heading"
        yield *heading.span(1), "sign"
    for emphasis in _EMPHASIS.finditer(text, start, end):
        yield *emphasis.span(), "italic" if len(emphasis[1]) == 1 else "bold"
        yield *emphasis.span(1), "sign"
        yield *emphasis.span(2), "sign"
