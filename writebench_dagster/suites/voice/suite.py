"""Which model writes like you: drafts in one author's voice, judged against their past pieces."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import Field

from writebench_dagster.config.schema import SuiteOptions
from writebench_dagster.errors import InputError
from writebench_dagster.records import (
    Answer,
    Assessment,
    JudgedPiece,
    Judgment,
    Piece,
    Prompt,
    Question,
    Script,
)
from writebench_dagster.suites.base import JudgedSuite, Rewritable
from writebench_dagster.suites.broken import FLOOR
from writebench_dagster.suites.personal import Personal, RatedDraft, RatedPair
from writebench_dagster.suites.voice import columns, figures, for_people, scored
from writebench_dagster.suites.voice.briefing import Briefing, typed_scale
from writebench_dagster.suites.voice.folder import SCORED, VoiceFolder, example_voice, read_voice, same_piece
from writebench_dagster.suites.voice.levels import enough, read_levels
from writebench_dagster.suites.voice.recipe import VoiceRecipe
from writebench_dagster.suites.voice.rubric import LENGTH, SLOP
from writebench_dagster.suites.voice.scoring import counted_slop_score, length_score, writing_score
from writebench_dagster.suites.voice.tasks import Task, parse_task
from writebench_dagster.suites.voice.templates import is_earlier_data, template
from writebench_dagster.suites.voice.typed import read_typed
from writebench_dagster.suites.working import WorkedStep
from writebench_dagster.text.copying import is_copied

METRIC_MISSING = "metric missing"


class VoiceOptions(SuiteOptions):
    iterations: int = Field(5, ge=1, le=100)
    folder: str | None = Field(None, min_length=1)  # None: the example voice
    example_tokens: int = Field(8000, ge=0)


class Voice(JudgedSuite[VoiceOptions], Rewritable, Personal):
    about = "Pieces in one author's voice, judged against their guides and past work, after ToneBench."
    Options = VoiceOptions
    criteria_range = (0.0, 100.0)
    takes_typed_judges = True
    has_private_rubric = True
    turn_tokens = 1000
    judge_tokens = 950
    has_anchors = False
    own_figures = figures.FIGURES

    @cached_property
    def voice(self) -> VoiceFolder:
        folder = self.options.folder
        return read_voice(self.root / folder, self.files) if folder else example_voice(self.files)

    @cached_property
    def briefing(self) -> Briefing:
        return Briefing(self.files, self.voice, self.options.example_tokens)

    @cached_property
    def judged(self) -> list[str]:
        return [metric.name for metric in self.voice.metrics]

    def is_reference(self, folder: str) -> bool:
        own = self.root / (self.options.folder or "") / "references"
        return (self.root / Path(folder).expanduser()).resolve() == own.resolve()

    def default_prompts(self) -> list[Prompt]:
        if not self.voice.tasks:
            raise InputError(
                f"{self.options.folder}/tasks has no task. Add a file for each, with a line such as "
                "`Length: 600 words`, then `## Brief` and `## Research`."
            )
        return [self.prompt_for(task) for task in self.voice.tasks]

    def adopt(self, prompts: list[Prompt]) -> list[Prompt]:
        return [replace(self.prompt_for(_as_task(own)), category=own.category) for own in prompts]

    def prompt_for(self, task: Task) -> Prompt:
        """A task that gives no length takes that of its reference piece, or of the usual past piece."""
        reference = self.voice.references.get(task.id)
        models = [reference] if reference else self.voice.examples.values()
        words = task.words or max(1, round(median(map(self.rules.word_count, models))))
        brief = "\n\n".join(filter(None, (task.title, task.brief)))
        details = {"brief": brief, "research": task.research, "words": words}
        return Prompt(task.id, replace(task, words=words).markdown(), title=task.title, details=details)

    def script(self, prompt: Prompt, iteration: int) -> Script:
        return Script((self.briefing.message("writer", prompt),))

    def sources(self, piece: Piece) -> Sequence[str]:
        return (*super().sources(piece), self.briefing.shared["examples"])

    @property
    def rubric(self) -> Mapping[str, str]:
        shared = self.briefing.shared
        return {
            "Judge's instructions": template(self.files, "judge"),
            "Metrics": shared["metrics"],
            "Typed judge's instructions": template(self.files, "typed-judge"),
            "Typed levels": "\n\n".join(f"{m.title}\n{typed_scale(m)['levels']}" for m in self.voice.metrics),
            "Voice guide": shared["voice_guide"],
            "Storytelling guide": shared["storytelling_guide"],
            "Past pieces": shared["examples"],
            **({"Scored examples": shared["scored"].strip()} if shared["scored"] else {}),
        }

    @property
    def background(self) -> Mapping[str, str]:
        return for_people.background(self.voice)

    def private_texts(self, prompt: Prompt) -> list[str]:
        return [*self.rubric.values(), *self.voice.references.values(), prompt.details["research"]]

    def public_prompt(self, prompt: Prompt) -> Prompt:
        return for_people.without_research(prompt)

    @property
    def scoring(self) -> Any:
        return dict(self.voice.weights) | self.rules.scoring()

    @property
    def criteria(self) -> Mapping[str, str]:
        judged = {metric.name: for_people.rating_line(metric.question) for metric in self.voice.metrics}
        return judged | {LENGTH: "How close is it to the length that the task asks for?"}

    def questions(self, piece: Piece, typed: bool) -> list[Question]:
        words = self.rules.word_count(piece.text)
        ask = partial(self.briefing.message, draft=piece.text, words_written=str(words))
        if not typed:
            return [Question("rubric", (ask("judge", piece.prompt),))]
        return [
            Question(m.name, (ask("typed-judge", piece.prompt, **typed_scale(m)),), True)
            for m in self.voice.metrics
        ]

    def read(self, piece: Piece, question: Question, answer: Answer) -> Judgment:
        if question.logprobs:
            return read_typed(answer, question.part)
        return read_levels(answer, self.judged, piece.text)

    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        judged = {name: score for part in judgments.values() for name, score in part.scores.items()}
        judged = {name: judged[name] for name in self.judged if name in judged}
        if not enough(judged, self.judged):
            return None
        # A recipe's editor is shown these marks, so they follow the pinned rules.
        words = self.rules.word_count(piece.text)
        metrics = judged | {LENGTH: length_score(words, piece.prompt.details["words"])}
        values: dict[str, float] = {"word_count": words}
        counted = counted_slop_score(piece.text, self.slop_lists) if self.recipe.seeks_slop(piece) else None
        if counted is not None and SLOP in judged:
            metrics[SLOP] = (counted + judged[SLOP]) / 2
            values |= {"slop_counted": counted, "slop_judged": judged[SLOP]}
        flags = {flag for part in judgments.values() for flag in part.flags}
        if len(judged) < len(self.judged):
            flags.add(METRIC_MISSING)
        weights = self.voice.weights
        if (score := writing_score(metrics, weights)) is None:
            return None
        if self.rules.formula:  # a metric that is switched off sets no ceiling
            score = self.rules.formula.limited(
                score, {name: x for name, x in metrics.items() if weights[name]}
            )
        if is_copied(piece.text, [self.briefing.shared["examples"]]):
            score = FLOOR  # it sounds just like the author, so a judge may well like it
        return Assessment(score, metrics, values, tuple(sorted(flags)))

    @property
    def score_rules(self) -> list[str]:
        return figures.score_rules(self.rules.formula, self.voice.weights)

    def working(self, piece: Piece, judgments: Mapping[str, Judgment], found: Assessment) -> list[WorkedStep]:
        return figures.working(found, self.voice.weights)

    def columns(self, pieces: Sequence[JudgedPiece]) -> dict[str, Any]:
        return columns.consistency(pieces)

    def ranked_columns(self, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        return columns.best_and_worst(rows)

    @cached_property
    def recipe(self) -> VoiceRecipe:
        return VoiceRecipe(self.briefing, self.slop_lists, self.prompt_for, self.rules)

    def is_scored_example(self, piece: Piece) -> bool:
        return scored.holds(self.voice.scored.values(), piece)

    def may_be_shown(self, piece: Piece) -> bool:
        """A judge that knew a reference piece would know the author's row."""
        return not any(same_piece(piece.text, text) for text in self.voice.references.values())

    def scored_examples(self, drafts: Sequence[RatedDraft], pairs: Sequence[RatedPair]) -> dict[Path, str]:
        if not self.options.folder:
            raise InputError(
                "The example voice has no folder. Copy it with `writebench init --voice --example`."
            )
        if is_earlier_data(self.files):
            raise InputError(
                "This workspace's judges have the earlier instructions, with no place for scored examples. "
                "Run `writebench run --upgrade-data` first; your ratings stay."
            )
        made = scored.new_examples(self.files, self.voice.scored, drafts, pairs)
        return {self.root / self.options.folder / SCORED / f"{name}.md": text for name, text in made.items()}

    @property
    def language_note(self) -> str:
        if self.rules.knows_languages:
            return "On these drafts, the mark for Slop is the judges' alone."
        return "The marks for Slop and Length treat these drafts as English until `run --upgrade-data`."

    @property
    def notes(self) -> list[str]:
        if self.options.folder:
            return []
        return [
            "This is the example voice, which a model wrote. To use your own, run `writebench init --voice`."
        ]


def _as_task(own: Prompt) -> Task:
    """A prompt from the user's file, whose `words` and `research` fields are read if it has them."""
    length = own.details.get("words", own.details.get("length"))
    stated = None if length is None else str(length).removesuffix(".0")
    task = parse_task(own.id, own.seeded(1), f"The prompt {own.id!r}", stated)
    return replace(task, title=task.title or own.title).with_research(str(own.details.get("research") or ""))
