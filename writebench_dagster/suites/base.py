"""What a benchmark provides: a small base, and the parts that it may add.

Nothing outside this package knows one benchmark from another.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.config.schema import ProviderConfig, SuiteOptions
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import OptionError
from writebench_dagster.judging.pairwise import Pairing
from writebench_dagster.readers.prompts import prompts_from_json, read_prompts
from writebench_dagster.readers.word_lists import bundled_slop_lists
from writebench_dagster.records import (
    Answer,
    Assessment,
    JudgedPiece,
    Judgment,
    Message,
    Piece,
    Prompt,
    Question,
    Sampling,
    Script,
)
from writebench_dagster.suites.figures import COMMON_FIGURES, Figure
from writebench_dagster.suites.placeholders import columns_of
from writebench_dagster.suites.recipe import Recipe
from writebench_dagster.suites.rules import rules_of
from writebench_dagster.suites.working import WorkedStep
from writebench_dagster.text.slop import SlopLists

WITHHELD = "[withheld]"  # stands in the report for a private text

OptionsT = TypeVar("OptionsT", bound=SuiteOptions)


class Suite(ABC, Generic[OptionsT]):
    """Prompts, and a score for each piece: data and pure functions.

    Every word that reaches a model comes from `files` or from the user's own files, never from code,
    so that upgrading the package cannot change a request. Reading those files is the only I/O.
    """

    kind: ClassVar[str]  # the name of its module and of its data folder
    about: str  # one sentence
    Options: ClassVar[type[SuiteOptions]] = SuiteOptions
    writer_sampling: ClassVar[Sampling] = Sampling(temperature=0.7)
    turn_tokens = 1400  # a typical reply, for a dry run's estimate
    # By key, every figure of `columns` and of `Assessment.values`, and any common one that it redefines.
    # A number in a key is written N.
    own_figures: ClassVar[Mapping[str, Figure]] = {}
    has_anchors: ClassVar[bool] = True  # whether the default ones mean anything on its board
    category_words: ClassVar[tuple[str, str]] = "genre", "genres"  # what it calls its prompts' categories

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.kind = cls.__module__.removeprefix(f"{__package__}.").partition(".")[0]

    def __init__(self, options: OptionsT, files: Mapping[str, str], root: Path) -> None:
        """`files` is the workspace's copy of the data folder; paths in `options` are relative to `root`."""
        self.rules = rules_of(files)
        if self.rules.iterations and "iterations" not in options.model_fields_set:
            options = options.model_copy(update={"iterations": self.rules.iterations})
        self.options = options
        self.files = files
        self.root = root

    @abstractmethod
    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        """Score a piece from one judge's judgments, by part. A suite without judges gets none."""

    @cached_property
    def offered(self) -> list[Prompt]:
        """The prompts that the board is about, before `limit` and `exclude`."""
        own = self.options.prompts
        return self.choose(self.adopt(read_prompts(self.root / own)) if own else self.default_prompts())

    @cached_property
    def prompts(self) -> list[Prompt]:
        """No other prompt takes the place of one that is excluded, so that excluding is free."""
        ids, excluded = {prompt.id for prompt in self.offered}, set(map(str, self.options.exclude))
        for id_ in sorted(excluded - ids):
            raise OptionError(
                f"exclude names {id_!r}, which is no prompt's id. {nearest(id_, ids)}", "exclude"
            )
        kept = [prompt for prompt in self.offered[: self.options.limit] if prompt.id not in excluded]
        if excluded and not kept:
            raise OptionError("exclude leaves no prompt. Take one off the list.", "exclude")
        return kept

    @cached_property
    def prompt_columns(self) -> list[str]:
        """The columns that a user's placeholders may name."""
        return list(dict.fromkeys(name for prompt in self.prompts for name in columns_of(prompt)))

    @property
    def judges_columns(self) -> list[str]:
        """The columns that judges are shown besides the prompt."""
        return []

    def default_prompts(self) -> list[Prompt]:
        return prompts_from_json(json.loads(self.files["prompts.json"]), f"data/{self.kind}/prompts.json")

    def adopt(self, prompts: list[Prompt]) -> list[Prompt]:
        """Fit a user's own prompts to the suite."""
        return prompts

    def choose(self, prompts: list[Prompt]) -> list[Prompt]:
        """Keep the prompts that the board is about, before `limit` takes the first of them."""
        return prompts

    def script(self, prompt: Prompt, iteration: int) -> Script:
        return Script((Message("user", prompt.seeded(iteration)),))

    def assemble(self, prompt: Prompt, iteration: int, replies: Sequence[str]) -> Piece:
        """Make a piece from the writer's replies, one for each turn of the script."""
        return Piece(prompt, iteration, replies[-1])

    def from_text(self, prompt: Prompt, iteration: int, text: str) -> Piece:
        """Make a piece from a text that was written elsewhere."""
        return Piece(prompt, iteration, text)

    def passages(self, piece: Piece) -> Sequence[str]:
        """Split a piece into the texts whose mean length is the board's `length`."""
        return (piece.text,)

    def sources(self, piece: Piece) -> Sequence[str]:
        """List the texts that the writer was shown, and should not hand back."""
        return (piece.prompt.seeded(piece.iteration),)

    def is_reference(self, folder: str) -> bool:
        """Say whether a folder model holds the texts that models are measured against, so is none to pick."""
        return False

    @property
    def floors_unanswered(self) -> bool:
        """Whether an empty or refused draft gets the lowest score, rather than none. EQ-Bench gives none."""
        default = "skip" if getattr(self.options, "eqbench_data", None) else "floor"
        return (self.options.unanswered or default) != "skip"

    def shown_to_raters(self, piece: Piece) -> str:
        """Give what a person needs, besides the piece, to rate it as the judges do."""
        return piece.prompt.seeded(piece.iteration)

    @property
    def background(self) -> Mapping[str, str]:
        """By title, the texts that a person needs at hand for every piece, such as a guide."""
        return {}

    def private_texts(self, prompt: Prompt) -> list[str]:
        """List the user's texts that this prompt's writers or judges see, and the report must not show."""
        return []

    def public_prompt(self, prompt: Prompt) -> Prompt:
        """Give a prompt with `WITHHELD` in place of any private text."""
        return prompt

    def failed_checks(self, piece: Piece) -> list[str]:
        """Name the checks in code that a piece fails."""
        return []

    @property
    def figures(self) -> Mapping[str, Figure]:
        return {**COMMON_FIGURES, **self.own_figures}

    @property
    def headings(self) -> Mapping[str, str]:
        """Key to heading, for those of the suite's own columns that a terminal has room for."""
        return {key: figure.name for key, figure in self.own_figures.items() if figure.on_board}

    @property
    def score_rules(self) -> list[str]:
        """Sentences that say how one judge's score for a piece is made."""
        return []

    def working(self, piece: Piece, judgments: Mapping[str, Judgment], found: Assessment) -> list[WorkedStep]:
        """Lay out how `assess` came to what it found. The last step is the score."""
        return [WorkedStep("The score", found.score)]

    def columns(self, pieces: Sequence[JudgedPiece]) -> dict[str, Any]:
        """Work out the suite's own board columns for one model, as JSON values. `pieces` is never empty."""
        return {}

    def ranked_columns(self, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Work out, for each row of the board, the columns that depend on the other rows."""
        return [{} for _ in rows]

    @property
    def scoring(self) -> Any:
        """JSON values, besides the options, that change scores with no new call (weights, say)."""
        return None

    @cached_property
    def slop_lists(self) -> SlopLists:
        return bundled_slop_lists()

    @property
    def notes(self) -> list[str]:
        """Sentences that every board of this suite carries."""
        return []

    def row_notes(self, rows: Sequence[Mapping[str, Any]]) -> list[str]:
        """Write the sentences that these rows of the board call for."""
        return []

    @property
    def language_note(self) -> str | None:
        """What a board says of this suite's scores for drafts that are not in English."""
        return None


class JudgedSuite(Suite[OptionsT]):
    """A suite whose pieces are put before a panel of judges."""

    judge_sampling: ClassVar[Sampling] = Sampling(temperature=0.0, max_tokens=8000)
    judge_tokens: ClassVar[int] = 800  # a typical reply, for a dry run's estimate
    criteria_range: ClassVar[tuple[float, float] | None] = None  # None: the criteria share no scale
    takes_typed_judges: ClassVar[bool] = False
    has_private_rubric: ClassVar[bool] = False  # whether the user's private texts are written into it

    @property
    @abstractmethod
    def rubric(self) -> Mapping[str, str]:
        """By title, all that judges are shown besides the prompt and the piece. A change re-judges."""

    @abstractmethod
    def questions(self, piece: Piece, typed: bool) -> list[Question]:
        """Make the calls that one judge gets. `typed` is true for a judge that answers through logprobs."""

    @abstractmethod
    def read(self, piece: Piece, question: Question, answer: Answer) -> Judgment:
        """Read a judge's reply, or raise `Unreadable`."""

    def combine(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Work out the panel's score for each draft, from a full (drafts, judges) matrix."""
        return scores.mean(axis=1)

    @property
    def criteria(self) -> Mapping[str, str]:
        """The keys of `Assessment.criteria`, each with a line that tells a person how to rate it."""
        return {}

    @property
    def flaws(self) -> frozenset[str]:
        """The criteria that name a fault. In `Assessment.criteria`, high means that it is absent."""
        return frozenset()

    @property
    def own_panel(self) -> tuple[ProviderConfig, list[str]] | None:
        """An endpoint and judge ids that the suite's table names in place of [[judges]]."""
        return None

    @property
    def takes_imports(self) -> bool:
        """Whether imported judgments and verdicts answer this suite's questions."""
        return False


class Paired(ABC):
    """A part for a judged suite whose drafts are also compared two at a time."""

    @property
    @abstractmethod
    def pairing(self) -> Pairing | None:
        """How two drafts are put before a judge. None: matchups follow from the scores after all."""


class Rewritable(ABC):
    """A part for a judged suite that `write` and recipe models can use."""

    @property
    @abstractmethod
    def recipe(self) -> Recipe:
        """How drafts are merged and rewritten."""


class Environment(ABC):
    """A part for a suite that `env` can run."""

    @abstractmethod
    def draft_metrics(
        self, piece: Piece, assessments: Mapping[str, Assessment | None], replies: Mapping[str, str | None]
    ) -> dict[str, Any]:
        """Work out a draft's figures, under the original tool's names, from each judge's view and reply."""
