"""Change a JSON file that other commands may be using: under a lock, and whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from writebench_dagster.eqbench.entries import JsonEntry, JsonFile
from writebench_dagster.errors import StorageError


@contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Exclude other WriteBench commands. The system frees the lock of one that is killed."""
    target = path.resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            on_wait()
            lock.acquire()
    except OSError as error:
        raise _unwritable(path, error) from None
    try:
        yield
    finally:
        lock.release()


def stored_entries(path: Path) -> Iterator[JsonEntry]:
    return JsonFile(path).entries() if path.exists() else iter(())


def encoded(value: Any) -> str:
    """A value as it stands under a top-level key. Plain ASCII, which any reader's default encoding takes."""
    return json.dumps(value, indent=2).replace("\n", "\n  ")


def write_entries(path: Path, entries: Iterable[tuple[str, str]]) -> None:
    """Replace the file with these keys and encoded values, which may be streaming out of it."""
    target = path.resolve()  # a link stays a link
    unfinished = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("w", encoding="utf-8", newline="\n") as file:
            file.write("{")
            for number, (key, text) in enumerate(entries):
                file.write(f"{',' if number else ''}\n  {json.dumps(key)}: {text}")
            file.write("\n}\n")
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, unfinished)
        unfinished.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        with suppress(OSError):
            unfinished.unlink()


def put_entry(path: Path, key: str, value: Any) -> None:
    """Set one key. Every other entry keeps its place and its very text."""

    def entries() -> Iterator[tuple[str, str]]:
        is_new = True
        for entry in stored_entries(path):
            is_new = is_new and entry.key != key
            yield entry.key, encoded(value) if entry.key == key else entry.text
        if is_new:
            yield key, encoded(value)

    with locked(path):
        write_entries(path, entries())


def _unwritable(path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"{path} cannot be written: {error.strerror}. It is as it was. "
        "Free some space or mend its permissions, and run the same command again."
    )
