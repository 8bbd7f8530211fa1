"""Published boards, as JSON. Every one stays readable."""

import json
from typing import Any

from writebench_dagster.errors import StorageError
from writebench_dagster.store.files import Files

Board = dict[str, Any]


class Boards:
    def __init__(self, files: Files, suite: str) -> None:
        self.files = files
        self.folder = f"boards/{suite}"

    def read(self, name: str = "latest") -> Board | None:
        path = f"{self.folder}/{name}.json"
        content = self.files.read(path)
        try:
            return None if content is None else json.loads(content)
        except ValueError:
            raise StorageError(
                f"{self.files.where(path)} is damaged. `writebench run` publishes the board again, for free."
            ) from None

    def numbers(self) -> list[int]:
        """The numbers of the boards published so far, oldest first."""
        names = (path.rpartition("/")[2].removesuffix(".json") for path in self.files.stamps(self.folder))
        return sorted(int(name) for name in names if name.isdigit())

    def write(self, name: str, board: Board) -> None:
        self.files.write(f"{self.folder}/{name}.json", json.dumps(board, allow_nan=False).encode())


def notes_of(board: Board) -> list[str]:
    """The board's notes, led by its label if a new panel's board is on the way."""
    return [*filter(None, [board.get("backfill")]), *board["notes"]]
