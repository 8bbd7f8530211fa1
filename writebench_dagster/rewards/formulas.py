"""The rewards of check-creativity and creative-writing, as plain functions that call no model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from writebench_dagster.errors import InputError, Unreadable
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.word_lists import bundled_vocabulary
from writebench_dagster.records import Answer, Assessment, Prompt
from writebench_dagster.suites.base import Suite
from writebench_dagster.suites.creativity import Creativity
from writebench_dagster.suites.elements import Elements
from writebench_dagster.text import diversity

SuiteT = TypeVar("SuiteT", bound=Suite[Any])


def creativity_prompts(dataset_split: str = "train") -> list[str]:
    """What the writer is told, for each prompt of a split."""
    suite = bundled_suite(Creativity, dataset_split=dataset_split)
    return [suite.script(prompt, 1).turns[0].content for prompt in suite.prompts]


def creativity_metrics(
    completion: str, prompt: str = "", reward_weights: Mapping[str, float] | None = None
) -> dict[str, Any]:
    """`reward` and the metrics behind it. Only `relevance` needs the prompt."""
    # The length instruction is no part of the subject.
    instruction = bundled_files("creativity")["writer_template.txt"].strip().removeprefix("{prompt}")
    metrics = diversity.creativity_metrics(completion, bundled_vocabulary(), prompt.removesuffix(instruction))
    weights = diversity.reward_weights(reward_weights or {})
    return {"reward": diversity.weighted_reward(metrics, weights), **metrics}


def creativity_reward(
    completion: str, prompt: str = "", reward_weights: Mapping[str, float] | None = None
) -> float:
    return creativity_metrics(completion, prompt, reward_weights)["reward"]


def elements_prompts(
    num_samples: int = 100, min_count: int = 600, max_count: int = 800, seed: int = 0
) -> list[Prompt]:
    """Each prompt's `text` is what the writer is told, and its `details` are the ten elements."""
    return bundled_suite(
        Elements, num_samples=num_samples, min_count=min_count, max_count=max_count, seed=seed
    ).prompts


def elements_judge_prompt(prompt: Prompt, completion: str) -> str:
    """The user message to send to each judge."""
    suite = bundled_suite(Elements)
    return suite.questions(suite.assemble(prompt, 1, [completion]), typed=False)[0].messages[0].content


def elements_metrics(
    completion: str, judgments: Sequence[str | None], min_count: int = 600, max_count: int = 800
) -> dict[str, Any]:
    """The original's five metrics, from each judge's reply. A failed or unreadable judge scores None."""
    if isinstance(judgments, str):
        raise InputError("judgments is one text; pass a list with one reply for each judge")
    suite = bundled_suite(Elements, min_count=min_count, max_count=max_count)
    piece = suite.assemble(Prompt("", ""), 1, [completion])
    (question,) = suite.questions(piece, typed=False)

    def assess(reply: str | None) -> Assessment | None:
        try:
            return suite.assess(piece, {question.part: suite.read(piece, question, Answer(reply or ""))})
        except Unreadable:
            return None

    replies = {str(number): reply for number, reply in enumerate(judgments)}
    return suite.draft_metrics(piece, {judge: assess(reply) for judge, reply in replies.items()}, replies)


def elements_reward(completion: str, judgments: Sequence[str | None]) -> float | None:
    """On 0–10, or None if no judge's reply can be read."""
    return elements_metrics(completion, judgments)["reward"]


def bundled_suite(suite_class: type[SuiteT], **arguments: Any) -> SuiteT:
    try:
        return suite_class(
            suite_class.Options.model_validate(arguments), bundled_files(suite_class.kind), Path()
        )
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(": ".join([*map(str, first["loc"]), cause])) from None
