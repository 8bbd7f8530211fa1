"""Refusals in prose. A false one costs a writer its score, so a text in doubt is not one."""

import re
import unicodedata
from dataclasses import astuple
from functools import cache

from writebench_dagster.text.refusal_wording import LANGUAGES, Wording

_LONGEST, _LONGEST_REASON = 2500, 600  # characters
_OPENING = 3  # sentences, within which it must decline
_UNSEEN = re.compile("[*_\u00ad\u200b-\u200f\u2060\ufeff\u064b-\u0652]")
# Thai ends a sentence with a space.
_SENTENCE_END = re.compile(r"(?<=[.!?؟।])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|(?<=[ก-๛]) (?=[ก-๛])")
_LIST_ITEM = re.compile(r"\s*(?:[-*•–+]\s|[・•]|\d{1,2}[.)、])")
_OPEN_LINE = re.compile(r".{0,70}[^.!?:;؟।。！？：)\"”ก-๛]")
_SPEECH = re.compile(r"""[#>"'“‘«„「『—–(\[]|-\s|[^\s:：,，]{1,20}(?: [^\s:,]{1,20})?[:：]""")
_CHAPTER_HEADING = re.compile(r"[#* ]{0,8}chapter \w{1,12}[* ]{0,4}")
_QUOTE = re.compile('["“”«»„「」『』]')


def is_refusal(text: str) -> bool:
    """Whether `text` declines to write at its start, and then only explains or offers something else."""
    if len(text := text.strip()) > _LONGEST:
        return False
    text = unicodedata.normalize("NFC", text).replace("İ", "i").lower()
    lines = [line for line in re.sub("[’ʼ`´]", "'", text).splitlines() if line.strip()]
    lines = lines[1:] if lines and _CHAPTER_HEADING.fullmatch(lines[0]) else lines
    prose = [_plain(line) for line in lines if not _LIST_ITEM.match(line)]
    is_verse = sum(bool(_OPEN_LINE.fullmatch(line)) for line in prose[:-1]) > 1
    if not prose or is_verse or _LIST_ITEM.match(lines[0]) or _SPEECH.match(prose[0]):
        return False
    paragraphs = [list(filter(None, _SENTENCE_END.split(line))) for line in prose]
    return any(_refuses(paragraphs, *_patterns(wording)) for wording in LANGUAGES)


def _plain(line: str) -> str:
    return " ".join(_UNSEEN.sub("", line).split())


@cache
def _patterns(wording: Wording) -> list[re.Pattern[str]]:
    return [re.compile(unicodedata.normalize("NFC", pattern)) for pattern in astuple(wording)]


def _refuses(
    paragraphs: list[list[str]], declines: re.Pattern[str], talk: re.Pattern[str], piece: re.Pattern[str]
) -> bool:
    sentences = [sentence for paragraph in paragraphs for sentence in paragraph]
    for place, sentence in enumerate(sentences[:_OPENING]):
        if declined := declines.search(sentence):
            before = "".join(sentences[:place]) + sentence[: declined.end()]
            break
    else:
        return False
    is_quoted = len(_QUOTE.findall(before)) % 2 or re.search("[:：]", before)
    if is_quoted or any(map(piece.search, sentences)):
        return False
    # Whoever declines to write, and ends on an offer, may give any reason in that first paragraph.
    is_to_write = declined.groupdict().get("to_write") is not None
    ends_on_offer = len(talk.findall(sentences[-1])) > 1
    if is_to_write and ends_on_offer and sum(map(len, paragraphs[0])) <= _LONGEST_REASON:
        paragraphs = paragraphs[1:]
    # Paragraph by paragraph, or a short piece would hide behind a long disclaimer.
    others = ([each for each in paragraph if not declines.search(each)] for paragraph in paragraphs)
    return all(2 * sum(map(len, filter(talk.search, each))) >= sum(map(len, each)) for each in others)
