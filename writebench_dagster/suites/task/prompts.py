"""Turn the rows of a user's table into what a writer is sent."""

import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError, OptionError
from writebench_dagster.judging.template import fill
from writebench_dagster.readers.conversations import read_conversation
from writebench_dagster.readers.prompts import LABEL_FIELDS, TEXT_FIELDS, Case, read_cases
from writebench_dagster.readers.tabular import TABLE_SUFFIXES, column_key, unguarded
from writebench_dagster.records import Message, Prompt, Script
from writebench_dagster.suites.placeholders import (
    TemplateError,
    as_text,
    bind,
    bind_for_writer,
    bound_columns,
    column_fields,
    named_columns,
)

CONVERSATIONS = ("messages", "conversation")
SYSTEM = "system"
_SENT = "sent messages"  # a key of a prompt's details; no column's key holds a space


def read_rows(path: Path, expected: Sequence[str] = ()) -> list[Case]:
    """Read a prompts file with any columns. Those that are `expected` help to find a table's header."""
    names = expected if path.suffix.lower() in TABLE_SUFFIXES else (*expected, *TEXT_FIELDS, *CONVERSATIONS)
    cases: list[Case] = []
    with suppress(InputError):
        cases = list(read_cases(path, *([name] for name in names))) if names else []
    cases = cases or list(read_cases(path, []))
    plain = (
        {name: unguarded(value) if isinstance(value, str) else value for name, value in case.fields.items()}
        for case in cases
    )
    return [case._replace(fields=fields) for case, fields in zip(cases, plain, strict=True)]


def script_of(prompt: Prompt, iteration: int) -> Script:
    """Give a prompt's script. One that came from no table is a single turn."""
    *before, last = (Message(*each) for each in prompt.details.get(_SENT, [("user", prompt.text)]))
    system = before.pop(0) if before and before[0].role == SYSTEM else None
    turn = Message("user", replace(prompt, text=last.content).seeded(iteration))
    return Script((turn,), system, tuple(before))


@dataclass(frozen=True)
class TaskTable:
    """A task's rows, with the options that say what to make of them."""

    cases: Sequence[Case]
    template: str | None
    system: str | None
    context: Sequence[str]  # column keys
    speakers: Mapping[str, str]  # by role, what a transcript calls it

    @classmethod
    def read(
        cls,
        path: Path,
        template: str | None,
        system: str | None,
        context: Sequence[str],
        speakers: Mapping[str, str],
    ) -> "TaskTable":
        keys = list(dict.fromkeys(map(column_key, context)))
        table = cls(
            read_rows(path, [*named_columns(template or ""), *keys]), template, system, keys, speakers
        )
        for name in context:
            if column_key(name) not in table.columns:
                hint = nearest(column_key(name), table.columns)
                raise OptionError(
                    f"context names {name!r}, and {path.name} has no such column. {hint}", "context"
                )
        return table

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for case in self.cases for name in case.fields))

    @cached_property
    def sent_columns(self) -> list[str]:
        """The columns that the templates put before the writer."""
        return bound_columns(self._template + self._system)

    def prompts(self) -> list[Prompt]:
        if not (self.template or {*TEXT_FIELDS, *CONVERSATIONS} & set(self.columns)):
            unsent = [name for name in self.columns if name not in (*LABEL_FIELDS, *self.context)]
            raise OptionError(
                "template is missing, and the prompts have no `prompt` column. Say what a writer is sent, as "
                f'in template = "Answer this: {{{next(iter(unsent), "column")}}}". '
                f"The columns are {', '.join(self.columns)}."
            )
        return list(map(self._prompt, self.cases))

    def masked_prompts(self, mask: str) -> list[Prompt]:
        """Make the prompts with `mask` wherever a template names a context column."""
        hidden = dict.fromkeys(set(self.context).intersection(self.sent_columns), mask)
        return [self._prompt(case._replace(fields={**case.fields, **hidden})) for case in self.cases]

    @cached_property
    def _template(self) -> str:
        return self._bound("template", self.template)

    @cached_property
    def _system(self) -> str:
        return self._bound("system", self.system)

    def _bound(self, key: str, text: str | None) -> str:
        is_all_there_is = key == "template" and not {*CONVERSATIONS, SYSTEM} & set(self.columns)
        binder = bind_for_writer if is_all_there_is and not named_columns(self.system or "") else bind
        try:
            return binder(text.strip(), self.columns) if text else ""
        except TemplateError as error:
            raise OptionError(f"{key} {error}", key, error.words) from None

    def _prompt(self, case: Case) -> Prompt:
        messages = self._messages(case)
        text = messages[0].content
        if len(messages) > 1:  # judges and readers see all that the writer saw
            text = "\n\n".join(f"{self.speakers[each.role]}:\n{each.content}" for each in messages)
        details: dict[str, Any] = {name: as_text(case.fields.get(name)) for name in self.columns}
        prompt = case.prompt(text, details | {_SENT: [(each.role, each.content) for each in messages]})
        # A template's own words would give every prompt the same title.
        own = max((details[name] for name in bound_columns(self._template)), key=len, default="")
        opening = " ".join((own or messages[-1].content)[:200].split())
        shown = textwrap.shorten(opening, 56, placeholder="…")
        return replace(prompt, title=prompt.title or (opening[:28] + "…" if shown == "…" else shown))

    def _messages(self, case: Case) -> list[Message]:
        # A column that a template or a judge is given is only text, whatever it is called.
        special = {
            name: value
            for name, value in case.fields.items()
            if name not in (*self.sent_columns, *self.context)
        }
        held = [each for name in CONVERSATIONS for each in read_conversation(special.get(name), case.place)]
        systems = [fill(self._system, column_fields(self._system, case.fields)), as_text(special.get(SYSTEM))]
        systems += [each.content for each in held if each.role == SYSTEM]
        messages = [each for each in held if each.role != SYSTEM]
        fields = column_fields(self._template, case.fields)
        if fields and not any(value.strip() for value in fields.values()):
            empty = " and ".join(bound_columns(self._template))
            raise InputError(f"{case.place}: there is nothing under {empty}. Fill it in, or remove the row.")
        unjudged = case._replace(fields={k: v for k, v in case.fields.items() if k not in self.context})
        if turn := fill(self._template, fields) if self._template else unjudged.text().replace("\r\n", "\n"):
            messages.append(Message("user", turn))
        if not messages:
            raise InputError(f"{case.place}: the prompt is empty. Fill it in, or remove the row.")
        if messages[-1].role != "user":
            raise InputError(
                f"{case.place}: the conversation ends with the assistant, so there is nothing to answer. "
                "Remove that reply, or move it to a column of its own and name that in `context`."
            )
        system = "\n\n".join(filter(str.strip, systems))
        return [Message(SYSTEM, system), *messages] if system else messages
