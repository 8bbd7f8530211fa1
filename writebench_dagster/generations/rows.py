"""Read files of generations: a batch's output, JSON Lines, a JSON list or a table."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.providers.replies import Completion, ReplyReader
from writebench_dagster.providers.types import Failure, Usage
from writebench_dagster.providers.values import string, table, tables, text_of
from writebench_dagster.providers.wire.completions import Completions
from writebench_dagster.readers.files import read_text, unfenced
from writebench_dagster.readers.tabular import TABLE_SUFFIXES, column_key, read_table
from writebench_dagster.readers.text_rows import TEXT_FIELDS, json_rows
from writebench_dagster.store.checkpoints import Generation

SUFFIXES = (".jsonl", ".ndjson", ".parquet", *TABLE_SUFFIXES)
_SNIFFED = 1_000_000  # bytes, which hold a first row


@dataclass(frozen=True)
class OutputRow:
    place: str  # the file and the line
    file: Path
    model: str = ""
    revision: str = ""
    request_id: str = ""  # a batch's custom_id
    prompt_id: str = ""
    asked: tuple[tuple[str, str], ...] = ()  # roles and texts
    iteration: int | None = None
    choice: int = 0  # its place among the outputs of one row
    generation: Generation | None = None  # None: the request failed
    error: str = ""


def holds_generations(path: Path) -> bool:
    """Tell these files from EQ-Bench's, which are JSON objects of runs, or zips."""
    if path.suffix.lower() in SUFFIXES or path.name.lower().endswith((".csv.gz", ".tsv.gz")):
        return True
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        start = file.read(_SNIFFED)
        text = start.decode(json.detect_encoding(start), "ignore").lstrip("[ \t\r\n")
        first = table(json.JSONDecoder().raw_decode(text)[0])
        return any(
            column_key(name) in (*TEXT_FIELDS, "custom_id") and not isinstance(value, dict)
            for name, value in first.items()
        )
    return False


def read_outputs(path: Path) -> list[OutputRow]:
    readers: dict[tuple[str, str], ReplyReader] = defaultdict(ReplyReader)
    rows = []
    for place, value in _values(path):
        if not isinstance(value, Mapping):
            raise InputError(f'{place}: a row is an object such as {{"prompt_id": "7", "output": "Once"}}.')
        cells = {column_key(name): cell for name, cell in value.items()}
        is_batch = "custom_id" in cells and cells.keys().isdisjoint(TEXT_FIELDS)
        row, completions = (_batch_row if is_batch else _plain_row)(OutputRow(place, path), cells)
        if error := cells.get("error") or (not completions and _status(cells)):
            rows.append(replace(row, error=_words(error)))
            continue
        reader = readers[row.model, row.revision]
        rows += [_finished(replace(row, choice=n), each, reader) for n, each in enumerate(completions)]
    if not rows:
        raise InputError(f"{path} holds no generations. Add a row for each.")
    return rows


def _values(path: Path) -> Iterator[tuple[str, Any]]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        yield from ((f"{path}, row {n}", row) for n, row in enumerate(_parquet_rows(path), 1))
    elif suffix in (*TABLE_SUFFIXES, ".gz"):
        found = read_table(path, *([name] for name in TEXT_FIELDS))
        unit = "line" if found.delimiter else "row"
        yield from ((f"{path}, {unit} {row.line}", row.cells) for row in found.rows)
    else:
        yield from json_rows(unfenced(read_text(path)), str(path))


