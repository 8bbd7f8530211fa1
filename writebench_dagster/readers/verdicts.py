"""A table of pairwise results, from a judge or from people."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from writebench_dagster.errors import InputError
from writebench_dagster.readers.tabular import Row, Table, column_key, read_table
from writebench_dagster.text.wording import counted

_PAIR = ("model_a", "model_b", "prompt")
_TIES = ("tie", "draw", "equal", "tie_bothbad", "both_bad")  # the last two are Chatbot Arena's
_SIDES = {"a": 1.0, "model_a": 1.0, "b": 0.0, "model_b": 0.0, **dict.fromkeys(_TIES, 0.5)}


class TableVerdict(NamedTuple):
    model_a: str  # shown first
    model_b: str
    prompt: str
    judge: str  # empty if the table does not say
    share: float  # model_a's
    length_a: float | None
    length_b: float | None


@dataclass(frozen=True)
class VerdictTable:
    verdicts: list[TableVerdict]
    notes: list[str]


def read_verdicts(path: Path) -> VerdictTable:
    """Read the rows that have a result. Names that differ only in case or width are one."""
    table = read_table(path, (*_PAIR, "share"), (*_PAIR, "winner"))
    if ("length_a" in table.columns) != ("length_b" in table.columns):
        raise InputError(f"{path} has only one of length_a and length_b. Add the other, or remove it.")
    numbers = (
        table.numbers(column) if column in table.columns else [None] * len(table.rows)
        for column in ("share", "length_a", "length_b")
    )
    spellings: dict[tuple[str, str], str] = {}

    def name(row: Row, column: str) -> str:
        written = table.name(row, column)
        return spellings.setdefault((column.partition("_")[0], _plain(written)), written)

    verdicts = []
    for row, share, length_a, length_b in zip(table.rows, *numbers, strict=True):
        a, b, prompt = (name(row, column) for column in _PAIR)
        if a == b:
            raise table.fault(row, f"model_a and model_b are both {a}. Remove the row.")
        if min(length_a or 0, length_b or 0) < 0:
            raise table.fault(row, "a length is negative. Give each draft's length in words or characters.")
        if (result := _result(table, row, a, b, share)) is not None:
            judge = name(row, "judge") if row.cells.get("judge") else ""
            verdicts.append(TableVerdict(a, b, prompt, judge, result, length_a, length_b))
    if not verdicts:
        raise InputError(f"{path} holds no verdicts. Add a row with a share or a winner for each pair.")
    blank = len(table.rows) - len(verdicts)
    return VerdictTable(verdicts, [f"Left out: {counted(blank, 'row')} with no result."] if blank else [])


def _plain(name: str) -> str:
    return normalize("NFKC", name).casefold()


def _result(table: Table, row: Row, a: str, b: str, share: float | None) -> float | None:
    if share is not None and not 0 <= share <= 1:
        raise table.fault(row, f"share is {share:g}. Write model_a's share of the win, from 0 to 1.")
    won = _winner(table, row, a, b) if row.cells.get("winner") else None
    if share is not None and won is not None and (share - 0.5) * (won - 0.5) < 0:
        raise table.fault(
            row, f"share is {share:g}, which is model_a's, but winner names the other. Mend one."
        )
    return won if share is None else share


def _winner(table: Table, row: Row, a: str, b: str) -> float | None:
    winner = table.name(row, "winner")
    by_name = {_plain(a): 1.0, _plain(b): 0.0}.get(_plain(winner))
    by_side = _SIDES.get(column_key(normalize("NFKC", winner)))
    if by_name is None and by_side is None:
        raise table.fault(row, f"winner is {winner[:40]!r}. Write {a}, {b}, a, b or tie, or leave it blank.")
    if by_name is not None and by_side not in (None, by_name):
        raise table.fault(row, f"winner {winner!r} could be a side or a name. Write model_a or model_b.")
    return by_side if by_name is None else by_name
