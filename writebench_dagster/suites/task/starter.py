"""The files that a task starts with: a worked example, a user's own table, or what a model drafts."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from writebench_dagster.errors import InputError, Unreadable
from writebench_dagster.judging.json_replies import json_values
from writebench_dagster.judging.template import request
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.prompts import LABEL_FIELDS, Case
from writebench_dagster.readers.tabular import column_key
from writebench_dagster.records import Answer, Message
from writebench_dagster.suites.placeholders import as_text
from writebench_dagster.suites.rubric_files import parse_criteria
from writebench_dagster.suites.task.checks import Checks
from writebench_dagster.suites.task.prompts import CONVERSATIONS, SYSTEM, TaskTable
from writebench_dagster.text.display import as_csv
from writebench_dagster.text.words import STOP_WORDS, words

PROMPTS, RUBRIC = "prompts.csv", "rubric.txt"
ENOUGH_CASES, SHOWN_CASES = 20, 8
_SHOWN_CHARACTERS = 3000  # of each value
# The worked examples, each with the words of a task that it is the nearest to. The first is the default.
EXAMPLES = {
    "support": "support|repl|complain|ticket",
    "products": "product|shop|advert",
    "summaries": "summar",
}
_GIVES_THE_ANSWER = re.compile(
    r"(?:^|_)(?:reference|expected|ideal|gold|answer|reply|response|output|solution|summary|translation)(?:$|_)"
)
_FOR_JUDGES = re.compile(rf"{_GIVES_THE_ANSWER.pattern}|(?:^|_)(?:policy|notes?|criteria|rubric)(?:$|_)")
_WHOLE_REQUESTS = {"prompt", "writing_prompt", *CONVERSATIONS}


@dataclass(frozen=True)
class TaskFiles:
    options: Mapping[str, Any]  # the suite's table, without its files
    files: Mapping[str, str] = field(repr=False)  # by name; no prompts where the user's own file serves


class _DraftedCriterion(BaseModel):
    name: str
    guidance: str = ""
    weight: float = 1
    flaw: bool = False

    @property
    def line(self) -> str:
        marks = ", ".join(["flaw"] * self.flaw + [f"weight {self.weight:g}"] * (self.weight != 1))
        name = re.sub(r"[:：#(){}]", " ", self.name) + (f" ({marks})" if marks else "")
        guidance = self.guidance.replace("{", "(").replace("}", ")").strip()
        return " ".join((f"{name}: {guidance}" if guidance else name).split())


class _DraftedTask(BaseModel):
    rubric: list[_DraftedCriterion]
    template: str | None = None
    context: list[str] | None = None
    language: Any = None
    max_words: Any = None
    cases: list[dict[str, Any]] | None = None


def name_for(sentence: str) -> str:
    """Name a suite after the first word of its task that says something."""
    vague = {*STOP_WORDS, "write", "writing", "short", "good"}
    return next(
        (word for word in words(sentence) if re.fullmatch("[a-z]{3,20}", word) and word not in vague), "task"
    )


def nearest_example(sentence: str) -> str:
    found = (name for name, about in reversed(EXAMPLES.items()) if re.search(about, sentence, re.I))
    return next(found, next(iter(EXAMPLES)))


def worked_example(name: str) -> TaskFiles:
    data = bundled_files(f"init/tasks/{name}")
    return TaskFiles(tomllib.loads(data["options.toml"]), {each: data[each] for each in (PROMPTS, RUBRIC)})


def plain_start(sentence: str, cases: Sequence[Case]) -> TaskFiles:
    """Make a task of a user's table with no model's help, going by the names of its columns."""
    columns = [name for name in _columns(cases) if name not in (*LABEL_FIELDS, SYSTEM)]
    context = list(filter(_FOR_JUDGES.search, columns))
    sent = [name for name in columns if name not in context] or [context.pop(0) for _ in context[:1]]
    options: dict[str, Any] = {"task": sentence}
    if _WHOLE_REQUESTS.isdisjoint(columns):
        parts = (f"{name.replace('_', ' ').capitalize()}:\n{{{name}}}" for name in sent)
        instruction = sentence.replace("{", "{{").replace("}", "}}")
        options["template"] = "\n\n".join(
            [bundled_files("task")["start_plain.txt"].strip() + f" {instruction}", *parts]
        )
    _check(options, context, cases)
    return TaskFiles(
        options | ({"context": context} if context else {}), {RUBRIC: bundled_files("task")[RUBRIC]}
    )


def cases_wanted(cases: Sequence[Case]) -> int:
    return max(ENOUGH_CASES - len(cases), 0)


def drafting_request(files: Mapping[str, str], sentence: str, cases: Sequence[Case]) -> Message:
    shown = [
        {name: as_text(value)[:_SHOWN_CHARACTERS] for name, value in case.fields.items()}
        for case in cases[:SHOWN_CASES]
    ]
    varying = {"task": sentence, "examples": json.dumps(shown, ensure_ascii=False, indent=1)}
    message = request(files["start.txt"].strip(), {"count": str(cases_wanted(cases))}, varying)
    return Message(message.role, message.content)  # asked once, so no part is worth caching


def read_drafted(answer: Answer, sentence: str, cases: Sequence[Case], model: str) -> TaskFiles:
    """Read a model's design, or raise `Unreadable` if a run could not start from it."""
    if answer.refused or answer.cut_off:
        raise Unreadable(
            "the model refused" if answer.refused else "the reply was cut off; raise its max_tokens"
        )
    for value in reversed(json_values(answer.text)):
        try:
            return _drafted_files(_DraftedTask.model_validate(value), sentence, cases, model)
        except ValidationError:
            continue
        except InputError as error:
            raise Unreadable(f"its task could not be run ({error})") from None
    raise Unreadable("the reply holds no rubric in JSON")


