"""A person's own texts, their free metrics, and the records that `score` returns."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from writebench_dagster.api import arguments
from writebench_dagster.api.records import Spending, as_json, spending_fields
from writebench_dagster.errors import InputError
from writebench_dagster.readers.documents import DOCUMENT_SUFFIXES
from writebench_dagster.readers.files import list_files
from writebench_dagster.readers.text_rows import NamedText, read_texts
from writebench_dagster.readers.word_lists import bundled_style_model, bundled_vocabulary
from writebench_dagster.text.counting import word_count
from writebench_dagster.text.diversity import (
    ENGLISH_ONLY,
    creativity_metrics,
    reward_weights,
    weighted_reward,
)
from writebench_dagster.text.language import is_english
from writebench_dagster.text.slop import SlopLists, find_slop, slop_score
from writebench_dagster.text.style import style_score
from writebench_dagster.text.words import has_plain_words


@dataclass(frozen=True)
class TextsToScore:
    texts: Sequence[NamedText]
    suite: str | None
    judges: Sequence[str]
    prompt_id: str | None
    brief: str | None


@dataclass(frozen=True)
class FoundSlop:
    phrase: str
    kind: str
    line: int


@dataclass(frozen=True)
class JudgeScore:
    judge: str
    score: float | None
    criteria: Mapping[str, float]
    values: Mapping[str, float]
    flags: tuple[str, ...]
    notes: Mapping[str, Mapping[str, str]]


@dataclass(frozen=True, kw_only=True)
class TextScore:
    """One text's figures. docs/score.md describes them."""

    file: str
    word_count: int
    english: bool = True  # if not, the metrics that know only English are None
    slop: float | None
    style_score: float | None
    reward: float | None
    entropy: float | None
    distinct_ratio: float | None
    uncommon_words: float | None
    bigram_diversity: float | None
    sentence_length_var: float | None
    word_length_var: float | None
    sentence_ending_var: float | None
    format_compliance: float | None
    cliches: float | None
    relevance: float | None
    imagery: float | None
    contrasts: int | None
    slop_found: tuple[FoundSlop, ...]
    # The rest comes with a suite's rubric.
    suite: str | None = None
    score: float | None = None
    flags: tuple[str, ...] = ()
    judges: tuple[JudgeScore, ...] = ()

    def to_json(self) -> dict[str, Any]:
        left_out = () if self.suite else ("suite", "score", "flags", "judges")
        return {name: value for name, value in as_json(self).items() if name not in left_out}


@dataclass(frozen=True, kw_only=True)
class Scores(Spending):
    """A row for each text, in the order given, and what they cost. A dry run has no rows."""

    rows: tuple[TextScore, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, number: int) -> TextScore:
        return self.rows[number]

    def __iter__(self) -> Iterator[TextScore]:
        return iter(self.rows)

    def to_json(self) -> Any:
        return [row.to_json() for row in self.rows] or Spending(**spending_fields(self)).to_json()


def gather_texts(given: object) -> list[NamedText]:
    """Name and tidy the texts: by their keys, their paths, or else their places from 1."""
    if hasattr(given, "columns"):  # going through a DataFrame gives its headings
        raise InputError('texts is a whole table. Give one column of it, such as table["text"].')
    items = [given] if isinstance(given, str | bytes) or not isinstance(given, Iterable) else given
    texts: list[NamedText] = []
    for name, item in given.items() if isinstance(given, Mapping) else enumerate(items, 1):
        if isinstance(item, str):
            texts.append(NamedText(str(name), arguments.text("texts", item)))
        elif isinstance(item, Path):
            path = arguments.path("texts", item)
            is_named = isinstance(given, Mapping) and not path.is_dir()
            for file in _documents(path):
                texts += read_texts(file, str(name if is_named else file))
        else:
            raise InputError(f"Text {name} is {item!r:.40}. Give texts, or the Path of each file.")
    return [NamedText(name, _tidy(text), _tidy(prompt)) for name, text, prompt in texts]


def free_metrics(file: str, text: str, lists: SlopLists, prompt: str = "") -> TextScore:
    creativity: dict[str, Any] = creativity_metrics(text, bundled_vocabulary(), prompt)
    english = is_english(text)
    has_variety = english or has_plain_words(text)
    if not english:
        creativity |= dict.fromkeys(ENGLISH_ONLY if has_variety else creativity)
    hits, line, reached = [], 1, 0
    for hit in find_slop(text, lists) if english else ():
        line, reached = line + text.count("\n", reached, hit.start), hit.start
        hits.append(FoundSlop(" ".join(hit.phrase.split()), hit.kind, line))
    return TextScore(
        file=file,
        word_count=word_count(text),
        english=english,
        slop=slop_score([text], lists) if english else None,
        style_score=style_score(text, bundled_style_model()) if english else None,
        reward=weighted_reward(creativity, reward_weights({})) if has_variety else None,
        **creativity,
        contrasts=sum(hit.kind == "contrast" for hit in hits) if english else None,
        slop_found=tuple(hits),
    )


def _documents(path: Path) -> list[Path]:
    files = list_files(path, DOCUMENT_SUFFIXES) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no {', '.join(DOCUMENT_SUFFIXES)} file. Name the files to score.")
    return files


def _tidy(text: str) -> str:
    """Remove the differences that a reader cannot see: split accents, and odd or trailing spaces."""
    lines = re.split(r"\r\n?|\n", unicodedata.normalize("NFC", text).strip())
    return "\n".join(" ".join(line.split()) for line in lines)
