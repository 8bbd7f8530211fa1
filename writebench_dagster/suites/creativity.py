"""Short pieces scored in code for variety, after the check-creativity environment."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, Literal

from pydantic import Field, field_validator

from writebench_dagster.config.schema import SuiteOptions
from writebench_dagster.errors import InputError
from writebench_dagster.judging.template import fill
from writebench_dagster.readers.word_lists import vocabulary
from writebench_dagster.records import Assessment, JudgedPiece, Judgment, Message, Piece, Prompt, Script
from writebench_dagster.suites.base import Environment, Suite
from writebench_dagster.suites.creativity_figures import FIGURES
from writebench_dagster.suites.working import WorkedStep
from writebench_dagster.text.diversity import (
    WEIGHTS,
    Vocabulary,
    creativity_metrics,
    reward_weights,
    weighted_reward,
)

SPLITS = ("train", "eval")


class CreativityOptions(SuiteOptions):
    dataset_split: Literal["train", "eval"] = "train"
    reward_weights: dict[str, float] = Field(default_factory=dict)

    @field_validator("reward_weights")
    @classmethod
    def _known_weights(cls, overrides: dict[str, float]) -> dict[str, float]:
        try:
            reward_weights(overrides)
        except InputError as error:
            raise ValueError(str(error)) from None
        return overrides


class Creativity(Suite[CreativityOptions], Environment):
    about = "Short pieces in six categories, scored in code for variety of words and sentences."
    Options = CreativityOptions
    turn_tokens = 400
    own_figures = FIGURES

    def default_prompts(self) -> list[Prompt]:
        return self.adopt(super().default_prompts())

    def adopt(self, prompts: list[Prompt]) -> list[Prompt]:
        """A prompt that names no split is in both."""
        wanted = self.options.dataset_split
        splits = [str(prompt.details.get("split", wanted)).strip().lower() for prompt in prompts]
        for prompt, split in zip(prompts, splits, strict=True):
            if split not in SPLITS:
                raise InputError(f"Prompt {prompt.id} has the split {split!r}. Write train or eval.")
        if wanted not in splits:
            raise InputError(f"No prompt is in the split {wanted!r}. Change dataset_split, or add one.")
        return [prompt for prompt, split in zip(prompts, splits, strict=True) if split == wanted]

    def script(self, prompt: Prompt, iteration: int) -> Script:
        text = fill(self.files["writer_template.txt"].strip(), {"prompt": prompt.seeded(iteration)})
        return Script((Message("user", text),))

    @property
    def language_note(self) -> str:
        return "These drafts are still scored by the original formula, which is made for English."

    @property
    def scoring(self) -> dict[str, float]:
        return reward_weights(self.options.reward_weights)

    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment:
        values = self.draft_metrics(piece, {}, {})
        known = {name: value for name, value in values.items() if value is not None}
        return Assessment(known["reward"], values=known)

    @property
    def score_rules(self) -> list[str]:
        return [
            "No judge reads the piece. Code measures the variety of its words and sentences.",
            "Each metric is multiplied by its weight, and the sum is the reward. The metrics are on "
            "different scales, so the sum has no top and is not out of 100.",
        ]

    def working(self, piece: Piece, judgments: Mapping[str, Judgment], found: Assessment) -> list[WorkedStep]:
        steps = [WorkedStep(FIGURES[key].name, found.values.get(key), w) for key, w in self.scoring.items()]
        return [*steps, WorkedStep("The sum of each value times its weight", found.score)]

    def draft_metrics(
        self, piece: Piece, assessments: Mapping[str, Assessment | None], replies: Mapping[str, str | None]
    ) -> dict[str, Any]:
        metrics = creativity_metrics(piece.text, self._vocabulary, piece.prompt.seeded(piece.iteration))
        return {"reward": weighted_reward(metrics, self.scoring), **metrics}

    def columns(self, pieces: Sequence[JudgedPiece]) -> dict[str, Any]:
        rows = [assessment.values for judged in pieces for assessment in judged.assessments.values()]
        measured = {name: [row[name] for row in rows if name in row] for name in ("reward", *WEIGHTS)}
        return {name: fmean(values) if values else None for name, values in measured.items()}

    @property
    def notes(self) -> list[str]:
        return [
            "The score measures variety, not quality: it rewards word salad, and the spread of "
            "sentence lengths dominates it."
        ]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return vocabulary(self.files)
