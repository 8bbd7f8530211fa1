"""Any text can be stored, at any size."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.provider import simulated
from writebench_dagster.store.files import FolderFiles
from writebench_dagster.store.rows import PromptRow
from writebench_dagster.store.tables import Tables

RUSSIAN = "Старый паромщик пересчитал монеты и молча оттолкнулся от берега. "


def round_trip(folder, *texts):
    tables = Tables(FolderFiles(folder))
    rows = [PromptRow(prompt_id="1", category="", title="", text=text, modifiers=[text]) for text in texts]
    tables.write("t.parquet", PromptRow, rows)
    return rows, tables.read("t.parquet", PromptRow)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.text(max_size=20), max_size=4))
def test_rows_come_back_as_they_went_in(tmp_path_factory, texts):
    written, read = round_trip(tmp_path_factory.mktemp("table"), *texts)
    assert read == written


@pytest.mark.parametrize("text", [RUSSIAN * 80_000, '"\n' * 2**20], ids=["Cyrillic", "escapes"])
def test_a_row_of_many_megabytes(tmp_path, text):
    written, read = round_trip(tmp_path, "small", text, "small")
    assert read == written


def test_half_of_a_surrogate_pair_is_replaced(tmp_path):
    _, (row,) = round_trip(tmp_path, "cut \ud83d")
    assert (row.text, row.modifiers) == ("cut ?", ["cut ?"])


def test_a_long_russian_story_is_stored_and_judged(space, provider):
    def respond(call):
        return f"{simulated(call, 10)} {RUSSIAN * 170}" if call.kind == "draft" else None

    provider.respond = respond
    assert space.configure(["w-70"], suites={"longform": {"limit": 1}}).run()["failed"] == 0
    row = space.board()["w-70"]
    assert (row["judged"], row["expected"]) == (1, 1) and row["length"] > 11_000
    assert space.table("drafts", "longform").text[0].count("паромщик") == 8 * 170
