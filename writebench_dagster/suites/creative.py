"""Short pieces, scored on a rubric and compared in pairs, after EQ-Bench Creative Writing v3."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from writebench_dagster.judging.formula import Formula
from writebench_dagster.judging.pairwise import PROTOCOLS, Pairing, PairRubric
from writebench_dagster.judging.rubric import letters
from writebench_dagster.judging.template import fill
from writebench_dagster.readers.files import read_text
from writebench_dagster.readers.prompts import read_prompts
from writebench_dagster.readers.word_lists import bundled_slop_lists, eqbench_slop_lists
from writebench_dagster.records import JudgedPiece, Piece, Prompt, Question, Sampling
from writebench_dagster.suites.figures import SCORE_SCALE, Figure
from writebench_dagster.suites.own_rubric import (
    PAIR_FIELDS,
    SCORE_FIELDS,
    bind_in_file,
    pair_rubric,
    read_own_criteria,
    verdict_keys,
    with_criteria,
)
from writebench_dagster.suites.placeholders import column_fields, columns_of
from writebench_dagster.suites.rubric_files import (
    Criteria,
    data_folder,
    mean_by_name,
    parse_criteria,
    read_criteria,
    read_template,
)
from writebench_dagster.suites.rubric_suite import RubricOptions, RubricSuite
from writebench_dagster.suites.rules import first_version, rules_of
from writebench_dagster.text.slop import SlopLists

OWN_PAIRS = "own_pairwise_template.txt"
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


class CreativeOptions(RubricOptions):
    iterations: int = Field(3, ge=1, le=100)  # unless the data's rules say otherwise
    data_version: Literal[1] | None = None
    protocol: Literal["adaptive", "eqbench"] = "adaptive"
    pairwise_calls: int = Field(96, ge=0)
    eqbench_data: str | None = None
    criteria_file: str | None = None
    negative_criteria_file: str | None = None

    @model_validator(mode="after")
    def _one_source_of_criteria(self) -> Self:
        if self.rubric and (self.criteria_file or self.negative_criteria_file):
            raise ValueError("rubric replaces criteria_file and negative_criteria_file; remove those two")
        return self


class Creative(RubricSuite[CreativeOptions]):
    about = "Short pieces on hard prompts, scored on a rubric and compared in pairs."
    Options = CreativeOptions
    writer_sampling = Sampling(temperature=0.7, min_p=0.1)
    own_figures: ClassVar[Mapping[str, Figure]] = {
        "score_pooled": Figure(
            "Pooled score",
            "The plain mean of the pieces that were judged, as EQ-Bench reports it. With nothing missing, "
            "empty or refused, it equals the score.",
            SCORE_SCALE,
        )
    }

    def __init__(self, options: CreativeOptions, files: Mapping[str, str], root: Path) -> None:
        is_first = options.eqbench_data or options.data_version
        super().__init__(options, first_version(files) if is_first else files, root)
        self._eqbench = (
            data_folder(root, options.eqbench_data, EQBENCH_CRITERIA, "creative-writing-bench")
            if options.eqbench_data
            else None
        )
        # Data that was pinned without that template goes on asking what it asked.
        self._follows_own_rubric, self._newest_rules = OWN_PAIRS in files, rules_of(files)
        self._criteria = self._read_criteria()
        # Our weights and ceilings are for our own criteria.
        is_ours = not (options.rubric or options.criteria_file or options.negative_criteria_file)
        self._formula = (is_ours and self.rules.formula) or Formula(self._criteria.weights)
        self._template = self._read_rubric_template()
        self._pairing = self._read_pairing() if options.pairwise_calls else None

    def default_prompts(self) -> list[Prompt]:
        if self._eqbench:
            return read_prompts(self._eqbench / EQBENCH_PROMPTS)
        # Where our prompts have a genre, their own category is a finer kind than a board has use for.
        return [replace(p, category=p.details.get("genre", p.category)) for p in super().default_prompts()]

    @property
    def rubric(self) -> Mapping[str, str]:
        return {"Rubric": fill(self._template, self._criteria.fields)} | self.rules.wording()

    @property
    def scoring(self) -> list[object]:
        weights = [(name, weight) for name, weight in self._criteria.weights.items() if weight != 1]
        return [*sorted(self.flaws), *self.rules.scoring().values(), *weights]

    def questions(self, piece: Piece, typed: bool) -> list[Question]:
        task = piece.prompt.text if self._eqbench else piece.prompt.seeded(piece.iteration)
        return [self._question(piece, task, self._columns_in(self._template, piece.prompt))]

    def columns(self, pieces: Sequence[JudgedPiece]) -> dict[str, Any]:
        # EQ-Bench's own aggregate: unlike `score`, it makes no allowance for missing pieces.
        by_judge = mean_by_name({judge: a.score for judge, a in p.assessments.items()} for p in pieces)
        return {"score_pooled": fmean(by_judge.values()) if by_judge else None}

    @property
    def pairing(self) -> Pairing | None:
        return self._pairing

    @cached_property
    def slop_lists(self) -> SlopLists:
        return eqbench_slop_lists(self._eqbench) if self._eqbench else bundled_slop_lists()

    @property
    def takes_imports(self) -> bool:
        return self.options.rubric is None

    @property
    def notes(self) -> list[str]:
        notes = [self._comparability()]
        notes += [self._criteria.summary] if self.options.rubric and self._follows_own_rubric else []
        is_unused = self.options.rubric or (self.options.pairwise_calls and not self._pairing)
        if is_unused and not self._follows_own_rubric:
            notes.append(
                "With this workspace's version of the data, your own criteria have no weights or "
                "placeholders, and are not used in pairs. `run --upgrade-data --dry-run` prices the change."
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
        return self._own_file(key) or self._eqbench_file(key)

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
            return read_own_criteria(own, self._columns) if self._follows_own_rubric else read_criteria(own)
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
            return self._with_own_parts(self.files["rubric_template.txt"].strip())
        template = read_template(path, "test_model_response")
        return self._with_own_parts(template, self._own_file("judge_prompt_file"), SCORE_FIELDS)

    def _read_pairing(self) -> Pairing | None:
        options, own, rules = self.options, self._own_file("pairwise_prompt_file"), self.rules
        if options.rubric and self._follows_own_rubric and not own:
            template, is_own = self.files[OWN_PAIRS].strip(), True
        elif path := self._file("pairwise_prompt_file"):
            template = read_template(path, "model_a_analysis", "model_b_analysis")
            is_own = bool(own) and self._asks_own_criteria(template)
        else:
            template, is_own = self.files["pairwise_template.txt"].strip(), False
        rubric = (not own and rules.pairs) or EQBENCH_PAIR_RUBRIC
        if is_own:
            if not (self._follows_own_rubric and (rules := self._newest_rules).pairs):
                return None
            rubric = pair_rubric(template, own, self._criteria, rules.pairs)
        template, eqbench = self._with_own_parts(template, own, PAIR_FIELDS), self._eqbench is not None
        # The ids mean nothing among a user's own prompts, except to match the original tool.
        skips = eqbench and (options.prompts is None or options.protocol == "eqbench")
        unpaired = EQBENCH_UNPAIRED if skips else frozenset()
        schedule = PROTOCOLS[options.protocol], options.pairwise_calls, unpaired
        return Pairing(
            template, rubric, *schedule, eqbench, rules.length, partial(self._columns_in, template)
        )

    def _asks_own_criteria(self, template: str) -> bool:
        """Say whether a user's pairwise template is about anything but EQ-Bench's nine criteria."""
        nine, keys = EQBENCH_PAIR_RUBRIC.weights, verdict_keys(template)
        has_nine = 3 * sum(letters(name) in letters(template) for name in nine) >= 2 * len(nine)
        if not self._follows_own_rubric or self._eqbench:
            return bool(keys) and not has_nine
        return not has_nine or not set(map(letters, keys)) <= set(map(letters, nine))

    def _with_own_parts(self, template: str, own: Path | None = None, fields: Collection[str] = ()) -> str:
        """Bind the placeholders of a user's own template, and write their rubric into it."""
        if not (self._follows_own_rubric and (own or self.options.rubric)):
            return template
        template = bind_in_file(template, own, self._columns, fields) if own else template
        return with_criteria(template, self._criteria, self.files, self._columns)

    def _columns_in(self, template: str, prompt: Prompt) -> dict[str, str]:
        return column_fields(template, columns_of(prompt)) if self._follows_own_rubric else {}
