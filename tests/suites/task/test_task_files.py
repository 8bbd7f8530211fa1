"""Tables, transcripts and rubrics as people type them."""

import pytest

from writebench_dagster.errors import InputError
from writebench_dagster.readers.conversations import read_conversation
from writebench_dagster.suites.rubric_files import parse_criteria
from writebench_dagster.suites.task.prompts import TaskTable, read_rows
from writebench_dagster.suites.task.starter import plain_start


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
        return tmp_path / "cases.csv"

    return write


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Ticket,Order no.\nWhere is it?,A0\nLate,A1", ["ticket", "order_no"]),
        (
            "What went wrong with your order?,1st reply\nLate,Sorry\nLost,Sorry",
            ["what_went_wrong_with_your_order", "1st_reply"],
        ),
        ("Tickets of March\n\nTicket,Channel\nLate,Text\nLost,Mail", ["ticket", "channel"]),
        ("Ticket\nHello, where is my parcel?\nLate, again", ["ticket"]),
        ("नीति,नेता\nक,ख\nग,घ", ["नीति", "नेता"]),
    ],
)
def test_the_header_is_found_whatever_it_says(table, text, columns):
    cases = read_rows(table(text))
    assert (list(cases[0].fields), len(cases)) == (columns, 2)
    prompts = TaskTable(cases, f"> {{{columns[0]}}}", None, [], {}).prompts()
    assert prompts[1].text == f"> {cases[1].fields[columns[0]]}"


def test_a_table_without_a_header_is_refused(table):
    with pytest.raises(InputError, match="no header row"):
        read_rows(table("My parcel has not come yet.,A0\nLate,A1"))


@pytest.mark.parametrize(
    ("header", "said"),
    [
        ("Title,Category,Specs", "Writers are sent: title, category, specs."),
        ("prompt,article,reference", "Writers are sent: prompt, article. Only judges see: reference."),
        (
            "Anfrage,System,Musterantwort",
            "Writers are sent: anfrage, system (as their system message). Only judges see: musterantwort.",
        ),
    ],
)
def test_a_start_without_a_model_says_who_sees_each_column(table, header, said):
    assert plain_start("Do it.", read_rows(table(f"{header}\na,b,c"))).columns == said


def test_a_transcript_keeps_a_speakers_own_words():
    typed = "System: Be kind.\n[10:02] Customer: It crashes.\nSystem: Windows 11\nSupport: Since when?"
    assert [(each.role, each.content) for each in read_conversation(typed, "here")] == [
        ("system", "Be kind."),
        ("user", "It crashes.\nSystem: Windows 11"),
        ("assistant", "Since when?"),
    ]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("冗長（flaw）：無駄", ("冗長", True, 1, "無駄")),
        ("Floskeln (Mangel, Gewicht 1,5): Leer.", ("Floskeln", True, 1.5, "Leer.")),
        ("Rude (flaw weight 2)", ("Rude", True, 2, "")),
        ("**Lies** [flaw] (×2): Untrue.", ("Lies", True, 2, "Untrue.")),
        ("Correct (weight: 3): By the policy.", ("Correct", False, 3, "By the policy.")),
        ("Correct: By the policy. (weight 0.5)", ("Correct", False, 0.5, "By the policy.")),
        (
            "Exact: Gives the load (weight in kg)\n  and the size.",
            ("Exact", False, 1, "Gives the load (weight in kg) and the size."),
        ),
        ("## Flaws (lower is better)\n# Agreed in March.\n- Padding", ("Padding", True, 1, "")),
    ],
)
def test_marks_are_read_as_people_write_them(text, read):
    [entry] = parse_criteria(text, "rubric.txt", has_weights=True).entries
    assert (entry.name, entry.flaw, entry.weight, entry.guidance) == read
