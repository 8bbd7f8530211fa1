"""What EQ-Bench's files hold, whichever file it came from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from writebench_dagster.records import Prompt
from writebench_dagster.store.imports import ImportedJudgment

Place = tuple[int, str]  # an iteration and a prompt id
OUR_FORMULA = "writebench_formula"  # marks an exported entry whose scores are not by the original's formula


@dataclass(frozen=True)
class Story:
    prompt: Prompt
    iteration: int
    replies: tuple[str, ...]  # one for each turn; fewer, or none, if it was not finished
    modifier: str | None = None  # None: not known
    judgments: Mapping[tuple[str, str], ImportedJudgment] = field(default_factory=dict)  # by judge and part
    score: float | None = None  # on 0-100, by our reading; files are not asked for it
    error: str | None = None

    @property
    def place(self) -> Place:
        return self.iteration, self.prompt.id


@dataclass(frozen=True)
class Run:
    model: str
    run_id: str
    judges: list[str]
    stories: list[Story]
    started: str = ""
    left_out: Counter[str] = field(default_factory=Counter)  # by what it is


@dataclass(frozen=True)
class FiledComparison:
    """One call: the test model's story against its neighbour's, in one order."""

    prompt_id: str
    test: tuple[str, int]  # a model and an iteration
    neighbour: tuple[str, int]
    is_test_first: bool
    response: Mapping[str, Any]
    margins: Mapping[str, int]  # positive for the story shown first
    judge: str = ""  # only our own files name one

    @property
    def shown(self) -> tuple[tuple[str, int], tuple[str, int]]:
        return (self.test, self.neighbour) if self.is_test_first else (self.neighbour, self.test)


def judgment_from(reply: str, scores: Mapping[str, float]) -> ImportedJudgment | None:
    """None for a call that failed, of which the originals store the error in place of a reply."""
    has_failed = not reply.strip() or reply.lstrip().startswith("[ERROR")
    return None if has_failed and not scores else ImportedJudgment(reply, scores)
