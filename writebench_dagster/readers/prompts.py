"""A user's prompts, from JSON, JSON Lines, a table or a folder of texts."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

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
from writebench_dagster.readers.limits import MAX_PROMPTS
from writebench_dagster.readers.tabular import TABLE_SUFFIXES, column_key, read_table
from writebench_dagster.records import Prompt

_TEXT_FIELDS = ("writing_prompt", "prompt", "text")
_ID_FIELDS = ("id", "prompt_id")
_OWN_FIELDS = {*_TEXT_FIELDS, *_ID_FIELDS, "category", "title", "seed_modifiers"}

Entry = tuple[str, str | None, Any]  # where it stands, the key that it stands under, and its value


def read_prompts(path: Path | str) -> list[Prompt]:
    """Prompts in the file's order. Without ids they are numbered from 1; a text's id is its file's name."""
    path = Path(path)
    suffix = path.suffix.lower()
    if path.is_dir():
        files = list_files(path, DOCUMENT_SUFFIXES)
        return _prompts(((str(file), file.stem, read_document(file)) for file in files), str(path))
    if suffix in TABLE_SUFFIXES:
        table = read_table(path, *([name] for name in _TEXT_FIELDS))
        unit = "line" if table.delimiter else "row"
        return _prompts(((f"{path}, {unit} {row.line}", None, row.cells) for row in table.rows), str(path))
    text = unfenced(read_text(path))
    if suffix not in JSON_SUFFIXES and not text.lstrip().startswith(("{", "[")):
        raise InputError(f"{path}: prompts go in a .json, .jsonl, .csv or .xlsx file, or a folder of texts.")
    if lines := json_lines(text, str(path)):
        return _prompts(((place, None, value) for place, value in lines), str(path))
    return prompts_from_json(parse_json(text, str(path)), str(path))


def prompts_from_json(value: Any, source: str) -> list[Prompt]:
    """From EQ-Bench's object of prompts by id, a list, `{"prompts": ...}` or one prompt."""
    if isinstance(value, dict) and isinstance(value.get("prompts"), list | dict):
        value = value["prompts"]
    if isinstance(value, dict) and any(
        column_key(key) in _TEXT_FIELDS and isinstance(item, str) for key, item in value.items()
    ):
        value = [value]
    if isinstance(value, dict):
        return _prompts(((f"{source}, prompt {key!r}", key, item) for key, item in value.items()), source)
    if isinstance(value, list):
        return _prompts(((f"{source}, item {n}", None, item) for n, item in enumerate(value, 1)), source)
    raise InputError(f'{source} holds no prompts. Write a list such as [{{"prompt": "Write about..."}}].')


def _prompts(entries: Iterable[Entry], source: str) -> list[Prompt]:
    prompts: dict[str, Prompt] = {}
    for number, (place, key, value) in enumerate(entries, 1):
        if number > MAX_PROMPTS:
            raise InputError(f"{source} holds more than {MAX_PROMPTS:,} prompts. Choose fewer.")
        prompt = _prompt({"prompt": value} if isinstance(value, str) else value, key, number, place)
        if prompt.id in prompts:
            raise InputError(f"{place}: the id {prompt.id!r} is used twice. Give each prompt its own.")
        prompts[prompt.id] = prompt
    if not prompts:
        raise InputError(f"{source} holds no prompts. Add at least one.")
    return list(prompts.values())


def _prompt(value: Any, key: str | None, number: int, place: str) -> Prompt:
    if not isinstance(value, Mapping):
        raise InputError(f'{place}: a prompt is a text, or an object such as {{"prompt": "Write about..."}}.')
    fields: dict[str, Any] = {}
    for name, item in value.items():
        if column_key(name) in fields:
            raise InputError(f"{place}: two fields are named {column_key(name)}. Keep one.")
        fields[column_key(name)] = item
    texts = [name for name in _TEXT_FIELDS if fields.get(name) not in (None, "")]
    if len({str(fields[name]) for name in texts}) > 1:
        raise InputError(f"{place}: both {texts[0]} and {texts[1]} could be the prompt. Rename one.")
    text = fields[texts[0]] if texts else None
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{place}: the prompt is empty or is not text. Put its words under `prompt`.")
    ids = [_label(fields, name, place) for name in _ID_FIELDS]
    return Prompt(
        id=(key or "").strip() or next(filter(None, ids), str(number)),
        text=text.replace("\r\n", "\n"),
        category=_label(fields, "category", place),
        title=_label(fields, "title", place),
        modifiers=_modifiers(fields.get("seed_modifiers"), place),
        details={name: item for name, item in fields.items() if name not in _OWN_FIELDS and item != ""},
    )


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
