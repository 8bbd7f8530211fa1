"""A table from a CSV or xlsx file, however a spreadsheet saved it."""

import csv
import gzip
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.encoding import decode
from writebench_dagster.readers.files import ZIP_MARK, office_file, read_bytes, unfenced
from writebench_dagster.text.forms import is_word_part

Record = tuple[int, list[str]]  # a line number and its cells
Layouts = Sequence[Collection[str]]

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

_HEADER_WITHIN = 30  # rows that are not blank
_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\x1f"  # never typed: under a lone heading, a comma is part of the text
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]{1,3})?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SENTENCE = re.compile(r"(?:\S+\s+){4}\S.*[.!](?:$|[,;|\t\"])|[。！]|\n.*\n", re.S)
_LARGEST = 1e15
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．−", "0123456789.-")
_FORMULA_GUARD = re.compile("^'(?=[=+@-])")
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]  # by column key, trimmed; every column has an entry


@dataclass(frozen=True)
class Table:
    source: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    delimiter: str | None = None  # None for a workbook

    def fault(self, row: Row, cause: str) -> InputError:
        return InputError(f"{self.source}, {'line' if self.delimiter else 'row'} {row.line}: {cause}")

    def name(self, row: Row, column: str) -> str:
        """A cell that names something: never empty, and without the spacing that an eye cannot see."""
        if not (name := _tidy_name(row.cells[column])):
            raise self.fault(row, f"{column} is empty. Fill it in, or remove the row.")
        return name

    def numbers(self, column: str) -> list[float | None]:
        """A column's numbers, with a decimal point or comma; None where a cell is blank or N/A."""
        cells = [row.cells[column].translate(_PLAIN_DIGITS).removeprefix("'") for row in self.rows]
        # 1,234 may be a thousand or a fraction. Another cell can settle it; 1.234 is in doubt
        # only beside decimal commas.
        plain = [cell for cell in cells if _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell)]
        commas, points = (any(mark in cell for cell in plain) for mark in ",.")
        in_doubt = {",": points or not (commas or self.delimiter == ";"), ".": commas}
        values: list[float | None] = []
        for row, cell in zip(self.rows, cells, strict=True):
            if cell.casefold() in _MISSING:
                values.append(None)
                continue
            if not _NUMBER.fullmatch(cell) or abs(value := float(cell.replace(",", "."))) > _LARGEST:
                raise self.fault(row, f"{column} is {cell[:40]!r}. Write a plain number, or leave it blank.")
            if _GROUPED.fullmatch(cell) and in_doubt[cell[-4]]:
                raise self.fault(
                    row,
                    f"{column} is {cell!r}, which could be a fraction or thousands. "
                    "Use one decimal mark throughout, and no thousands separator.",
                )
            values.append(value)
        return values


@lru_cache(4096)
def _tidy_name(cell: str) -> str:
    return unguarded(" ".join(unicodedata.normalize("NFC", cell).split()))


def unguarded(cell: str) -> str:
    """Take off the apostrophe that keeps a spreadsheet from running a text as a formula."""
    return _FORMULA_GUARD.sub("", cell)


