"""Turn an entry with lists of settings into an entry for each combination."""

import re
from collections.abc import Sequence
from itertools import product, zip_longest
from typing import Any

from writebench_dagster.errors import InputError

_SWEPT = ("effort", "temperature", "system", "template")
_MOST_ROWS = 200
_EXCERPT = 24  # characters of a text that a name shows


def is_sweep(table: Any) -> bool:
    return isinstance(table, dict) and any(isinstance(table.get(key), list) for key in _SWEPT)


def swept(table: Any, where: str) -> list[Any]:
    """List the tables that an entry stands for, each named after what sets it apart."""
    if not is_sweep(table):
        return [table]
    keys = [key for key in _SWEPT if isinstance(table.get(key), list)]
    for key in keys:
        if not table[key] or any(table[key].count(value) > 1 for value in table[key]):
            raise InputError(f"{where}.{key} is a sweep, so it needs one value or more, and each only once.")
    choices = [list(zip(table[key], _labels(key, table[key]), strict=True)) for key in keys]
    fixed = {key: value for key, value in table.items() if key not in keys}
    effort = [str(fixed["effort"])] if fixed.get("effort") and not table.get("name") else []
    tables: list[Any] = []
    for chosen in product(*choices):
        if len(tables) == _MOST_ROWS:
            raise InputError(f"{where} sweeps more than {_MOST_ROWS} combinations. Shorten its lists.")
        # "" stands for no value, and so for the model that the entry was before it had the key.
        values = {key: value for key, (value, _) in zip(keys, chosen, strict=True) if value != ""}
        labels = "; ".join([*effort, *(label for _, label in chosen)])
        tables.append(fixed | values | {"name": f"{stem_of(table)} ({labels})"})
    return tables


def stem_of(table: dict[str, Any]) -> str:
    """Give the name that all of a sweep's rows start with, and that stands for them all."""
    revision = f"@{table['revision']}" if table.get("revision") else ""
    return str(table.get("name") or f"{table.get('id')}{revision}")


def _labels(key: str, values: Sequence[Any]) -> list[str]:
    if key == "temperature":
        return [f"{key}={value}" for value in values]
    if key == "effort":
        return [str(value) or "default effort" for value in values]
    excerpts = _excerpts([str(value) for value in values])
    return [
        f"no {key}" if value == "" else f"{key}{f' {number}' * (excerpts.count(excerpt) > 1)}={excerpt}"
        for number, (value, excerpt) in enumerate(zip(values, excerpts, strict=True), 1)
    ]


def _excerpts(texts: Sequence[str]) -> list[str]:
    """Quote each text's words from where the texts begin to differ, without marks that a shell would read."""
    words = [re.findall(r"\w+", text) for text in texts]
    said = [each for each in words if each]
    common = next((n for n, column in enumerate(zip_longest(*said)) if len(set(column)) > 1), 0)
    excerpts = []
    for each in words:
        start = common if len(" ".join(each)) > _EXCERPT and len(each) > common else 0
        rest = " ".join(each[start:])
        cut = rest[: _EXCERPT + 1].rsplit(" ", 1)[0][:_EXCERPT] + "…" if len(rest) > _EXCERPT else rest
        excerpts.append("…" * bool(start) + cut)
    return excerpts
