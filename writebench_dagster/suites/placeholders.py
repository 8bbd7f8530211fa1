"""Placeholders such as {ticket}, which a prompt's columns fill in a user's templates and rubrics."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.readers.tabular import column_key
from writebench_dagster.records import Prompt

# Braces around anything that could be a heading. JSON and a pattern's {2,3} are none.
_NAME = r"""[^\W\d][^{}"':=,;\n]{0,60}"""
_PLACEHOLDER = re.compile(rf"\{{\{{ *(?P<doubled>{_NAME})\}}\}}|\{{(?P<single>{_NAME})\}}")
_PREFIX = "column_"  # keeps a column apart from a judge template's own fields
_BOUND = re.compile(rf"\{{{_PREFIX}(\w+)\}}")


class TemplateError(InputError):
    """The message goes on from the template's name. `words` are those at fault, to find their line by."""

    def __init__(self, message: str, words: str) -> None:
        super().__init__(message)
        self.words = words


def named_columns(text: str) -> list[str]:
    """List the keys of the columns that a user's text may mean."""
    return [column_key(match["doubled"] or match["single"]) for match in _PLACEHOLDER.finditer(text)]


def bind(text: str, columns: Collection[str], fields: Collection[str] = ()) -> str:
    """Make a template for `column_fields` from a user's text, leaving the template's own `fields` be.

    Doubled braces, as other tools have them, mean a column too. Around any other name they are single ones.
    """

    def bound(match: re.Match[str]) -> str:
        name = match["doubled"] or match["single"]
        if name not in fields and column_key(name) in columns:
            return f"{{{_PREFIX}{column_key(name)}}}"
        if name in fields or match["doubled"]:
            return f"{{{name}}}"
        raise TemplateError(
            f"has {match[0]}, and the prompts have no such column. {nearest(column_key(name), columns)} "
            f"To send it as it is, write {{{match[0]}}}.",
            match[0],
        )

    return _PLACEHOLDER.sub(bound, text)


def bind_for_writer(text: str, columns: Collection[str]) -> str:
    """Bind a writer's template, which must differ from one prompt to the next."""
    if not bound_columns(template := bind(text, columns)):
        raise TemplateError(
            "has no placeholder, so every prompt would be the same. Add one or more of "
            f"{', '.join(f'{{{name}}}' for name in columns)}.",
            text.strip().partition("\n")[0],
        )
    return template


def bound_columns(template: str) -> list[str]:
    return list(dict.fromkeys(_BOUND.findall(template)))


def column_fields(template: str, values: Mapping[str, Any]) -> dict[str, str]:
    """Give the fields that fill a bound template from one prompt's columns."""
    return {_PREFIX + key: as_text(values.get(key)) for key in bound_columns(template)}


def columns_of(prompt: Prompt) -> dict[str, Any]:
    labels = {"id": prompt.id, "category": prompt.category, "title": prompt.title}
    return {name: label for name, label in labels.items() if label} | dict(prompt.details)


def as_text(value: Any) -> str:
    """Write out a column's value, which in a JSON file may be a number, a list or an object."""
    if value is None or isinstance(value, str):
        return (value or "").replace("\r\n", "\n")
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return json.dumps(value, ensure_ascii=False)