@lru_cache(4096)
def column_key(heading: str) -> str:
    """`Judge Lab`, `judge-lab` and `JudgeLab` are all `judge_lab`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFC", heading))
    return "_".join("".join(c if is_word_part(c) else " " for c in words).split()).casefold()


def read_table(path: Path | str, *layouts: Collection[str], most_rows: int | None = None) -> Table:
    """The rows under the first header that has every column of one of the layouts.

    With one empty layout, the header is the first row that is no title. Reading ends after `most_rows`.
    """
    path = Path(path)
    data = _unpacked(path) if path.suffix.lower() == ".gz" else read_bytes(path)
    return parse_table(data, path, *layouts, most_rows=most_rows)


def parse_table(data: bytes, path: Path, *layouts: Collection[str], most_rows: int | None = None) -> Table:
    if data.startswith(ZIP_MARK) or path.suffix.lower() == ".xlsx":
        return _from_workbook(data, path, layouts, most_rows)
    return _from_delimited(unfenced(decode(data, path)), str(path), layouts, most_rows)


def _unpacked(path: Path) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(read_bytes(path))).read(limits.MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path} is damaged, or is not a gzip file. Unpack it, or rename it.") from None
    if len(data) > limits.MAX_FILE_BYTES:
        raise limits.too_large(f"{path}, once unpacked,", limits.MAX_FILE_BYTES)
    return data


def _from_delimited(text: str, source: str, layouts: Layouts, most_rows: int | None) -> Table:
    if text.count("\n") > limits.MAX_ROWS:
        raise _too_many(source)
    csv.field_size_limit(limits.MAX_FILE_BYTES)
    hint = re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE)  # Excel's own first line
    tops: dict[str, list[Record]] = {}
    for delimiter in hint[1] if hint else _DELIMITERS:
        tops[delimiter] = []
        with suppress(InputError):  # a wrong delimiter breaks the quoting
            tops[delimiter].extend(
                islice(_records(text[: limits.MEGABYTE], source, delimiter), _HEADER_WITHIN)
            )
    headers = {d: header for d, top in tops.items() if (header := _header(top, layouts))}
    if not headers:
        raise _no_header(source, chain.from_iterable(tops.values()), layouts)
    delimiter = max(headers, key=lambda d: (len(headers[d][1]) > 1, -headers[d][0], len(headers[d][1])))
    if len(headers[delimiter][1]) == 1:
        delimiter = _ONE_COLUMN
    return _table(_records(text, source, delimiter), source, layouts, delimiter, most_rows)


def _records(text: str, source: str, delimiter: str) -> Iterator[Record]:
    # Strict, or an unclosed quote would swallow the rows below it; so drop spaces after a closing one.
    lines = io.StringIO(re.sub(r'(?m)(?<!")((?:"")*+") +$', r"\1", text) if '" ' in text else text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(trimmed := _trimmed(cells, source, line)):
                yield line, trimmed
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{source}, line {line}: a quotation mark is not closed, or text follows it. "
            'Put the whole cell in quotation marks, and double those inside it ("").'
        ) from None


def _trimmed(cells: Sequence[str], source: object, line: int) -> list[str]:
    if line > limits.MAX_ROWS or any(cells[limits.MAX_COLUMNS :]):
        raise _too_many(source)
    return [cell.strip().strip("\u200b") for cell in cells[: limits.MAX_COLUMNS]]


def _too_many(source: object) -> InputError:
    return InputError(
        f"{source} has more than {limits.MAX_ROWS:,} rows or {limits.MAX_COLUMNS:,} columns. Split it."
    )


def _from_workbook(data: bytes, path: Path, layouts: Layouts, most_rows: int | None) -> Table:
    import openpyxl

    def records(sheet: "openpyxl.worksheet.worksheet.Worksheet") -> Iterator[Record]:
        sheet.reset_dimensions()  # some programs record the wrong size
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if any(cells := _trimmed([_cell_text(value) for value in values], path, line)):
                yield line, cells

    with office_file(data, path, "an .xlsx") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        tops = [list(islice(records(sheet), _HEADER_WITHIN)) for sheet in sheets]
        fitting = [sheet for sheet, top in zip(sheets, tops, strict=True) if _header(top, layouts)]
        if not fitting:
            raise _no_header(str(path), chain.from_iterable(tops), layouts)
        if len(fitting) > 1:
            names = " and ".join(repr(sheet.title) for sheet in fitting[:2])
            raise InputError(f"{path}: the sheets {names} both hold such a table. Keep one, or join them.")
        _refuse_uncalculated(zipfile.ZipFile(file), path)
        return _table(records(fitting[0]), str(path), layouts, None, most_rows)


def _refuse_uncalculated(book: zipfile.ZipFile, path: Path) -> None:
    """A formula that a script wrote has no value yet, and would pass for a blank cell."""
    for name in book.namelist():
        if name.startswith("xl/worksheets/") and (cell := _UNCALCULATED.search(book.read(name))):
            raise InputError(
                f"{path}: the formula in {cell[1].decode()} has no value. "
                "Open the file in a spreadsheet and save it."
            )


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # an id typed as 7 is stored as 7.0
    return "" if value is None else re.sub("(?:_x000D_|\r)\n?", "\n", str(value))


def _header(records: Iterable[Record], layouts: Layouts) -> Record | None:
    """The first row that fits a layout. A lone title such as "Prompt" yields to a wider header."""
    fitting = []
    for line, cells in records if any(layouts) else _first_row(list(records)):
        keys = [column_key(cell) if len(cell) < 200 else "" for cell in cells]
        if any(set(layout) <= set(keys) for layout in layouts):
            fitting.append((line, keys))
    wide = (record for record in fitting if sum(map(bool, record[1])) > 1)
    return next(wide, fitting[0] if fitting else None)


def _first_row(records: Sequence[Record]) -> list[Record]:
    """Find a header of unknown names. Under a lone heading, a row with a comma in it is still a row."""
    wide = next((at for at, (_, cells) in enumerate(records) if sum(map(bool, cells)) > 1), 0)
    if wide:
        cells = records[wide][1]
        is_short = all(len(cell.split()) <= 3 and not cell.endswith(("?", "!")) for cell in cells)
        if is_short and not any(any(row[len(cells) :]) for _, row in records[wide:]):
            return [records[wide]]
    first = list(records[:1])
    return (
        []
        if any(len(cell) > 100 or _SENTENCE.search(cell) for _, cells in first for cell in cells)
        else first
    )


def _no_header(source: str, records: Iterable[Record], layouts: Layouts) -> InputError:
    if not any(layouts):
        return InputError(f"{source} has no header row. Add one, with a short name for each column.")
    wanted = "; or ".join(", ".join(layout) for layout in layouts)
    rows = [(line, {column_key(cell[:200]) for cell in cells}) for line, cells in records]
    if not rows:
        return InputError(f"{source} has no rows to read. It needs a header with the columns {wanted}.")
    matches = [(len(keys & set(layout)), -line, layout, keys) for line, keys in rows for layout in layouts]
    count, line, layout, keys = max(matches, key=lambda match: match[:2])
    if not count:
        return InputError(f"{source} has no header row. Add one with the columns {wanted}.")
    lacking = ", ".join(name for name in layout if name not in keys)
    return InputError(f"{source}, line {-line}: the header lacks {lacking}. The columns needed are {wanted}.")


def _table(
    records: Iterator[Record], source: str, layouts: Layouts, delimiter: str | None, most_rows: int | None
) -> Table:
    top = list(islice(records, _HEADER_WITHIN))
    header = _header(top, layouts)
    assert header is not None
    start, keys = header
    columns = tuple(filter(None, keys))
    blank = Table(source, columns, (), delimiter)
    headings = next(cells for line, cells in top if line == start)
    if twice := next((key for key in columns if columns.count(key) > 1), None):
        typed = " and ".join(repr(cell) for cell, key in zip(headings, keys, strict=True) if key == twice)
        raise blank.fault(Row(start, {}), f"two columns are named {twice} ({typed}). Rename or remove one.")
    width = max(index for index, key in enumerate(keys) if key) + 1
    rows: list[Row] = []
    for line, cells in chain(top, records):
        if line <= start or cells == headings:  # joined files repeat their header
            continue
        padded = cells + [""] * (len(keys) - len(cells))
        row = Row(line, {key: cell for key, cell in zip(keys, padded, strict=False) if key})
        if delimiter and any(cells[width:]):
            raise blank.fault(
                row,
                f"the row has more cells than the header. Put any cell that holds {delimiter!r} "
                "in quotation marks, or name the extra column.",
            )
        rows.append(row)
        if len(rows) == most_rows:
            break
    return Table(source, columns, tuple(rows), delimiter)
