"""Start a task of one's own from a sentence, and perhaps a table of cases."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from writebench_dagster.api.records import Spending, Terms, spending_fields
from writebench_dagster.api.spending import Work, spend
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.calls.readiness import key_fault
from writebench_dagster.config.editing import config_text, save_config, with_suite
from writebench_dagster.config.load import CONFIG_NAME, Settings, settings_from
from writebench_dagster.errors import InputError
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.readers.bundled import DATA
from writebench_dagster.readers.prompts import Case
from writebench_dagster.suites.task import starter
from writebench_dagster.suites.task.prompts import read_rows
from writebench_dagster.suites.task.starter import PROMPTS, RUBRIC, TaskFiles
from writebench_dagster.workspace.opened import OpenWorkspace

_RUBRIC_TOKENS, _CASE_TOKENS = 600, 200  # in a typical reply


@dataclass(frozen=True)
class TaskOrder:
    sentence: str
    source: Path | None
    name: str | None
    model: str | None
    is_example: bool  # a worked example is wanted, key or no key


@dataclass(frozen=True, kw_only=True)
class StartedTask(Spending):
    name: str
    files: tuple[str, ...] = ()  # those that were written; none if the task was not made
    context: tuple[str, ...] = ()


@dataclass(frozen=True)
class TaskDrafting(Work[TaskFiles | None]):
    order: TaskOrder
    cases: Sequence[Case]

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> TaskFiles | None:
        setup, model, sentence = workspace.setup(), self.drafter(workspace), self.order.sentence
        setup.data.pin()
        request = Request(model, (starter.drafting_request(setup.suite.files, sentence, self.cases),))
        read = partial(starter.read_drafted, sentence=sentence, cases=self.cases, model=model.name)
        tokens = _RUBRIC_TOKENS + _CASE_TOKENS * starter.cases_wanted(self.cases)
        return caller.run(caller.ask(request, Purpose(setup.name, "init"), read, tokens)).value

    def dry_run(self, workspace: OpenWorkspace, caller: DryRunCaller) -> str:
        self.perform(workspace, caller)
        count, shown = starter.cases_wanted(self.cases), len(self.cases[: starter.SHOWN_CASES])
        what = f"a rubric, a template and {count} prompts" if count else "a rubric and a template"
        sent = f", and is sent {shown} of your cases for that" if shown else ""
        return f"{self.drafter(workspace).name} will draft {what}{sent}."

    def drafter(self, workspace: OpenWorkspace) -> Model:
        return workspace.setup().roster.crew_choices.editor(self.order.model)


def start_task(root: Path, order: TaskOrder, terms: Terms) -> StartedTask:
    """Write a task's files, and add its suite to the config. Nothing that is there is replaced."""
    if not order.sentence.strip():
        raise InputError('Say what the task is, as in --task "replies to customer complaints, in German".')
    cases = read_rows(order.source) if order.source else []
    plain = starter.plain_start(order.sentence, cases) if cases else None  # its faults are found for free
    text, name = config_text(root / CONFIG_NAME), order.name or starter.name_for(order.sentence)
    drafting, spending = TaskDrafting(order, cases), Spending()
    settings = _drafting_settings(root, text, name)
    if not order.is_example and not (why_not := _why_no_model(settings, drafting, terms)):
        _check_is_free(root, text, name)
        made, spending = spend(settings, drafting, terms)
    elif plain:
        terms.observer.note(f"The rubric is a general one, since no model could be asked: {why_not}")
        made = plain
    else:
        example = starter.nearest_example(order.sentence)
        made, name = starter.worked_example(example), order.name or example
        why = "" if order.is_example else f" No model could be asked to draft yours: {why_not}"
        terms.observer.note(f"This is a worked example, which a model wrote: {made.options['task']}{why}")
    if made is None or terms.dry_run:
        return StartedTask(**spending_fields(spending), name=name)
    files = _write(root, text, name, made, order.source)
    context = tuple(made.options.get("context", ()))
    return StartedTask(**spending_fields(spending), name=name, files=files, context=context)


def _drafting_settings(root: Path, text: str, name: str) -> Settings:
    """Read the config with only the new suite, on an example's prompts until it has its own."""
    table = {
        "kind": "task",
        "prompts": str(DATA / "init" / "tasks" / "summaries" / PROMPTS),
        "template": "{source}",
    }
    return settings_from(tomllib.loads(text) | {"suites": {name: table}}, root.resolve())


def _why_no_model(settings: Settings, drafting: TaskDrafting, terms: Terms) -> str | None:
    with OpenWorkspace(settings, dry_run=True) as workspace:
        choices = workspace.setup().roster.crew_choices
        if not (drafting.order.model or any(model.endpoint for model in (*choices.models, *choices.judges))):
            return f"{CONFIG_NAME} has none behind an endpoint."
        fault = key_fault(settings, drafting.drafter(workspace))
    return None if drafting.order.model or terms.dry_run else fault


def _check_is_free(root: Path, text: str, name: str) -> None:
    other = "Give the new task another name with --suite NAME."
    if name in tomllib.loads(text).get("suites", {}):
        raise InputError(f"{CONFIG_NAME} has a suite called {name} already. {other}")
    for path in (root / "tasks" / name / each for each in (PROMPTS, RUBRIC)):
        if os.path.lexists(path):
            raise InputError(f"{path} is there already. {other}")


def _write(root: Path, text: str, name: str, made: TaskFiles, source: Path | None) -> tuple[str, ...]:
    _check_is_free(root, text, name)
    paths = {each: f"tasks/{name}/{each}" for each in made.files}
    prompts = paths.get(PROMPTS) or Path(os.path.relpath(source or "", root)).as_posix()
    table: dict[str, Any] = {"kind": "task", "prompts": prompts, "rubric": paths[RUBRIC], **made.options}
    text = with_suite(text, name, table)
    settings_from(tomllib.loads(text), root.resolve())
    try:
        (root / "tasks" / name).mkdir(parents=True, exist_ok=True)
        for each, content in made.files.items():
            # Excel takes a CSV file for UTF-8 only if it starts with the mark.
            (root / paths[each]).write_text(content, encoding="utf-8-sig" if each == PROMPTS else "utf-8")
    except OSError as error:
        raise InputError(
            f"tasks/{name} cannot be written: {error.strerror}. Mend that and run again."
        ) from None
    save_config(root / CONFIG_NAME, text)
    return tuple(paths.values())
