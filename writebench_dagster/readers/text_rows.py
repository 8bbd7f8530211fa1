"""The texts in a file that holds one or many: a document, JSON Lines, a JSON list or a table."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from writebench_dagster.errors import InputError
from writebench_dagster.readers.documents import read_document
from writebench_dagster.readers.files import JSON_SUFFIXES, json_lines, parse_json, read_text, unfenced
from writebench_dagster.readers.tabular import TABLE_SUFFIXES, column_key, read_table

TEXT_FIELDS = ("output", "text", "completion")
_JSON_ROWS = re.compile(r'\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*+"\s*:')


class NamedText(NamedTuple):
    name: str
    text: str
    prompt: str = ""


def read_texts(path: Path, name: str) -> list[NamedText]:
    """Read a document as one text called `name`, and rows as `name#1`, `name#2` and so on."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        table = read_table(path, *([field] for field in TEXT_FIELDS))
        unit = "line" if table.delimiter else "row"
        rows: list[tuple[str, Any]] = [(f"{path}, {unit} {row.line}", row.cells) for row in table.rows]
    elif suffix in JSON_SUFFIXES:
        rows = json_rows(unfenced(read_text(path)), str(path))
    else:
        text = read_document(path)
        # Rows also come through a pipe, or under a name such as gens.txt.
        if not (_JSON_ROWS.match(text) and any(f'"{field}"' in text for field in TEXT_FIELDS)):
            return [NamedText(name, text)]
        rows = json_rows(text, str(path))
    if not rows:
        raise InputError(f"{path} holds no texts. Add a row for each.")
    return [NamedText(f"{name}#{number}", *_text_and_prompt(*row)) for number, row in enumerate(rows, 1)]


def json_rows(text: str, source: str) -> list[tuple[str, Any]]:
    if lines := json_lines(text, source):
        return list(lines)
    value = parse_json(text, source)
    if isinstance(value, dict) and set(map(column_key, value)).isdisjoint(TEXT_FIELDS):
        lists = [item for item in value.values() if isinstance(item, list)]  # as in {"results": [...]}
        value = lists[0] if len(lists) == 1 and all(isinstance(row, dict) for row in lists[0]) else value
    if not isinstance(value, list):
        return [(source, value)]
    return [(f"{source}, item {number}", item) for number, item in enumerate(value, 1)]


def _text_and_prompt(place: str, row: Any) -> tuple[str, str]:
    if isinstance(row, str):
        return row, ""
    if not isinstance(row, Mapping):
        raise InputError(f'{place}: a row is a text, or an object such as {{"output": "Once..."}}.')
    given = [(column_key(name), name, value) for name, value in row.items()]
    if not any(key in TEXT_FIELDS for key, _, _ in given):
        has = f"{', '.join(row):.200}" or "no field"
        raise InputError(f"{place}: the row has {has}. Put its text under output, text or completion.")

    def only(what: str, *keys: str) -> str:
        found = {name: value for key, name, value in given if key in keys and value not in (None, "")}
        for name, value in found.items():
            if not isinstance(value, str):
                raise InputError(
                    f"{place}: {name} is {value!r:.40}. It should be one text in quotation marks."
                )
        if len(set(found.values())) > 1:
            raise InputError(f"{place}: {' and '.join(found)} could each be the {what}. Rename all but one.")
        return next(iter(found.values()), "")

    return only("text", *TEXT_FIELDS), only("prompt", "prompt")