def _parquet_rows(path: Path) -> list[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return pq.read_table(path).to_pylist()
    except (OSError, pa.ArrowException):
        raise InputError(f"{path} is missing or damaged, or is not a Parquet file. Check the path.") from None


def _batch_row(row: OutputRow, cells: Mapping[str, Any]) -> tuple[OutputRow, list[Completion]]:
    if "response" not in cells and "error" not in cells:
        raise InputError(f"{row.place} is a request with no response. Import the batch's output file.")
    body = table(table(cells.get("response")).get("body"))
    # This format reads the choices of a chat and of a text completion alike.
    completions = [Completions().read({"choices": [choice]}) for choice in tables(body.get("choices"))]
    return replace(
        row, model=string(body.get("model")), request_id=_label(row, cells, "custom_id")
    ), completions


def _plain_row(row: OutputRow, cells: Mapping[str, Any]) -> tuple[OutputRow, list[Completion]]:
    texts = {name: cells[name] for name in TEXT_FIELDS if name in cells}
    if not (texts or cells.get("error")):
        has = f"{', '.join(cells):.200}" or "no field"
        raise InputError(f"{row.place}: the row has {has}. Put its text under output, text or completion.")
    given = [value for value in texts.values() if value] or [v for v in texts.values() if v is not None]
    if any(value != given[0] for value in given):
        raise InputError(f"{row.place}: {' and '.join(texts)} could each be the text. Rename all but one.")
    # pandas writes a column of whole numbers as 200.0 once one of its cells is blank.
    iteration, step = (_label(row, cells, name).removesuffix(".0") for name in ("iteration", "step"))
    if iteration and not (iteration.isdecimal() and len(iteration) <= 3):
        raise InputError(f"{row.place}: iteration is {iteration!r:.40}. Number each prompt's outputs from 1.")
    revision = _label(row, cells, "checkpoint") or _label(row, cells, "revision")
    row = replace(
        row,
        model=_label(row, cells, "model"),
        revision=revision or (f"step-{step}" if step[:1].isdecimal() else step),
        request_id=_label(row, cells, "custom_id"),
        prompt_id=_label(row, cells, "prompt_id"),
        asked=_messages(row, cells.get("prompt"), "prompt", "user"),
        iteration=int(iteration) if iteration else None,
    )
    if not (row.request_id or row.prompt_id or row.asked):
        raise InputError(
            f"{row.place} does not say which prompt it answers. Give it a prompt_id or a prompt."
        )
    ending = (string(cells.get("finish_reason")) or "stop",)
    return row, [Completion(text, ending) for value in given[:1] for text in _outputs(row, value)]


def _outputs(row: OutputRow, value: Any) -> list[str]:
    """A list of texts is several outputs, and a list of messages ends with one."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return value
    return [value] if isinstance(value, str) else [_messages(row, value, "the output", "assistant")[-1][1]]


def _messages(row: OutputRow, value: Any, what: str, role: str) -> tuple[tuple[str, str], ...]:
    if value is None or isinstance(value, str):
        return ((role, value),) if value else ()
    if not (messages := tables(value)) or not all("content" in message for message in messages):
        raise InputError(f"{row.place}: {what} is {value!r:.40}. It should be a text, or a list of messages.")
    return tuple((string(message.get("role")) or role, text_of(message["content"])) for message in messages)


def _label(row: OutputRow, cells: Mapping[str, Any], name: str) -> str:
    value = cells.get(name)
    if isinstance(value, list | dict):
        raise InputError(f"{row.place}: {name} is {value!r:.40}. It should be a text or a number.")
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return "" if value is None else " ".join(str(value).split())


def _finished(row: OutputRow, completion: Completion, reader: ReplyReader) -> OutputRow:
    """Read an output as a reply over HTTP is read: without its reasoning, and by how it ended."""
    try:
        # Without any usage, the reader would take an empty output for a fault of the connection.
        answer = reader.read(replace(completion, usage=Usage(1, 0)), "", {}).answer
    except Failure as failure:
        return replace(row, error=_words(failure.words or str(failure)))
    status = "refused" if answer.refused else "cut_off" if answer.cut_off else "ok"
    return replace(row, generation=Generation(answer.text, status))


def _status(cells: Mapping[str, Any]) -> Any:
    response = table(cells.get("response"))
    return table(response.get("body")).get("error") or "it has no output"


def _words(error: Any) -> str:
    error = table(error).get("error") or error  # vLLM wraps its errors once more than OpenAI does
    return " ".join(str(table(error).get("message") or error).split())[:200]
