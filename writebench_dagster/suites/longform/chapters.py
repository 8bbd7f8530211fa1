"""Find the chapters of a story that was written elsewhere."""

import re
from bisect import bisect_left
from itertools import accumulate, pairwise

from writebench_dagster.text.counting import word_count

CHAPTERS, MOST_CHAPTERS = 8, 50
CHAPTER_WORDS = 1000

_SPELLED = (
    "(?:twenty|thirty|forty)(?:[- ][a-z]{3,5})?|one|two|three|four|five|six|seven|eight|nine|ten"
    "|eleven|twelve|[a-z]{3,5}teen"
)
_NUMBER = rf"(?:\d{{1,3}}|[ivxl]{{1,7}}|{_SPELLED})\b"
# Best first. A title needs a mark or a capital before it, so "Chapter 3 was worse" stays prose.
_HEADINGS = (
    *(
        re.compile(rf"[#*_\[ ]{{0,9}}{word} {_NUMBER}(?: ?[-–—:.|)\]*_]|$| (?-i:[A-Z“\"]))", re.I)
        for word in ("chapter", "part")
    ),
    *(re.compile(f"{'#' * level} ") for level in (2, 1, 3)),
    re.compile(rf"[*_]{{0,2}}(?:\d{{1,3}}\.?|[IVXL]{{1,7}}\.?|(?i:{_SPELLED}))[*_]{{0,2}}$"),
)
_IN_OTHER_LANGUAGES = re.compile(
    r"[#*_\[ ]{0,9}(?:第[\d一二三四五六七八九十]{1,4}[章話话]|제 ?\d{1,3} ?장|(?:kapitel|chapitre|cap[ií]tulo"
    r"|capitolo|hoofdstuk|rozdział|глава|розділ|bölüm|chương|bab|บทที่|अध्याय|الفصل) ?(?:\d{1,3}|[ivxl]{1,7})\b)"
    r"(?: ?[-–—:：.|)\]*_]|$|\s(?-i:[^a-zа-я]))",
    re.I,
)
_LONGEST_HEADING = 120


def is_heading(line: str) -> bool:
    line = line.strip()
    return len(line) <= _LONGEST_HEADING and bool(
        line.startswith("#") or _HEADINGS[0].match(line) or _IN_OTHER_LANGUAGES.match(line)
    )


def split_at_headings(text: str, most: int = CHAPTERS, any_language: bool = True) -> list[str] | None:
    """At most `most` chapters: beyond that, neighbours are joined. None if the story has no headings."""
    lines = text.strip().split("\n")
    filled = [(at, " ".join(line.split())) for at, line in enumerate(lines) if line.strip()]
    for heading in (_IN_OTHER_LANGUAGES, *_HEADINGS) if any_language else _HEADINGS:
        marked = [(at, len(line) <= _LONGEST_HEADING and bool(heading.match(line))) for at, line in filled]
        # A heading that another follows at once is a line of the table of contents.
        starts = [at for (at, opens), (_, next_opens) in pairwise(marked) if opens and not next_opens]
        if len(starts) > 1:
            count = min(len(starts), most)
            return _cut(lines, [starts[index * len(starts) // count] for index in range(1, count)])
    return None


def split_by_length(text: str, most: int = CHAPTERS, any_language: bool = True) -> list[str]:
    """At most `most` even stretches of about a chapter's length, cut between lines."""
    lines = text.strip().split("\n")
    words = list(accumulate(word_count(line) if any_language else len(line.split()) for line in lines))
    count = min(most, max(1, round(words[-1] / CHAPTER_WORDS)))
    return _cut(lines, [bisect_left(words, words[-1] * index / count) + 1 for index in range(1, count)])


def _cut(lines: list[str], cuts: list[int]) -> list[str]:
    stretches = ("\n".join(lines[start:end]).strip() for start, end in pairwise([0, *cuts, len(lines)]))
    return [stretch for stretch in stretches if stretch]
