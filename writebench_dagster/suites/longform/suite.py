"""The longform suite: its conversation, its questions, its score and its columns."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import Field

from writebench_dagster.config.schema import SuiteOptions
from writebench_dagster.judging.rubric import letters
from writebench_dagster.judging.template import fill, request
from writebench_dagster.readers.prompts import read_prompts
from writebench_dagster.readers.word_lists import bundled_slop_lists, eqbench_slop_lists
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
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.suites.broken import FLOOR, says_nothing
from writebench_dagster.suites.longform import figures, formulas, materials, penalty
from writebench_dagster.suites.longform.chapters import (
    CHAPTERS,
    MOST_CHAPTERS,
    split_at_headings,
    split_by_length,
)
from writebench_dagster.suites.rubric_files import data_folder, mean_by_name
from writebench_dagster.suites.rules import first_version
from writebench_dagster.suites.working import WorkedStep
from writebench_dagster.text.slop import SlopLists

FINAL = "final"
PLANNING_TURNS = len(materials.PLANNING)
PARTLY_JUDGED = "partly judged"
SHORT_PARAGRAPHS = "short paragraphs"
UNWRITTEN = "empty or refused chapters"
SPLIT_BY_LENGTH = "no chapter headings"
_NEED_A_PLAN = {letters("Characters Consistent with Profile"), letters("Followed Chapter Plan")}


class LongformOptions(SuiteOptions):
    eqbench_data: str | None = None
    data_version: Literal[1] | None = None
    chapters: int = Field(CHAPTERS, ge=1, le=MOST_CHAPTERS)


class Longform(JudgedSuite[LongformOptions]):
    about = "An eight-chapter story, planned and written in one conversation, judged by chapter and whole."
    Options = LongformOptions
    writer_sampling = Sampling(temperature=0.7, min_p=0.1)
    criteria_range = (0.0, float(formulas.TOP))
    own_figures = figures.FIGURES

    def __init__(self, options: LongformOptions, files: Mapping[str, str], root: Path) -> None:
        is_first = options.eqbench_data or options.data_version
        super().__init__(options, first_version(files) if is_first else files, root)
        self._eqbench = (
            data_folder(root, options.eqbench_data, materials.EQBENCH_FIRST_TURN, "longform-writing-bench")
            if options.eqbench_data
            else None
        )
        # Read now, so that a bad file stops a run before anything is paid for.
        self._materials = (
            materials.eqbench_materials(self._eqbench, options.chapters)
            if self._eqbench
            else materials.bundled_materials(self.files, self.rules.formula, options.chapters)
        )

    def default_prompts(self) -> list[Prompt]:
        if self._eqbench:
            return read_prompts(self._eqbench / materials.EQBENCH_PROMPTS)
        return super().default_prompts()

    def script(self, prompt: Prompt, iteration: int) -> Script:
        fields = {"writing_prompt": prompt.seeded(iteration), "n_chapters": str(self.options.chapters)}
        turns = enumerate(self._materials.turns, 1 - PLANNING_TURNS)
        return Script(
            tuple(Message("user", fill(turn, fields | {"chapter_number": str(n)})) for n, turn in turns)
        )

    def assemble(self, prompt: Prompt, iteration: int, replies: Sequence[str]) -> Piece:
        return Piece(prompt, iteration, "\n\n".join(replies[PLANNING_TURNS:]), tuple(replies))

    def from_text(self, prompt: Prompt, iteration: int, text: str) -> Piece:
        most, any_language = self.options.chapters, self.rules.knows_languages
        headed = split_at_headings(text, most, any_language)
        parts = ("",) * PLANNING_TURNS + tuple(headed or split_by_length(text, most, any_language))
        return Piece(prompt, iteration, text, parts, () if headed else (SPLIT_BY_LENGTH,))

    def passages(self, piece: Piece) -> Sequence[str]:
        return piece.parts[PLANNING_TURNS:] or (piece.text,)

    @property
    def rubric(self) -> Mapping[str, str]:
        forms = {"Each chapter": self._materials.chapter.text, "The whole story": self._materials.final.text}
        return forms | self.rules.wording()

    @property
    def scoring(self) -> dict[str, Any]:
        forms = (self._materials.chapter, self._materials.final)
        return {
            "weights": dict(self._materials.formula.weights),
            "flaws": [sorted(form.criteria.rubric.flaws) for form in forms],
            "free_share": penalty.FREE_SHARE,
            **self.rules.scoring(),
        }

    @property
    def criteria(self) -> Mapping[str, str]:
        return self._materials.chapter.criteria.for_people | self._materials.final.criteria.for_people

    @property
    def flaws(self) -> frozenset[str]:
        return self._materials.chapter.criteria.rubric.flaws | self._materials.final.criteria.rubric.flaws

    def questions(self, piece: Piece, typed: bool) -> list[Question]:
        chapters = self.passages(piece)
        plan, profiles = _plan_and_profiles(piece)
        story = {
            "writing_prompt": piece.prompt.seeded(piece.iteration),
            "final_plan": plan,
            "character_profiles": profiles,
            "n_chapters": str(len(chapters)),
        }
        asked = {
            f"chapter {number}": {"chapter_number": str(number), "chapter_text": chapter}
            | self._lengths(piece, chapter, 1)
            for number, chapter in enumerate(chapters, 1)
            if not says_nothing(chapter)
        } | {FINAL: {"full_story": piece.text} | self._lengths(piece, piece.text, self.options.chapters)}
        return [
            Question(part, (request(form.template, form.criteria.fields, story | fields),))
            for part, fields in asked.items()
            for form in [self._form(part)]
        ]

    def read(self, piece: Piece, question: Question, answer: Answer) -> Judgment:
        # The plan and profiles are the writer's words too, and could hold forged scores.
        shown = "\n".join((*_plan_and_profiles(piece), piece.text))
        return Judgment(self._form(question.part).criteria.rubric.read(answer, shown))

    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        chapters = {f"chapter {number}": text for number, text in enumerate(self.passages(piece), 1)}
        upright = {
            part: self._upright(piece, part, judgments[part])
            for part in (*chapters, FINAL)
            if part in judgments
        }
        weighted = {
            part: formulas.weighted_score(
                found, self._materials.formula, self._form(part).criteria.rubric.flaws
            )
            for part, found in upright.items()
        }
        raw = {part: score for part, score in weighted.items() if score is not None}
        if not raw:
            return None
        unwritten = [part for part, text in chapters.items() if says_nothing(text)]
        raw |= dict.fromkeys(unwritten if self.floors_unanswered else (), FLOOR)
        factors = {part: penalty.penalty_factor(text) for part, text in chapters.items()}
        scores = {part: score * factors.get(part, 1.0) for part, score in raw.items()}
        values = {
            "score_unpenalized": fmean(raw.values()),
            **{_key(part): score for part, score in scores.items()},
            **{f"{_key(part)}_unpenalized": score for part, score in raw.items() if part != FINAL},
        }
        flags = {
            PARTLY_JUDGED: len(raw) <= len(chapters),
            SHORT_PARAGRAPHS: min(factors.values()) < 1,
            UNWRITTEN: bool(unwritten),
        }
        raised = tuple(flag for flag, applies in flags.items() if applies)
        return Assessment(fmean(scores.values()), mean_by_name(upright.values()), values, raised)

    @property
    def score_rules(self) -> list[str]:
        return figures.score_rules(self._materials.formula, self.criteria)

    def working(self, piece: Piece, judgments: Mapping[str, Judgment], found: Assessment) -> list[WorkedStep]:
        marks = self._upright(piece, "chapter 1", judgments["chapter 1"]) if "chapter 1" in judgments else {}
        return figures.working(marks, self._materials.formula, self.flaws, self.passages(piece), found)

    def columns(self, pieces: Sequence[JudgedPiece]) -> dict[str, Any]:
        # Judge by judge, so that a model gains nothing when a harsh judge missed some of its stories.
        judges = sorted({judge for piece in pieces for judge in piece.assessments})
        means = mean_by_name(
            mean_by_name(piece.assessments[judge].values for piece in pieces if judge in piece.assessments)
            for judge in judges
        )
        numbers = range(1, self.options.chapters + 1)
        chapters = [means.get(f"chapter_{number}") for number in numbers]
        return {
            "score_unpenalized": means.get("score_unpenalized"),
            "chapters": chapters,
            "chapters_unpenalized": [means.get(f"chapter_{number}_unpenalized") for number in numbers],
            "sparkline": formulas.sparkline(chapters),
            "degradation": formulas.degradation(chapters),
            "degradation_trend": formulas.degradation_trend(chapters),
            "partly_judged": sum(
                any(PARTLY_JUDGED in assessment.flags for assessment in piece.assessments.values())
                for piece in pieces
            ),
        }

    @cached_property
    def slop_lists(self) -> SlopLists:
        return eqbench_slop_lists(self._eqbench) if self._eqbench else bundled_slop_lists()

    @property
    def takes_imports(self) -> bool:
        return True

    @property
    def notes(self) -> list[str]:
        if not self._eqbench:
            return [
                "Not comparable with EQ-Bench's published figures: the prompts and judge templates differ."
            ]
        own = self.options.model_dump(include={"prompts", "limit", "chapters"}, exclude_defaults=True)
        if changed := [key for key in ("prompts", "limit", "chapters") if key in own]:
            return [
                f"Not comparable with EQ-Bench's published figures: this suite sets {', '.join(changed)}."
            ]
        return [
            "EQ-Bench's data: score_unpenalized is comparable with its scores from before v1.1, under the "
            "same judge. The curve of the short-paragraph penalty is our own."
        ]

    def _form(self, part: str) -> materials.Form:
        return self._materials.final if part == FINAL else self._materials.chapter

    def _lengths(self, piece: Piece, text: str, chapters: int) -> dict[str, str]:
        """Make the length fields for a text. A story written elsewhere never saw the turns that ask one."""
        if not (note := self.rules.length):
            return {}
        words = note.words * chapters if note.words and any(_plan_and_profiles(piece)) else None
        return note.fields(words, words_written=text)

    def _upright(self, piece: Piece, part: str, judgment: Judgment) -> dict[str, float]:
        rubric = self._form(part).criteria.rubric
        scores = rubric.recognized(judgment.scores)
        if not rubric.enough(scores):
            return {}
        planned = any(_plan_and_profiles(piece))
        return rubric.upright({n: v for n, v in scores.items() if planned or letters(n) not in _NEED_A_PLAN})


def _plan_and_profiles(piece: Piece) -> tuple[str, str]:
    """The last two planning replies. A story that was written elsewhere has neither."""
    if len(piece.parts) < PLANNING_TURNS:
        return "", ""
    return piece.parts[PLANNING_TURNS - 2], piece.parts[PLANNING_TURNS - 1]


def _key(part: str) -> str:
    return part.replace(" ", "_")
