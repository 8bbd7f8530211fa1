"""The site's folder. A list of what we wrote there keeps us from touching anything else."""

import hashlib
import json
import os
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from writebench_dagster.errors import InputError

MANIFEST = "writebench-files.jsonl"


class ListedFile(NamedTuple):
    path: str
    checksum: str
    # The fingerprint of the batch that it came with. It is recorded only once the whole site is written.
    batch: str = ""


class SiteFolder:
    """Use it in a `with` block. On success, our files that were neither written nor kept are removed.

    A file is listed before it is written, so a build that is killed leaves none that the next would
    take for the user's. A listed file that has been edited since is the user's.
    """

    def __init__(self, root: Path, first: Sequence[str]) -> None:
        """Nothing is written if one of the paths in `first` is taken."""
        self.root = root
        self._checksums: dict[str, set[str]] = defaultdict(set)
        self._batches: dict[str, list[ListedFile]] = defaultdict(list)
        self._redone: set[str] = set()
        self._wanted: dict[str, ListedFile] = {}
        with self._explained():
            self._read_manifest()
            for path in first:
                self._check_ours(path, self._checksum_of(path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            with self._explained():
                for path in self._checksums.keys() - self._wanted.keys():
                    self._remove(path)
                lines = "".join(f"{json.dumps(entry)}\n" for entry in sorted(self._wanted.values()))
                self._replace(MANIFEST, lines.encode())

    def keep(self, batch: str) -> bool:
        """Keep the files that were written with this fingerprint, if all of them are still there."""
        entries = self._batches.get(batch)
        if not entries or any(e.path in self._redone or not (self.root / e.path).is_file() for e in entries):
            return False
        self._wanted.update({entry.path: entry for entry in entries})
        return True

    def write(self, path: str, text: str, batch: str = "") -> None:
        """A file that already has this text is left alone, so that a sync uploads only what changed."""
        content = text.encode(errors="replace")
        checksum = _checksum(content)
        with self._explained():
            if (present := self._checksum_of(path)) != checksum:
                self._check_ours(path, present)
                self.root.mkdir(parents=True, exist_ok=True)
                with (self.root / MANIFEST).open("a", encoding="utf-8") as manifest:
                    manifest.write(f"\n{json.dumps(ListedFile(path, checksum))}")
                self._replace(path, content)
        self._wanted[path] = ListedFile(path, checksum, batch)

    def _read_manifest(self) -> None:
        for entry in listed_files(self.root):
            self._checksums[entry.path].add(entry.checksum)
            self._batches[entry.batch].append(entry)
            if not entry.batch:
                self._redone.add(entry.path)

    def _checksum_of(self, path: str) -> str | None:
        try:
            return _checksum((self.root / path).read_bytes())
        except FileNotFoundError:
            return None

    def _check_ours(self, path: str, present: str | None) -> None:
        if present is not None and present not in self._checksums.get(path, ()):
            why = "has been edited since it was written" if path in self._checksums else "is not the report's"
            raise InputError(
                f"{self.root / path} {why}, so it was not replaced. Move or delete it, or choose "
                "another folder with `writebench report --out`."
            )

    def _replace(self, path: str, content: bytes) -> None:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f".{uuid.uuid4().hex}")
        try:
            unfinished.write_bytes(content)
            os.replace(unfinished, target)
        finally:
            unfinished.unlink(missing_ok=True)

    def _remove(self, path: str) -> None:
        target = (self.root / path).resolve()
        if (
            self.root in target.parents
            and target.is_file()
            and self._checksum_of(path) in self._checksums[path]
        ):
            target.unlink()
            with suppress(OSError):  # it stops at the first folder that holds anything
                for folder in target.parents[: target.parents.index(self.root)]:
                    folder.rmdir()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"The report cannot be written to {error.filename or self.root}: {error.strerror}. "
                "Choose a folder that you can write to with `writebench report --out`."
            ) from None


def listed_files(root: Path) -> list[ListedFile]:
    """Read a site's list of its own files."""
    listed = []
    with suppress(FileNotFoundError):
        for line in (root / MANIFEST).read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # a line cut short by a kill
                listed.append(ListedFile(*map(str, json.loads(line))))
    return listed


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
