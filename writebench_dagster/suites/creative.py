"""Short pieces, scored on a rubric and compared in pairs, after EQ-Bench Creative Writing v3."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from writebench_dagster.config.schema import SuiteOptions
from writebench_dagster.errors import InputError
from writebench_dagster.judging.formula import Formula
from writebench_dagster.judging.length import words_asked
from writebench_dagster.judging.pairwise import PROTOCOLS, Pairing, PairRubric
from writebench_dagster.judging.template import fill, request
from writebench_dagster.readers.files import read_text
from writebench_dagster.readers.prompts import read_prompts
from writebench_dagster.readers.word_lists import bundled_slop_lists, eqbench_slop_lists
from writebench_dagster.records import (
    Answer,
    Assessment,
    JudgedPiece,
    Judgment,
    Piece,
    Prompt,
    Question,
    Sampling,
)
from writebench_dagster.suites.base import JudgedSuite, Paired
from writebench_dagster.suites.rubric_files import (
    Criteria,
    data_folder,
    mean_by_name,
    parse_criteria,
    read_criteria,
    read_template,
)
from writebench_dagster.suites.rules import first_version
from writebench_dagster.text.slop import SlopLists

PART = "rubric"
EQBENCH_PROMPTS = "creative_writing_prompts_v3.json"
EQBENCH_CRITERIA = "creative_writing_criteria.txt"
EQBENCH_UNPAIRED = frozenset({"5", "16", "20", "21", "26", "28", "30"})
# Also the rubric of every workspace of the first format, so it never changes.
EQBENCH_PAIR_RUBRIC = PairRubric(
    {
        "character_authenticity_insight": 1,
        "interesting_original": 1,
        "writing_quality": 1,
        "instruction_following": 1,
        "world_and_atmosphere": 1,
        "avoids_cliches": 1,
        "coherence": 2,
        "avoids_verbosity": 2,
        "avoids_poetic_overload": 2,
    },
    cut_at=4000,
    is_fingerprinted=False,
)


class CreativeOptions(SuiteOptions):
    iterations: int = Field(3, ge=1, le=100)  # unless the data's rules say otherwise
    categories: list[str] | None = Field(None, min_length=1)
    data_version: Literal[1] | None = None
    protocol: Literal["adaptive", "eqbench"] = "adaptive"
    pairwise_calls: int = Field(96, ge=0)  # 0: no pairwise judge, so matchups come from rubric scores
    eqbench_data: str | None = None
    rubric: str | None = None
    criteria_file: str | None = None
    negative_criteria_file: str | None = None
    judge_prompt_file: str | None = None
    pairwise_prompt_file: str | None = None

    @model_validator(mode="after")
    def _one_source_of_criteria(self) -> Self:
        if self.rubric and (self.criteria_file or self.negative_criteria_file):
            raise ValueError("rubric replaces criteria_file and negative_criteria_file; remove those two")
        return self


class Creative(JudgedSuite[CreativeOptions], Paired):
    about = "Short pieces on hard prompts, scored on a rubric and compared in pairs."
    Options = CreativeOptions
    writer_sampling = Sampling(temperature=0.7, min_p=0.1)
    criteria_range = (0.0, 20.0)

    def __init__(self, options: CreativeOptions, files: Mapping[str, str], root: Path) -> None:
        is_first = options.eqbench_data or options.data_version
        super().__init__(options, first_version(files) if is_first else files, root)
        self._eqbench = (
            data_folder(root, options.eqbench_data, EQBENCH_CRITERIA, "creative-writing-bench")
            if options.eqbench_data
            else None
        )
        # Read now, so that a bad file stops a run before anything is paid for.
        self._criteria = self._read_criteria()
        # Our weights and ceilings are for our own criteria.
        is_ours = not (options.rubric or options.criteria_file or options.negative_criteria_file)
        self._formula = (is_ours and self.rules.formula) or Formula()
        self._template = self._read_rubric_template()
        self._pairwise_template = self._read_pairwise_template() if options.pairwise_calls else None

    def default_prompts(self) -> list[Prompt]:
        if self._eqbench:
            return read_prompts(self._eqbench / EQBENCH_PROMPTS)
        # Where our prompts have a genre, their own category is a finer kind than a board has use for.
        return [replace(p, category=p.details.get("genre", p.category)) for p in super().default_prompts()]

    def choose(self, prompts: list[Prompt]) -> list[Prompt]:
        if self.options.categories is None:
            return prompts
        known = {prompt.category.casefold(): prompt.category for prompt in prompts if prompt.category}
        wanted = {name.strip().casefold(): name for name in self.options.categories}
        if unknown := [name for key, name in wanted.items() if key not in known]:
            choices = ", ".join(map(repr, sorted(known.values())))
            advice = f"Choose from {choices}." if known else "Give your prompts a `category` field."
            raise InputError(f"categories: no prompt is in the category {unknown[0]!r}. {advice}")
        return [prompt for prompt in prompts if prompt.category.casefold() in wanted]

    @property
    def rubric(self) -> Mapping[str, str]:
        return {"Rubric": fill(self._template, self._criteria.fields)} | self.rules.wording()

    @property
    def scoring(self) -> list[object]:
        return [*sorted(self._criteria.rubric.flaws), *self.rules.scoring().values()]

    @property
    def criteria(self) -> Mapping[str, str]:
        return self._criteria.for_people

    @property
    def flaws(self) -> frozenset[str]:
        return self._criteria.rubric.flaws

    def questions(self, piece: Piece, typed: bool) -> list[Question]:
        task = piece.prompt.text if self._eqbench else piece.prompt.seeded(piece.iteration)
        varying = {"writing_prompt": task, "test_model_response": piece.text}
        if self.rules.length:
            varying |= self.rules.length.fields(words_asked(piece.prompt), words_written=piece.text)
        return [Question(PART, (request(self._template, self._criteria.fields, varying),))]

    def read(self, piece: Piece, question: Question, answer: Answer) -> Judgment:
        return Judgment(self._criteria.rubric.read(answer, piece.text))

    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        rubric = self._criteria.rubric
        scores = rubric.recognized(judgments[PART].scores) if PART in judgments else {}
        if not rubric.enough(scores):
            return None
        upright = rubric.upright(scores)
        score = self._formula.score(upright, rubric.top, rubric.flaws)
        return None if score is None else Assessment(score, upright, flags=judgments[PART].flags)

    def columns(self, pieces: Sequence[JudgedPiece]) -> dict[str, Any]:
        # EQ-Bench's own aggregate: unlike `score`, it makes no allowance for missing pieces.
        by_judge = mean_by_name({judge: a.score for judge, a in p.assessments.items()} for p in pieces)
        return {"score_pooled": fmean(by_judge.values()) if by_judge else None}

    @property
    def pairing(self) -> Pairing | None:
        if self._pairwise_template is None:
            return None
        options, eqbench = self.options, self._eqbench is not None
        # The ids mean nothing among a user's own prompts, except to match the original tool.
        skips = eqbench and (options.prompts is None or options.protocol == "eqbench")
        unpaired = EQBENCH_UNPAIRED if skips else frozenset()
        protocol, calls = PROTOCOLS[options.protocol], options.pairwise_calls
        # A user's template is in EQ-Bench's format, and so asks for its criteria.
        rubric = (not options.pairwise_prompt_file and self.rules.pairs) or EQBENCH_PAIR_RUBRIC
        return Pairing(self._pairwise_template, rubric, protocol, calls, unpaired, eqbench, self.rules.length)

    @cached_property
    def slop_lists(self) -> SlopLists:
        return eqbench_slop_lists(self._eqbench) if self._eqbench else bundled_slop_lists()

    @property
    def takes_imports(self) -> bool:
        return self.options.rubric is None

    @property
    def notes(self) -> list[str]:
        notes = [self._comparability()]
        if self.options.rubric and self.options.pairwise_calls:
            notes.append(
                "Your rubric decides score, but not Elo, which has its own criteria. "
                "Set pairwise_calls = 0 to rank by your rubric."
            )
        return notes

    def _comparability(self) -> str:
        options = self.options
        if not self._eqbench:
            return "Not comparable with EQ-Bench's published figures: the prompts and judge templates differ."
        paths = ("prompts", "rubric", "criteria_file", "negative_criteria_file", "judge_prompt_file")
        changed = [key for key in (*paths, "pairwise_prompt_file") if self._replaces_eqbench_file(key)]
        changed += [key for key in ("categories", "limit") if getattr(options, key) is not None]
        if changed:
            return f"Not comparable with EQ-Bench's published figures: this suite sets {', '.join(changed)}."
        return "EQ-Bench's data: scores are comparable with its published ones only under the same judge."

    def _replaces_eqbench_file(self, key: str) -> bool:
        own = getattr(self.options, key)
        return own is not None and self._file(key) != self._eqbench_file(key)

    def _file(self, key: str) -> Path | None:
        """The file that an option names, or else EQ-Bench's. None: ours is used."""
        own = getattr(self.options, key)
        return (self.root / Path(own).expanduser()).resolve() if own else self._eqbench_file(key)

    def _eqbench_file(self, key: str) -> Path | None:
        name = {
            "prompts": EQBENCH_PROMPTS,
            "criteria_file": EQBENCH_CRITERIA,
            "negative_criteria_file": "negative_criteria.txt",
            "judge_prompt_file": "creative_writing_judging_prompt.txt",
            "pairwise_prompt_file": "pairwise_prompt.txt",
        }.get(key)
        return (self._eqbench / name).resolve() if self._eqbench and name else None

    def _read_criteria(self) -> Criteria:
        if own := self._file("rubric"):
            return read_criteria(own)
        ours = parse_criteria(self.files["rubric.txt"], "data/creative/rubric.txt")
        listed, flaws = self._file("criteria_file"), self._file("negative_criteria_file")
        criteria = read_criteria(listed) if listed else ours
        if flaws and (self.options.negative_criteria_file or not self.options.criteria_file):
            return criteria.with_flaws(read_text(flaws), str(flaws), str(listed or "the built-in rubric"))
        # A shortened criteria file need not hold all of the usual flaws.
        usual = read_criteria(flaws).rubric.criteria if flaws else ours.rubric.flaws
        return criteria.marking({*usual, *criteria.rubric.flaws})

    def _read_rubric_template(self) -> str:
        # EQ-Bench's template has no place for the guidance in a user's rubric.
        ours = self.options.rubric and not self.options.judge_prompt_file
        if ours or not (path := self._file("judge_prompt_file")):
            return self.files["rubric_template.txt"].strip()
        return read_template(path, "test_model_response")

    def _read_pairwise_template(self) -> str:
        if path := self._file("pairwise_prompt_file"):
            return read_template(path, "model_a_analysis", "model_b_analysis")
        return self.files["pairwise_template.txt"].strip()
