"""A user's own task: prompts from any table, judged on their rubric and checked in code."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from writebench_dagster.config.validation import validate
from writebench_dagster.errors import InputError, OptionError
from writebench_dagster.judging.formula import Formula
from writebench_dagster.judging.pairwise import PROTOCOLS, Pairing
from writebench_dagster.judging.template import fill
from writebench_dagster.records import JudgedPiece, Piece, Prompt, Question, Script
from writebench_dagster.suites.base import WITHHELD
from writebench_dagster.suites.broken import unanswered_as
from writebench_dagster.suites.figures import COUNT, SHARE, Figure
from writebench_dagster.suites.own_rubric import (
    PAIR_FIELDS,
    SCORE_FIELDS,
    bind_in_file,
    pair_rubric,
    read_own_criteria,
    with_criteria,
)
from writebench_dagster.suites.placeholders import (
    TemplateError,
    as_text,
    column_fields,
    columns_of,
    named_columns,
)
from writebench_dagster.suites.rubric_files import parse_criteria, read_template
from writebench_dagster.suites.rubric_suite import RubricOptions, RubricSuite
from writebench_dagster.suites.task.checks import Checks
from writebench_dagster.suites.task.prompts import TaskTable, script_of
from writebench_dagster.text.overlap import RUN
from writebench_dagster.text.wording import listed
from writebench_dagster.text.words import units

_OWN_FIELDS = ("task", "context")  # of the judges' templates


class TaskOptions(RubricOptions):
    task: str | None = None
    template: str | None = None
    system: str | None = None
    context: list[str] | str = Field(default_factory=list)
    checks: dict[str, Any] = Field(default_factory=dict)


class OwnTask(RubricSuite[TaskOptions]):
    about = "A task of your own, scored on its rubric and compared in pairs."
    Options = TaskOptions
    turn_tokens = 500
    judge_tokens = 400
    has_anchors = False
    category_words = "category", "categories"
    own_figures: ClassVar[Mapping[str, Figure]] = {
        "checks_passed": Figure(
            "Checks", "The drafts that pass every check in code. It changes no score.", SHARE, on_board=True
        ),
        "answers": Figure("Answers", "Drafts that are neither empty nor a refusal.", COUNT),
        "answers_failing": Figure("Answers that fail", "Those that fail any check.", COUNT, "lower"),
        "checks_failed": Figure("Checks failed", "How often each check was failed.", COUNT, "lower"),
    }

    def __init__(self, options: TaskOptions, files: Mapping[str, str], root: Path) -> None:
        super().__init__(options, files, root)
        self.about, self._wording = options.task or self.about, json.loads(files["wording.json"])
        if not (path := self._own_file("prompts")):
            raise OptionError('prompts is missing. Name the file of your cases, as in prompts = "cases.csv".')
        context = [options.context] if isinstance(options.context, str) else options.context
        self._table = TaskTable.read(path, options.template, options.system, context, self._wording)
        self._prompts = self._table.prompts()
        self._checks = self._read_checks()
        self._criteria = (
            read_own_criteria(own, self._columns)
            if (own := self._own_file("rubric"))
            else parse_criteria(files["rubric.txt"], "data/task/rubric.txt", has_weights=True)
        )
        self._formula = Formula(self._criteria.weights)
        own, template = self._read_template("judge_prompt_file", "rubric_template.txt", "test_model_response")
        self._template = self._with_own_parts(template, own, SCORE_FIELDS)
        self._pairing = self._read_pairing() if options.pairwise_calls else None

    @cached_property
    def offered(self) -> list[Prompt]:
        return self.choose(self._prompts)

    @cached_property
    def prompt_columns(self) -> list[str]:
        return list(dict.fromkeys([*self._table.columns, "id"]))

    def script(self, prompt: Prompt, iteration: int) -> Script:
        return script_of(prompt, iteration)

    def sources(self, piece: Piece) -> Sequence[str]:
        """A proofreading rightly keeps its source's words, so only an echo of the request is a copy."""
        asked = piece.prompt.text
        return (asked,) if units(piece.text[:500])[:RUN] == units(asked[:500])[:RUN] else ()

    @property
    def judges_columns(self) -> list[str]:
        return list(dict.fromkeys([*self._table.context, *super().judges_columns]))

    @property
    def rubric(self) -> Mapping[str, str]:
        return {"Rubric": self._template} | self.rules.wording()

    @property
    def scoring(self) -> list[object]:
        return [sorted(self.flaws), self._criteria.weights]

    def questions(self, piece: Piece, typed: bool) -> list[Question]:
        asked = piece.prompt.seeded(piece.iteration)
        return [self._question(piece, asked, self._judges_fields(self._template, piece.prompt))]

    def shown_to_raters(self, piece: Piece) -> str:
        notes = self._notes(piece.prompt, self.judges_columns)
        return "\n\n".join(filter(None, [super().shown_to_raters(piece), notes]))

    def public_prompt(self, prompt: Prompt) -> Prompt:
        return self._public_prompts[prompt.id]

    @cached_property
    def _public_prompts(self) -> dict[str, Prompt]:
        ids = (prompt.id for prompt in self._prompts)
        return dict(zip(ids, self._table.masked_prompts(WITHHELD), strict=True))

    @property
    def pairing(self) -> Pairing | None:
        return self._pairing

    def failed_checks(self, piece: Piece) -> list[str]:
        if not self._checks or unanswered_as(self, piece):
            return []
        return self._checks.filled(self.prompt_columns, columns_of(piece.prompt)).failures(piece.text)

    def columns(self, pieces: Sequence[JudgedPiece]) -> dict[str, Any]:
        answers = [each.piece for each in pieces if not unanswered_as(self, each.piece)]
        failures = list(map(self.failed_checks, answers))
        counts = Counter(name for names in failures for name in names)
        return {"answers": len(answers), "answers_failing": sum(map(bool, failures))} | {
            "checks_failed": dict(counts.most_common())
        }

    def ranked_columns(self, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        def share(row: Mapping[str, Any]) -> float | None:
            # A draft that is empty or refused passes nothing, and one that a provider refused has no piece.
            answers = row.get("answers", 0)
            drafts = answers + (row["empty"] + row["refused"]) * self.floors_unanswered
            return (answers - row.get("answers_failing", 0)) / drafts if self._checks and drafts else None

        return [{"checks_passed": share(row)} for row in rows]

    @property
    def notes(self) -> list[str]:
        seen = [name for name in self._table.context if name in self._table.sent_columns]
        shown = f"The writers also see {listed(seen)}, which the template or the system message names."
        return [self._criteria.summary, *([shown] if seen else [])]

    def row_notes(self, rows: Sequence[Mapping[str, Any]]) -> list[str]:
        notes = [
            f"{row['model']} failed checks, which change no score: "
            f"{listed((f'{name} ({count})' for name, count in row['checks_failed'].items()), 6)}."
            for row in rows
            if row.get("checks_failed")
        ]
        if self.options.unanswered is None and any(row["refused"] for row in rows):
            notes.append('If declining can be the right reply in this task, set unanswered = "judge".')
        return notes

    def _read_checks(self) -> Checks:
        try:
            checks = validate(Checks, self.options.checks, "", "checks")
        except InputError as error:
            fault = str(error).partition("\n")[0].removeprefix(": ")
            raise OptionError(fault, *fault.split()[0].split(".")) from None
        if set(named_columns(re.sub(r"\\[pP]?.", "", checks.pattern or ""))) & set(self.prompt_columns):
            raise OptionError(
                "checks.pattern cannot have a placeholder. Use `required`.", "checks", "pattern"
            )
        for case, prompt in zip(self._table.cases, self._prompts, strict=True) if checks else ():
            try:
                checks.filled(self.prompt_columns, columns_of(prompt))
            except TemplateError as error:
                raise OptionError(f"checks {error}", "checks", error.words) from None
            except ValueError as error:
                raise InputError(f"{case.place}: with this row, the {error}.") from None
        return checks

    def _read_pairing(self) -> Pairing:
        drafts = "model_a_analysis", "model_b_analysis"
        own, template = self._read_template("pairwise_prompt_file", "pairwise_template.txt", *drafts)
        assert self.rules.pairs
        rubric = pair_rubric(template, own, self._criteria, self.rules.pairs)
        template = self._with_own_parts(template, own, PAIR_FIELDS)
        protocol, calls, fields = PROTOCOLS["adaptive"], self.options.pairwise_calls, self._judges_fields
        return Pairing(
            template, rubric, protocol, calls, length=self.rules.length, context=partial(fields, template)
        )

    def _read_template(self, key: str, ours: str, *required: str) -> tuple[Path | None, str]:
        path = self._own_file(key)
        return path, read_template(path, *required) if path else self.files[ours].strip()

    def _with_own_parts(self, template: str, own: Path | None, fields: Sequence[str]) -> str:
        template = bind_in_file(template, own, self._columns, (*fields, *_OWN_FIELDS)) if own else template
        template = with_criteria(template, self._criteria, self.files, self._columns)
        return fill(template, {"task": (self.options.task or "").strip() or self._wording["no_task"]})

    def _judges_fields(self, template: str, prompt: Prompt) -> dict[str, str]:
        notes = self._notes(prompt, self._table.context) or self._wording["no_context"]
        return {"context": notes} | column_fields(template, columns_of(prompt))

    def _notes(self, prompt: Prompt, columns: Sequence[str]) -> str:
        values = {name: as_text(prompt.details.get(name)).strip() for name in columns}
        return "\n\n".join(
            f"{name.replace('_', ' ').capitalize()}:\n{text}" for name, text in values.items() if text
        )
