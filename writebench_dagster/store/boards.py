"""A suite's boards, as JSON files. Every published one stays readable."""

import json
import logging
from contextlib import suppress

from writebench_dagster.errors import StorageError
from writebench_dagster.store.board_records import Board, Json
from writebench_dagster.store.files import Files

LATEST = "latest"
log = logging.getLogger("writebench")


class Boards:
    def __init__(self, files: Files, suite: str) -> None:
        self.files = files
        self.folder = f"boards/{suite}"

    def where(self, name: str = LATEST) -> str:
        return self.files.where(self._path(name))

    def read(self, name: str = LATEST) -> Board | None:
        stored = self.read_json(name)
        try:
            return None if stored is None else Board.from_json(stored)
        except (KeyError, TypeError, AttributeError, ValueError):
            raise self._damaged(name) from None

    def shown(self) -> Board | None:
        """Read the latest board. If its file is damaged, say so and read its numbered copy."""
        try:
            return self.read()
        except StorageError as error:
            if (board := self.last_published()) is None:
                raise
            log.warning("%s Until then, board %d is read from its own file.", error, board.number)
            return board

    def history(self) -> list[Board]:
        """Read every board, oldest first. One that is damaged is named and left out."""
        boards: list[Board] = []
        for number in self.numbers():
            try:
                boards += filter(None, [self.read(str(number))])
            except StorageError as error:
                log.warning("%s", error)
        return boards

    def read_if_sound(self, name: str = LATEST) -> Board | None:
        """Read a board, and take a damaged one for absent."""
        with suppress(StorageError):
            return self.read(name)
        return None

    def last_published(self) -> Board | None:
        """Read the latest board, or its numbered copy if that is damaged."""
        return self.read_if_sound() or (self.read_if_sound(str(n[-1])) if (n := self.numbers()) else None)

    def write(self, name: str, board: Board) -> None:
        self.write_json(name, board.to_json())

    def numbers(self) -> list[int]:
        """List the numbers of the boards published so far, oldest first."""
        return sorted(int(name) for name in self.names() if name.isdigit())

    def names(self) -> list[str]:
        """List all the files, the numbered boards among them."""
        return [path.rpartition("/")[2].removesuffix(".json") for path in self.files.versions(self.folder)]

    def read_json(self, name: str) -> Json | None:
        content = self.files.read(self._path(name))
        try:
            return None if content is None else json.loads(content)
        except ValueError:
            raise self._damaged(name) from None

    def write_json(self, name: str, value: Json) -> None:
        self.files.write(self._path(name), json.dumps(value, allow_nan=False).encode())

    def _path(self, name: str) -> str:
        return f"{self.folder}/{name}.json"

    def _damaged(self, name: str) -> StorageError:
        fix = (
            "Copy it back from a backup, or delete it; the other boards do not need it."
            if name.isdigit()
            else "`writebench run` publishes the board again, for free."
        )
        return StorageError(f"{self.where(name)} is damaged. {fix}")
