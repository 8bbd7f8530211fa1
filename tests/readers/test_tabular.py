import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from writebench_dagster.errors import InputError
from writebench_dagster.readers.tabular import read_table

COLUMNS = ("judge_lab", "score")
CLEAN = [("café", 3.5), ("b", 1.25)]


def read(path):
    table = read_table(path, COLUMNS)
    return list(
        zip((table.name(row, "judge_lab") for row in table.rows), table.numbers("score"), strict=True)
    )


@pytest.fixture
def from_csv(tmp_path):
    def save_and_read(text, codec="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(codec))
        return read(tmp_path / "t.csv")

    return save_and_read


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "judge_lab,score\ncafé,3.5\nb,1.25",
        "Judge Lab ; SCORE\r\ncafé;3,5\r\nb;1,25\r\n",
        "JudgeLab\tscore\ncafé\t3.5\nb\t1.25\n",
        'judge-lab,score\n"café","3,5"\nb,"1,25"\n',
        "Scores, March;;\n\n;;\njudge_lab;score;\n\ncafé;3,5;\n;;\nb;1,25;\n",
        "sep=;\njudge_lab;score\ncafé;3.5\nb;1.25\n",
        ",score,notes,judge_lab\n0,3.5,,café\n1,1.25,fine,b\n",
        "judge_lab,score\ncafé,3.5\njudge_lab,score\nb,1.25\n",
        "```csv\njudge_lab, score\ncafé, 3.5\nb, 1.25\n```\n",
    ],
)
def test_a_table_is_the_same_however_it_was_saved(from_csv, text, codec):
    assert from_csv(text, codec) == CLEAN


def test_missing_numbers_are_none(from_csv):
    assert from_csv("judge_lab,score\na,\nb,N/A\nc,NaN\nd,0") == [
        ("a", None),
        ("b", None),
        ("c", None),
        ("d", 0),
    ]


def test_three_decimals_are_settled_by_their_neighbours(from_csv):
    assert from_csv('judge_lab,score\na,"3,333"\nb,"2,5"') == [("a", 3.333), ("b", 2.5)]
    assert from_csv("judge_lab;score\na;3,333") == from_csv("judge_lab,score\na,3.333") == [("a", 3.333)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('a,"1,250"\nb,2.5', r"line 2: .* a fraction or thousands"),
        ('a,"2,5"\nb,1.250', r"line 3: .* a fraction or thousands"),
        ("a,3,5", "line 2: the row has more cells"),
        ('"two\nlines",1\nb,high', "line 4: score is 'high'"),
        ("a,inf", "line 2: score is 'inf'"),
        ("a,1e999", "line 2: score is '1e999'"),
        ('a,1\n"b,2\nc,3', "line 3: a quotation mark is not closed"),
        (",4", "line 2: judge_lab is empty"),
        ("a" + ",1" * 2000, "1,000 columns"),
    ],
    ids=lambda value: value[:16],
)
def test_a_doubtful_row_is_named(from_csv, rows, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        from_csv(f"judge_lab,score\n{rows}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\njudge,score\na,1", "line 2: the header lacks judge_lab"),
        ("judge_lab,score,Score\na,1,2", "line 1: two columns are named score"),
        ("a,1\nb,2", "no header row"),
        ("", "no rows"),
    ],
)
def test_a_doubtful_header_is_named(from_csv, text, message):
    with pytest.raises(InputError, match=message):
        from_csv(text)


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_from_the_sheet_that_fits(tmp_path):
    data = [["Scores"], [], [None, "Judge lab", "Score"], [None, "café", 3.5], [], [None, "b", "1,25"]]
    assert read(workbook(tmp_path / "t.xlsx", [["Read me"]], data)) == CLEAN
    with pytest.raises(InputError, match="both hold such a table"):
        read(workbook(tmp_path / "t.xlsx", data, data))


def test_a_formula_with_no_value_is_not_a_blank(tmp_path):
    with pytest.raises(InputError, match="formula in B2 has no value"):
        read(workbook(tmp_path / "t.xlsx", [COLUMNS, ["a", "=1+2"]]))


CELLS = st.text("ab é,;\t|\"\n'", min_size=1, max_size=8).map(lambda text: f"x{text}x")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_written_cells_come_back(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([COLUMNS, *rows])
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.write_bytes(text.getvalue().encode())
    assert [tuple(row.cells.values()) for row in read_table(path, COLUMNS).rows] == rows
