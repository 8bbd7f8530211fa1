"""Read the text, JSON, TOML and .env files that users bring. Every failure is an `InputError`."""

import io
import json
import math
import re
import tomllib
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.encoding import decode

ZIP_MARK = b"PK\x03\x04"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OLD_OFFICE_MARK = b"\xd0\xcf\x11\xe0"
_LONG_DOTTED_KEY = re.compile(rf"""(?:\. *+(?:[\w-]++|"[^"\n.]*+"|'[^'\n.]*+') *+){{{limits.MAX_NESTING}}}""")
_ESCAPED_SURROGATE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)


def read_bytes(path: Path | str, limit: int = limits.MAX_FILE_BYTES) -> bytes:
    path = Path(path)
    try:
        if path.stat().st_size > limit:
            raise limits.too_large(path, limit)
        with path.open("rb") as file:
            data = file.read(limit + 1)  # a pipe reports no size
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if len(data) > limit:
        raise limits.too_large(path, limit)
    if data.startswith(_OLD_OFFICE_MARK):
        raise InputError(
            f"{path} is in an old Office format or has a password. Save it as .xlsx or .docx, without one."
        )
    return data


def read_text(path: Path | str, limit: int = limits.MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def read_lines(path: Path | str) -> list[str]:
    """The lines that are not blank, trimmed."""
    return [line for raw in read_text(path).replace("\u00a0", " ").split("\n") if (line := raw.strip())]


def place_of(path: Path, *trail: str, called: str = "") -> str:
    """Name a file and the line that is reached by finding each text of `trail` in turn, past comments."""
    lines = read_text(path).split("\n") if path.is_file() else []
    at = None
    for wanted in trail:
        rest = islice(enumerate(lines), at, None)
        at = next((n for n, line in rest if wanted in line and not line.lstrip().startswith("# ")), at)
    return (called or str(path)) + ("" if at is None else f", line {at + 1}")


def read_json(path: Path | str) -> Any:
    return parse_json(unfenced(read_text(path)), str(path))


def unfenced(text: str) -> str:
    """Without the code fence that comes along when data is copied from a chat. Line numbers hold."""
    opening, _, rest = text.partition("\n")
    if re.fullmatch(r"```\w* *", opening) and rest.rstrip().endswith("\n```"):
        return "\n" + rest.rstrip().removesuffix("```")
    return text


def parse_json(text: str, source: str, line: int | None = None, most_objects: float = math.inf) -> Any:
    """Strict JSON, with no repeated key. `line` places a text that is one line of its file."""
    place, objects = f"{source}, line {line}" if line else source, count(1)

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if next(objects) > most_objects:
            raise InputError(f"{place} holds more than {most_objects:,} objects. Split it, or choose fewer.")
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"{place}: the key {key[:60]!r} appears twice in one object. Keep one.")
            found[key] = value
        return found

    def finite(number: str) -> float:
        if not math.isfinite(value := float(number)):
            raise InputError(f"{place}: {number[:30]} is not a finite number. Write a number, or null.")
        return value

    if not text.strip():
        raise InputError(f"{place} is empty. It should hold JSON.")
    try:
        value = json.loads(text, object_pairs_hook=unique, parse_constant=finite, parse_float=finite)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line or error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "Look there for a stray comma, comment or quotation mark."
        ) from None
    except RecursionError:
        raise limits.too_deep(place) from None
    except ValueError:
        raise InputError(f"{place}: a number has too many digits. Put it in quotation marks.") from None
    limits.check_nesting(value, place)
    if _ESCAPED_SURROGATE.search(text):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise InputError(f"{place}: a \\uD800-\\uDFFF escape is half a character. Remove it.") from None
    return value


def json_lines(text: str, source: str) -> Iterator[tuple[str, Any]] | None:
    """Each line's place and value, or None if `text` is not JSON Lines."""
    rest = ((n, line[1]) for n, line in enumerate(re.finditer(r"(.*)\n?", text), 1) if line[1].strip())
    first = list(islice(rest, 2))
    lines = chain(first, rest)
    try:
        is_record = len(first) > 1 and isinstance(json.loads(first[0][1]), dict | str)
    except (ValueError, RecursionError):
        return None
    return ((f"{source}, line {n}", parse_json(line, source, n)) for n, line in lines) if is_record else None


def read_toml(path: Path | str) -> dict[str, Any]:
    text = unfenced(read_text(path, limits.MAX_SETTINGS_BYTES))
    # tomllib takes quadratic time over a long dotted key. Prose has two words between its full stops.
    if _LONG_DOTTED_KEY.search(text):
        raise limits.too_deep(path)
    try:
        value = tomllib.loads(text)
    except RecursionError:
        raise limits.too_deep(path) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_toml_hint(text, str(error))}") from None
    limits.check_nesting(value, path)
    return value


def _toml_hint(text: str, error: str) -> str:
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
    if re.search("=[\\s\\[]*[“”‘’„]", line):
        return ' Replace the curly quotation marks with straight ones (").'
    if "\\" in line:
        return " Write a path with / between folders, or put it in 'single quotes'."
    if re.search(r"=\s*\d+,\d", line):
        return " Write a number with a decimal point and no commas."
    if "\u00a0" in line:
        return " Replace the no-break space on that line with an ordinary one."
    if "Invalid value" in error:
        return ' Text goes in "quotation marks"; true and false are in lower case.'
    return ""


def read_env(path: Path | str) -> dict[str, str]:
    """The variables of a .env file. No message repeats a line, which may hold a secret."""
    from dotenv.parser import parse_stream

    variables: dict[str, str] = {}
    text = read_text(path, limits.MAX_SETTINGS_BYTES)
    if max(map(len, text.split("\n"))) > limits.MAX_ENV_LINE:
        raise InputError(f"{path} has a line of over {limits.MAX_ENV_LINE:,} characters. Check the file.")
    for entry in parse_stream(io.StringIO(text)):
        if entry.key is None and not entry.error:
            continue
        source = entry.original.string
        line = entry.original.line + source[: len(source) - len(source.lstrip())].count("\n")
        if entry.key is None or entry.value is None or not re.fullmatch(r"[A-Za-z_][\w.-]*", entry.key):
            raise InputError(f"{path}, line {line}: expected NAME=value. Fix the line, or start it with #.")
        if entry.value.startswith(tuple("“”‘’„")):
            raise InputError(f"{path}, line {line}: the value is in curly quotation marks. Remove them.")
        if variables.get(entry.key) and variables[entry.key] != entry.value:
            raise InputError(f"{path}, line {line}: {entry.key} is set twice, differently. Keep one line.")
        variables[entry.key] = entry.value
    return variables


@contextmanager
def office_file(data: bytes, path: Path, kind: str) -> Iterator[io.BytesIO]:
    """An xlsx or docx file within the limits. A failure in the block is reported as damage."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_archive(archive, path)
        yield io.BytesIO(data)
    except InputError:
        raise
    except Exception as error:  # the libraries raise a dozen unrelated types for a damaged file
        raise InputError(f"{path} is damaged, or is not {kind} file. Save it again as one.") from error


def list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """A folder's own files of these kinds, 2 before 10, without hidden files or Office's lock files."""
    found: list[Path] = []
    try:
        for path in folder.iterdir():
            if path.suffix.lower() in suffixes and not path.name.startswith((".", "~$")) and path.is_file():
                found.append(path)
            if len(found) > limits.MAX_FOLDER_FILES:
                raise InputError(f"{folder} holds more than {limits.MAX_FOLDER_FILES:,} files. Split it.")
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}. Check the path.") from None
    return sorted(found, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.stem), path.name))
