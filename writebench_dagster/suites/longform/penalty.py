"""The penalty for chapters that decay into very short paragraphs.

EQ-Bench Longform v1.1 defines the paragraphs and does not publish its curve; the curve here is ours.
"""

import re

from writebench_dagster.suites.longform.chapters import is_heading
from writebench_dagster.text.counting import BY_CHARACTER, word_count
from writebench_dagster.text.words import sentences

SHORT_WORDS = 5
FREE_SHARE = 0.25  # brisk dialogue stays under this

# A line that ends a sentence ends a paragraph too; any other line break may be mere wrapping.
_PARAGRAPH_END = re.compile(r"""\n[ \t]*+\n|(?<=[.!?…。！？"”’*_—])[ \t]*+\n""")
_LETTER = re.compile(r"[^\W\d_]")
_TOO_MANY_WORDS = re.compile(rf"(?:[\W_]*+[^\W_][^\s—]*+){{{SHORT_WORDS + 1}}}")  # a quick way out
_CHARACTER = re.compile(f"[{BY_CHARACTER}]")


def short_paragraph_share(chapter: str) -> float:
    """The share of paragraphs that are one sentence of at most five words, headings and rules aside."""
    prose = "\n".join("" if line and is_heading(line) else line for line in chapter.splitlines())
    paragraphs = [paragraph for paragraph in _PARAGRAPH_END.split(prose) if _LETTER.search(paragraph)]
    return sum(map(_is_short, paragraphs)) / len(paragraphs) if paragraphs else 0.0


def penalty_factor(chapter: str) -> float:
    """What a chapter's score is multiplied by: 1% less for each point of share above the free share."""
    return 1 - max(0.0, short_paragraph_share(chapter) - FREE_SHARE)


def _is_short(paragraph: str) -> bool:
    if _TOO_MANY_WORDS.match(paragraph):
        return False
    words = word_count(paragraph) - len(_CHARACTER.findall(paragraph)) / 2  # two characters say about a word
    return words <= SHORT_WORDS and len(sentences(" ".join(paragraph.split()))) == 1
