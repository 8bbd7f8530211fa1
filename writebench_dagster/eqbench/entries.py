"""Read a large JSON object one top-level entry at a time, from a file or from inside a zip."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.encoding import decode
from writebench_dagster.readers.files import ZIP_MARK, unfenced

MAX_BYTES = 10_000 * limits.MEGABYTE  # of a file, or of all that a zip holds
MAX_ENTRY = 100 * limits.MEGABYTE  # one run or one model; a real one is under 10
STREAMED_FROM = 8 * limits.MEGABYTE  # nobody edits a larger file by hand, so it is in a Unicode encoding
_CHUNK = 4 * limits.MEGABYTE
_LONGEST_TOKEN = 64  # a fault further than this from the end of what was read is not for want of more
_SPACE = re.compile(r"[ \t\r\n]*")


class JsonEntry(NamedTuple):
    key: str
    value: Any
    text: str  # the value as the file has it


@dataclass(frozen=True)
class JsonFile:
    path: Path
    member: str | None = None  # inside the zip at `path`

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    def entries(self) -> Iterator[JsonEntry]:
        """An empty file has none."""
        try:
            with self._opened() as text:
                yield from _Scanner(text, str(self)).entries()
        except UnicodeDecodeError:
            raise InputError(f"{self} is damaged or is not in UTF-8. Save it again as UTF-8.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
            raise InputError(f"{self} cannot be unpacked ({error}). Unzip it, or get it again.") from None
        except OSError as error:
            raise InputError(f"{self} cannot be read: {error.strerror}. Check the path.") from None

    @contextmanager
    def _opened(self) -> Iterator[IO[str]]:
        with ExitStack() as stack:
            file: IO[bytes]
            if self.member:
                file = stack.enter_context(stack.enter_context(zipfile.ZipFile(self.path)).open(self.member))
            elif self.path.stat().st_size > MAX_BYTES:
                raise limits.too_large(self.path, MAX_BYTES)
            else:
                file = stack.enter_context(self.path.open("rb"))
            start = file.read(STREAMED_FROM)
            if start.startswith(ZIP_MARK):
                raise InputError(f"{self} is a zip. Unzip it, and name the JSON file in it.")
            if len(start) < STREAMED_FROM:
                yield io.StringIO(unfenced(decode(start, self)))
            else:
                file.seek(0)
                yield io.TextIOWrapper(file, json.detect_encoding(start[:4]))


def json_files(path: Path) -> list[JsonFile]:
    """The file itself, or the JSON files in it if it is a zip."""
    try:
        with path.open("rb") as file:
            if file.read(4) != ZIP_MARK and path.suffix.lower() != ".zip":
                return [JsonFile(path)]
        with zipfile.ZipFile(path) as archive:
            limits.check_archive(archive, path, MAX_BYTES)
            names = archive.namelist()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except zipfile.BadZipFile:
        raise InputError(f"{path} is a damaged zip. Get it again, or name the JSON file itself.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    # macOS adds a hidden twin of every file.
    members = [n for n in names if n.lower().endswith(".json") and not PurePosixPath(n).name.startswith(".")]
    if not members:
        raise InputError(f"{path} holds no .json file. Check the path.")
    return [JsonFile(path, member) for member in members]


class _Scanner:
    """Uses Python's own decoder, which wrote these files: it alone takes their NaN and half surrogates."""

    def __init__(self, file: IO[str], name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at = "", 0
        self._lines_passed = 0
        self._decoder = json.JSONDecoder(object_pairs_hook=self._unique)

    def entries(self) -> Iterator[JsonEntry]:
        if not self._peek():
            return
        if self._peek() != "{":
            raise InputError(f"{self._name} is not one of EQ-Bench's files, which are JSON objects.")
        self._at += 1
        seen: set[str] = set()
        while self._peek() != "}":
            if seen:
                self._expect(",")
            if self._peek() != '"':
                raise self._fault("Expecting a key", self._at)
            key, _ = self._value()
            if key in seen:
                raise self._twice(key)
            seen.add(key)
            self._expect(":")
            yield JsonEntry(key, *self._value())
        self._at += 1
        if self._peek():
            raise self._fault("Extra data", self._at)

    def _value(self) -> tuple[Any, str]:
        self._peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_short = "Unterminated" in error.msg or len(self._text) - error.pos < _LONGEST_TOKEN
                if not (is_short and self._read_more()):
                    raise self._fault(error.msg, error.pos) from None
            except RecursionError:
                raise limits.too_deep(self._name) from None
            except ValueError:
                raise self._fault("a number is too long", self._at) from None
            else:
                # A number that ends near the end of the chunk may go on in the next.
                if len(self._text) - end >= _LONGEST_TOKEN or not self._read_more():
                    start, self._at = self._at, end
                    return value, self._text[start:end]

    def _peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._fault(f"Expecting {mark!r}", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > MAX_ENTRY:
            raise limits.too_large(f"One entry of {self._name}", MAX_ENTRY)
        if more := self._file.read(max(_CHUNK, min(held, MAX_ENTRY - held))):
            self._lines_passed += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _unique(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            seen: set[str] = set()
            for key, _ in pairs:
                if key in seen:
                    raise self._twice(key)
                seen.add(key)
        return found

    def _twice(self, key: str) -> InputError:
        return InputError(f"{self._name}: the key {key[:60]!r} appears twice in one object. Keep one.")

    def _fault(self, cause: str, at: int) -> InputError:
        line = self._lines_passed + self._text.count("\n", 0, at) + 1
        if "Unterminated" in cause or not self._text[at:].strip():
            cause = "it ends too soon"
        return InputError(
            f"{self._name}, line {line}: not valid JSON ({cause}). "
            "It was left as it is; mend it, or restore it."
        )