def _drafted_files(drafted: _DraftedTask, sentence: str, own: Sequence[Case], model: str) -> TaskFiles:
    new = _new_cases(drafted.cases or (), own)
    if 2 * len(new) < cases_wanted(own):
        raise Unreadable(f"the reply has {len(new)} usable cases of {cases_wanted(own)}")
    cases, named = [*own, *new], set(map(column_key, drafted.context or ()))
    options: dict[str, Any] = {"task": sentence} | (
        {"template": drafted.template} if drafted.template else {}
    )
    sent = _check(options, [], cases).sent_columns
    if leaked := named.intersection(sent):
        raise Unreadable(f"its template shows the writers {', '.join(sorted(leaked))}")
    unsent = (name for name in _columns(cases) if name not in (*sent, *LABEL_FIELDS))
    if context := [name for name in unsent if name in named or _FOR_JUDGES.search(name)]:
        options["context"] = context
    _check(options, context, cases)
    for key in ("max_words", "language"):
        with suppress(ValidationError):
            if Checks.model_validate(check := {key: getattr(drafted, key)}, strict=True):
                options["checks"] = options.get("checks", {}) | check
    legend = bundled_files("task")[RUBRIC].partition("\n")[0]
    lines = [
        f"# Model-written, by {model}. Read it and make it yours.",
        legend,
        *(c.line for c in drafted.rubric),
    ]
    files = {RUBRIC: "\n".join(lines) + "\n"}
    if not any(parse_criteria(files[RUBRIC], "its rubric", has_weights=True).weights.values()):
        raise Unreadable("its rubric has no weight")
    if new:
        origins = [*("yours" for _ in own), *("model-written" for _ in new)]
        rows = [
            {"id": c.id} | c.fields | {"id": c.id, "origin": o} for c, o in zip(cases, origins, strict=True)
        ]
        files[PROMPTS] = as_csv(rows)
    return TaskFiles(options, files)


def _new_cases(rows: Sequence[Mapping[str, Any]], own: Sequence[Case]) -> list[Case]:
    """Keep the drafted rows that are new and have the user's columns, each with an id of its own."""
    known, taken = _columns(own), {case.id for case in own}
    new: list[Case] = []
    seen = [
        {name: value for name, value in case.fields.items() if "id" not in name.split("_")} for case in own
    ]
    for row in rows:
        named = ((column_key(name), value) for name, value in row.items())
        fields = {n: v for n, v in named if n and n not in ("id", "prompt_id") and (n in known or not own)}
        if any(fields.values()) and fields not in seen:
            seen.append(fields)
            id_ = next(str(n) for n in range(len(seen), 2 * len(seen) + 1) if str(n) not in taken)
            taken.add(id_)
            new.append(Case(f"its case {len(new) + 1}", id_, fields))
    return new[: cases_wanted(own)]


def _columns(cases: Sequence[Case]) -> list[str]:
    return list(dict.fromkeys(name for case in cases for name in case.fields))


def _check(options: Mapping[str, Any], context: Sequence[str], cases: Sequence[Case]) -> TaskTable:
    """Raise unless every case makes a prompt."""
    speakers = json.loads(bundled_files("task")["wording.json"])
    table = TaskTable(cases, options.get("template"), None, context, speakers)
    table.prompts()
    return table
