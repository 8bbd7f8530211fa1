"""One person's ratings, as the CSV files that `writebench calibrate` reads."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from writebench_dagster.errors import InputError, StorageError
from writebench_dagster.readers.ratings import COMMENT, HUMAN_PAIR_COLUMNS, HUMAN_SCORE_COLUMNS, rater_key
from writebench_dagster.readers.tabular import read_table
from writebench_dagster.store.files import FolderFiles
from writebench_dagster.text.forms import is_word_part

Cells = dict[str, str]

_FORMULA = re.compile(r"[=+@-](?![\d.,]+$)")


def rater_name(typed: str) -> str:
    """The name becomes part of a file's name, and a cell."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not re.fullmatch(
        r"\w[\w .'’\u200c\u200d-]{0,39}", "".join("a" if is_word_part(c) else c for c in name)
    ):
        raise InputError(
            "A rater's name takes up to 40 letters, digits, spaces, dots, hyphens and apostrophes."
        )
    return name


class Sheet:
    """The file is read before each change and replaced whole, so edits and added columns are kept."""

    def __init__(self, path: Path, rater: str, columns: Sequence[str]) -> None:
        self.path, self.rater, self.columns = path, rater, columns

    @classmethod
    def of_scores(cls, folder: Path, rater: str) -> "Sheet":
        return cls(folder / f"{_stem(rater)}-scores.csv", rater, HUMAN_SCORE_COLUMNS)

    @classmethod
    def of_pairs(cls, folder: Path, rater: str) -> "Sheet":
        return cls(folder / f"{_stem(rater)}-pairs.csv", rater, HUMAN_PAIR_COLUMNS)

    def rows(self) -> list[Cells]:
        return (
            [dict(row.cells) for row in read_table(self.path, self.columns).rows]
            if self.path.exists()
            else []
        )

    def is_own(self, row: Cells) -> bool:
        return rater_key(row["rater"]) == rater_key(self.rater)

    def put(self, question: Cells, answer: Cells, is_same_question: Callable[[Cells], bool]) -> None:
        """Add a row, or change the one that it replaces. A row with no answer and no comment is removed."""

        def replaces(row: Cells) -> bool:
            return self.is_own(row) and is_same_question(row)

        rows = self.rows()
        place = next((place for place, row in enumerate(rows) if replaces(row)), len(rows))
        changed = (rows[place] if place < len(rows) else question | {"rater": self.rater}) | answer
        says_something = changed.get(self.columns[-1]) or changed.get(COMMENT)
        rows[place:] = [*([changed] if says_something else []), *(r for r in rows[place:] if not replaces(r))]
        columns = dict.fromkeys([*self.columns, *(key for row in rows for key in row)])
        text = io.StringIO()
        writer = csv.DictWriter(text, sorted(columns, key=COMMENT.__eq__))
        writer.writeheader()
        writer.writerows({key: f"'{v}" if _FORMULA.match(v) else v for key, v in row.items()} for row in rows)
        try:
            FolderFiles(self.path.parent).write(self.path.name, text.getvalue().encode())
        except StorageError:
            raise StorageError(
                f"{self.path} cannot be written. Close it in other programs, and check the space left."
            ) from None


def _stem(rater: str) -> str:
    return re.sub(" +", "-", "".join(c if is_word_part(c) or c == "_" else " " for c in rater.casefold()))
