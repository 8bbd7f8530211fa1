"""Turn a table's faults into messages that name the key and the fix."""

import difflib
import typing
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from writebench_dagster.errors import InputError

TableT = TypeVar("TableT", bound=BaseModel)
_REQUEST_FIELDS = (
    *(
        "top_p",
        "top_k",
        "typical_p",
        "seed",
        "stop",
        "logit_bias",
        "response_format",
        "thinking",
        "reasoning",
    ),
    *(
        "presence_penalty",
        "frequency_penalty",
        "repetition_penalty",
        "repeat_penalty",
        "chat_template_kwargs",
    ),
)


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest spelling, or else lists the choices."""
    known = list(choices)
    close = difflib.get_close_matches(word, known, n=1) or [k for k in known if k.lower() == word.lower()]
    if close:
        return f"Did you mean {close[0]!r}?"
    more = ", ..." if len(known) > 20 else ""
    return f"Choose from: {', '.join(known[:20])}{more}." if known else "There are none yet."


def validate(schema: type[TableT], table: Mapping[str, Any], source: str, within: str = "") -> TableT:
    try:
        return schema.model_validate(table, strict=True)
    except ValidationError as error:
        faults = [_describe(schema, fault, within) for fault in error.errors()[:10]]
        # `from None`: pydantic's own message shows values, and a value may be a key.
        raise InputError("\n".join(f"{source}: {fault}" for fault in faults)) from None


def _describe(schema: type[BaseModel], fault: Mapping[str, Any], within: str) -> str:
    path = fault["loc"]
    steps = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path)
    key = (within + steps).lstrip(".")
    if fault["type"] == "extra_forbidden":
        if path[-1] == "api_key":
            return f"{key} is not a key. Put the secret in .env, and its variable's name in api_key_env."
        if path[0] in ("models", "judges") and len(path) == 3 and path[-1] in _REQUEST_FIELDS:
            return f"{key} is not a key. Send it with extra_body = {{ {path[-1]} = ... }}."
        if (within or len(path) > 1) and str(path[-1]).endswith("budget_usd"):
            return f"{key} belongs at the top of the file, above the first [table]."
        return f"{key} is not a key. {nearest(str(path[-1]), _keys_at(schema, path[:-1]))}"
    if fault["type"] == "missing":
        return f"{key} is missing; add it."
    if fault["type"] == "list_type" and path in (("models",), ("judges",)):
        return f"{key} is a list: write each entry under [[{key}]], with two brackets."
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{key} {message}.".lstrip()


def _keys_at(schema: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    for step in path:
        if step in schema.model_fields:
            annotation = schema.model_fields[str(step)].annotation
            kinds = (annotation, *typing.get_args(annotation))
            schema = next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), schema)
    return list(schema.model_fields)
