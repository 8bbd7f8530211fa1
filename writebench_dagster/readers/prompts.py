"""A user's prompts, from JSON, JSON Lines, a table or a folder of texts."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from writebench_dagster.errors import InputError
from writebench_dagster.readers.documents import DOCUMENT_SUFFIXES, read_document
from writebench_dagster.readers.files import (
    JSON_SUFFIXES,
    json_lines,
    list_files,
    parse_json,
    read_text,
    unfenced,
)
from writebench_dagster.readers.limits import MAX_PROMPTS, MAX_ROWS
from writebench_dagster.readers.tabular import TABLE_SUFFIXES, column_key, read_table
from writebench_dagster.records import Prompt

TEXT_FIELDS = ("writing_prompt", "prompt", "text")
ID_FIELDS = ("id", "prompt_id")
LABEL_FIELDS = (*ID_FIELDS, "category", "title", "seed_modifiers")

Entry = tuple[str, str | None, Any]  # where it stands, the key that it stands under, and its value


class Case(NamedTuple):
    """One row of a prompts file, as it is written."""

    place: str
    id: str
    fields: dict[str, Any]  # by column key

    def prompt(self, text: str, details: Mapping[str, Any]) -> Prompt:
        """Make a prompt with this row's labels."""
        category, title = (_label(self.fields, name, self.place) for name in ("category", "title"))
        modifiers = _modifiers(self.fields.get("seed_modifiers"), self.place)
        return Prompt(self.id, text.replace("\r\n", "\n"), category, title, modifiers, details)

    def text(self) -> str:
        """Find the prompt's words, under any of their names. A row without them gives an empty text."""
        names = [name for name in TEXT_FIELDS if self.fields.get(name) not in (None, "")]
        if len({str(self.fields[name]) for name in names}) > 1:
            raise InputError(f"{self.place}: both {names[0]} and {names[1]} could be the prompt. Rename one.")
        text = self.fields[names[0]] if names else None
        return text if isinstance(text, str) and text.strip() else ""


def read_prompts(path: Path | str) -> list[Prompt]:
    """Prompts in the file's order. Without ids they are numbered from 1; a text's id is its file's name."""
    return list(map(_prompt, read_cases(Path(path), *([name] for name in TEXT_FIELDS))))


def prompts_from_json(value: Any, source: str) -> list[Prompt]:
    """From EQ-Bench's object of prompts by id, a list, `{"prompts": ...}` or one prompt."""
    return list(map(_prompt, _cases(_json_entries(value, source), source)))


def read_cases(path: Path, *layouts: Collection[str]) -> Iterator[Case]:
    """Read the rows of a prompts file. A table's header must fit one of the layouts."""
    return _cases(_entries(path, layouts), str(path))


def _entries(path: Path, layouts: Collection[Collection[str]]) -> Iterator[Entry]:
    suffix = path.suffix.lower()
    if path.is_dir():
        return ((str(file), file.stem, read_document(file)) for file in list_files(path, DOCUMENT_SUFFIXES))
    if suffix in TABLE_SUFFIXES:
        table = read_table(path, *layouts, most_rows=MAX_PROMPTS + 1)
        unit = "line" if table.delimiter else "row"
        return ((f"{path}, {unit} {row.line}", None, row.cells) for row in table.rows)
    text = unfenced(read_text(path))
    if suffix not in JSON_SUFFIXES and not text.lstrip().startswith(("{", "[")):
        raise InputError(f"{path}: prompts go in a .json, .jsonl, .csv or .xlsx file, or a folder of texts.")
    if lines := json_lines(text, str(path)):
        return ((place, None, value) for place, value in lines)
    value = parse_json(text, str(path), most_objects=MAX_ROWS)
    return _json_entries(value, str(path), {name for each in layouts for name in each})


def _json_entries(value: Any, source: str, columns: Collection[str] = TEXT_FIELDS) -> Iterator[Entry]:
    """An object with any of `columns` is one row."""
    if isinstance(value, dict) and isinstance(value.get("prompts"), list | dict):
        value = value["prompts"]
    if isinstance(value, list | dict):
        _check_count(len(value), source)  # now, since reading millions of keys takes long
    if isinstance(value, dict) and any(
        column_key(key) in columns and isinstance(item, str | list) for key, item in value.items()
    ):
        value = [value]
    if isinstance(value, dict):
        return ((f"{source}, prompt {key!r}", key, item) for key, item in value.items())
    if isinstance(value, list):
        return ((f"{source}, item {n}", None, item) for n, item in enumerate(value, 1))
    raise InputError(f'{source} holds no prompts. Write a list such as [{{"prompt": "Write about..."}}].')


def _cases(entries: Iterable[Entry], source: str) -> Iterator[Case]:
    ids: set[str] = set()
    for number, (place, key, value) in enumerate(entries, 1):
        _check_count(number, source)
        fields = _fields({"prompt": value} if isinstance(value, str) else value, place)
        own = [_label(fields, name, place) for name in ID_FIELDS]
        id_ = (key or "").strip() or next(filter(None, own), str(number))
        if id_ in ids:
            raise InputError(f"{place}: the id {id_!r} is used twice. Give each prompt its own.")
        ids.add(id_)
        yield Case(place, id_, fields)
    if not ids:
        raise InputError(f"{source} holds no prompts. Add at least one.")


def _check_count(count: int, source: str) -> None:
    if count > MAX_PROMPTS:
        raise InputError(f"{source} holds more than {MAX_PROMPTS:,} prompts. Choose fewer.")


def _fields(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f'{place}: a prompt is a text, or an object such as {{"prompt": "Write about..."}}.')
    fields: dict[str, Any] = {}
    for name, item in value.items():
        if column_key(name) in fields:
            raise InputError(f"{place}: two fields are named {column_key(name)}. Keep one.")
        fields[column_key(name)] = item
    return fields


def _prompt(case: Case) -> Prompt:
    if not (text := case.text()):
        raise InputError(f"{case.place}: the prompt is empty or is not text. Put its words under `prompt`.")
    others = ((name, item) for name, item in case.fields.items() if name not in (*TEXT_FIELDS, *LABEL_FIELDS))
    return case.prompt(text, {name: item for name, item in others if item != ""})


def _label(fields: Mapping[str, Any], name: str, place: str) -> str:
    value = fields.get(name)
    if isinstance(value, dict | list | bool):
        raise InputError(f"{place}: {name} should be a text or a number.")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def _modifiers(value: Any, place: str) -> tuple[str, ...]:
    """A list; in a table's cell, a JSON list or one modifier to a line."""
    if isinstance(value, str):
        if value.lstrip().startswith("["):
            value = parse_json(value, f"{place}, in seed_modifiers")
        else:
            value = [line.strip() for line in value.split("\n") if line.strip()]
    if value is not None and not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise InputError(f"{place}: seed_modifiers should be a list of texts.")
    return tuple(value or ())
