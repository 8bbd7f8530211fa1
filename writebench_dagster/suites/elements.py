"""Stories that must weave in ten elements, graded by a panel, after lechmazur/writing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError, model_validator

from writebench_dagster.config.schema import ProviderConfig, SuiteOptions
from writebench_dagster.errors import InputError
from writebench_dagster.judging.graded import CRAFT_WEIGHT, TOP, GradeSheet, power_mean
from writebench_dagster.judging.template import fill, request
from writebench_dagster.records import (
    Answer,
    Assessment,
    JudgedPiece,
    Judgment,
    Piece,
    Prompt,
    Question,
    fingerprint,
)
from writebench_dagster.suites import elements_figures
from writebench_dagster.suites.base import Environment, JudgedSuite
from writebench_dagster.suites.working import WorkedStep
from writebench_dagster.text.counting import word_count
from writebench_dagster.text.language import is_english

PART = "rubric"
UNTAGGED = "no story tags"
ELEMENTS = (
    "character",
    "object",
    "core_concept",
    "attribute",
    "action",
    "method",
    "setting",
    "timeframe",
    "motivation",
    "tone",
)
OPENROUTER_URL = "https://openrouter.ai/api/v1"
OPENROUTER_KEY = "OPENROUTER_API_KEY"
ORIGINAL_JUDGES = (
    "anthropic/claude-opus-4.1",
    "deepseek/deepseek-v3.1",
    "google/gemini-2.5-pro",
    "openai/gpt-5",
    "x-ai/grok-4",
    "moonshot/kimi-k2",
    "qwen/qwen-3-235b-a22b-25-07-think",
)
_STORY_TAG = re.compile(r"<\s{0,3}(/?)\s{0,3}story\s{0,3}>", re.I)


class ElementsOptions(SuiteOptions):
    num_samples: int = Field(100, ge=1, le=100_000)
    seed: int = 0
    min_count: int = Field(600, ge=1)
    max_count: int = Field(800, ge=1)
    judge_models: list[str] | None = Field(None, min_length=1)
    judge_base_url: str | None = None
    judge_api_key_var: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_count > self.max_count:
            raise ValueError(f"min_count ({self.min_count}) is above max_count ({self.max_count}); set both")
        if panel := self.panel(ORIGINAL_JUDGES):
            if self.judges is not None:
                raise ValueError("judges and the judge_ keys each name a panel; keep one of them")
            if len(set(panel[1])) < len(panel[1]) or not all(panel[1]):
                raise ValueError("judge_models has an empty or repeated id; name each judge once")
        return self

    def panel(self, default: Sequence[str]) -> tuple[ProviderConfig, list[str]] | None:
        if (self.judge_models, self.judge_base_url, self.judge_api_key_var) == (None, None, None):
            return None
        url = self.judge_base_url or OPENROUTER_URL
        # OpenRouter's key goes to no other host unless it is named.
        key = self.judge_api_key_var or (OPENROUTER_KEY if url.rstrip("/") == OPENROUTER_URL else None)
        try:
            endpoint = ProviderConfig.model_validate({"base_url": url, "api_key_env": key})
        except ValidationError as error:
            first = error.errors()[0]
            name = "judge_base_url" if first["loc"] == ("base_url",) else "judge_api_key_var"
            raise ValueError(f"{name} {first['msg'].removeprefix('Value error, ')}") from None
        named = self.judge_models or default
        return endpoint, [
            id_ for name in named for id_ in (ORIGINAL_JUDGES if name == "original" else [name])
        ]


def extract_story(reply: str) -> tuple[str, bool]:
    """The story, and whether it came between tags.

    The longest tagged text wins, since a writer may quote the instruction. A missing tag is taken to stand
    at the reply's start or end.
    """
    parts = _STORY_TAG.split(reply)
    texts, slashes = [part.strip() for part in parts[::2]], parts[1::2]
    opened = [False, *(not slash for slash in slashes)]
    closed = [*map(bool, slashes), False]
    sides = list(zip(texts, opened, closed, strict=True))
    candidates = [(text, start and end) for text, start, end in sides if text and (start or end)]
    whole = [candidate for candidate in candidates if candidate[1] and len(candidate[0].split()) > 1]
    return max(whole or candidates, key=lambda c: len(c[0]), default=("\n".join(texts).strip(), False))


class Elements(JudgedSuite[ElementsOptions], Environment):
    about = "Short stories that must weave in ten given elements, graded by a panel on 18 questions."
    Options = ElementsOptions
    criteria_range = (0.0, TOP)
    turn_tokens = 1000
    judge_tokens = 600
    own_figures = elements_figures.FIGURES

    def default_prompts(self) -> list[Prompt]:
        count = min(self.options.num_samples, self.options.limit or self.options.num_samples)
        drawn = zip(*(self._draw(element, count) for element in ELEMENTS), strict=True)
        prompts = []
        for number, entries in enumerate(drawn, 1):
            chosen = dict(zip(ELEMENTS, entries, strict=True))
            text = self._task(self._listed(chosen))
            prompts.append(Prompt(str(number), text, title=chosen["character"], details=chosen))
        return prompts

    def adopt(self, prompts: list[Prompt]) -> list[Prompt]:
        """A user's prompt is a brief, and its fields may name any of the elements."""
        adopted = []
        for prompt in prompts:
            chosen = {name: prompt.details[name] for name in ELEMENTS if prompt.details.get(name) is not None}
            for name, entry in chosen.items():
                if isinstance(entry, dict | list):
                    raise InputError(f"Prompt {prompt.id}: {name} should be one text. Give one of each.")
            text = self._task(self._listed(chosen, prompt.text))
            adopted.append(replace(prompt, text=text, details={**chosen, "brief": prompt.text}))
        return adopted

    def assemble(self, prompt: Prompt, iteration: int, replies: Sequence[str]) -> Piece:
        story, tagged = extract_story(replies[-1])
        return Piece(prompt, iteration, story, flags=() if tagged else (UNTAGGED,))

    def from_text(self, prompt: Prompt, iteration: int, text: str) -> Piece:
        return Piece(prompt, iteration, extract_story(text)[0])

    @property
    def rubric(self) -> Mapping[str, str]:
        return {"Rubric": fill(self._judge_template, self._fixed)}

    @property
    def criteria(self) -> Mapping[str, str]:
        return self.sheet.questions

    @cached_property
    def sheet(self) -> GradeSheet:
        return GradeSheet(dict(line.split(": ", 1) for line in self.files["questions.txt"].splitlines()))

    def questions(self, piece: Piece, typed: bool) -> list[Question]:
        details = piece.prompt.details
        brief = replace(piece.prompt, text=details.get("brief", "")).seeded(piece.iteration)
        varying = {"elements": self._listed(details, brief), "story": piece.text}
        return [Question(PART, (request(self._judge_template, self._fixed, varying),))]

    def read(self, piece: Piece, question: Question, answer: Answer) -> Judgment:
        grades = self.sheet.read(answer, piece.text)
        return Judgment(grades, flags=() if len(grades) == len(self.criteria) else ("questions skipped",))

    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        if PART not in judgments:
            return None
        grades = judgments[PART].scores
        craft, fit = (float(power_mean(group)) for group in self.sheet.groups(grades))
        reward = float(power_mean([craft, fit], [CRAFT_WEIGHT, 1 - CRAFT_WEIGHT]))
        values = {"reward": reward, "craft": craft, "element_fit": fit}
        return Assessment(10 * reward, grades, values, judgments[PART].flags)

    @property
    def score_rules(self) -> list[str]:
        return elements_figures.SCORE_RULES

    def working(self, piece: Piece, judgments: Mapping[str, Judgment], found: Assessment) -> list[WorkedStep]:
        return elements_figures.working(found)

    def combine(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return power_mean(scores)

    def draft_metrics(
        self, piece: Piece, assessments: Mapping[str, Assessment | None], replies: Mapping[str, str | None]
    ) -> dict[str, Any]:
        graded = [assessment.values["reward"] if assessment else None for assessment in assessments.values()]
        given = [score for score in graded if score is not None]
        # English is counted between spaces, as in the original environment.
        count = len(piece.text.split()) if is_english(piece.text) else word_count(piece.text)
        return {
            "reward": float(power_mean(given)) if given else None,
            "word_count": count,
            "word_count_compliant": self.options.min_count <= count <= self.options.max_count,
            "judgments": [replies.get(judge) for judge in assessments],
            "grader_scores": graded,
        }

    def columns(self, pieces: Sequence[JudgedPiece]) -> dict[str, Any]:
        # The style judge gives a score and no values.
        panels = [p for judged in pieces if (p := [a for a in judged.assessments.values() if a.values])]
        drafts = [self.draft_metrics(judged.piece, {}, {}) for judged in pieces]
        means = {
            name: fmean(power_mean([a.values[name] for a in panel]) for panel in panels) if panels else None
            for name in ("reward", "craft", "element_fit")
        }
        counts = {name: fmean(d[name] for d in drafts) for name in ("word_count", "word_count_compliant")}
        return {**means, **counts, "untagged": sum(UNTAGGED in judged.piece.flags for judged in pieces)}

    @property
    def own_panel(self) -> tuple[ProviderConfig, list[str]] | None:
        return self.options.panel(self.rules.judges or ORIGINAL_JUDGES)

    @property
    def notes(self) -> list[str]:
        return ["Not comparable with lechmazur/writing's published figures: the elements and rubric differ."]

    @property
    def _judge_template(self) -> str:
        return self.files["judge_template.txt"].strip()

    @property
    def _fixed(self) -> dict[str, str]:
        return {"questions": self.files["questions.txt"].strip()}

    def _draw(self, element: str, count: int) -> list[str]:
        """Draw without replacement, again and again. A longer draw starts with the same entries."""
        entries = self.files[f"elements/{element}.txt"].splitlines()
        drawn: list[str] = []
        while len(drawn) < count:
            # Ordered by hash, since the random module's shuffles may change between Python versions.
            salt = (self.options.seed, element, len(drawn))
            drawn += [entry for _, entry in sorted((fingerprint(*salt, entry), entry) for entry in entries)]
        return drawn[:count]

    def _listed(self, chosen: Mapping[str, Any], brief: str = "") -> str:
        unnamed = self.files["unnamed_element.txt"].strip()
        lines = "\n".join(f"{n.replace('_', ' ').capitalize()}: {chosen.get(n, unnamed)}" for n in ELEMENTS)
        if not brief:
            return lines
        return fill(self.files["brief_template.txt"].strip(), {"elements": lines, "brief": brief})

    def _task(self, listed: str) -> str:
        counts = {"min_count": str(self.options.min_count), "max_count": str(self.options.max_count)}
        return fill(self.files["writer_template.txt"].strip(), {**counts, "elements": listed})
