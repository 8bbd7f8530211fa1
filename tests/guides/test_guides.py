"""The guides in docs/guides/, step by step."""

import json
import re
import zipfile

import openpyxl
import pytest

from tests.eqbench.histories import ELO, PROMPTS, RUBRIC, RUNS, load, ratings, runs, save
from tests.guides.acme import MODELS, reader_with_a_key, serve
from tests.guides.reader import Reader, missing
from tests.suites.task.simulated import judge
from tests.support.pages import page
from tests.support.provider import FLAWS, simulated
from writebench_dagster.definitions import build_definitions
from writebench_dagster.readers.bundled import bundled_files

DESIGN = {
    "context": ["policy"],
    "template": "Answer this customer: {ticket}",
    "rubric": [
        {"name": "Correct", "guidance": "The decision follows the policy.", "weight": 3, "flaw": False},
        {"name": "Tone", "guidance": "Warm and plain.", "weight": 1, "flaw": False},
        {
            "name": "Invented promises",
            "guidance": "Offers that it does not allow.",
            "weight": 2,
            "flaw": True,
        },
    ],
    "language": "en",
    "max_words": None,
    "cases": [],
}


@pytest.mark.parametrize(
    ("shown", "is_stale"),
    [
        ("1≈ acme/large  79.9 ±2.1\n...\nThe report is now at report/index.html", False),
        ("Model  Wins  Price", True),
        ("The board was published.", True),
    ],
)
def test_only_output_of_another_shape_makes_a_guide_stale(shown, is_stale):
    printed = "Model Score\n2 acme/large 8.0 ±11.5\nThe report is now in\n  report/index.html"
    assert bool(missing(shown, printed)) == is_stale


def test_picking_a_model_then_ranking_them_all_pays_for_no_draft_twice(space, provider):
    reader_with_a_key("pick-a-model", space, provider).follow()
    assert list(space.board()) == [name for name in MODELS if name.startswith("acme/")]
    assert provider.count("draft") == 4 * 24
    board = re.search(r"```text\n(.*?)```", page("README.md"), re.S)[1]
    assert missing(board, space.cli("leaderboard").stdout) == []


@pytest.mark.slow
def test_a_spreadsheet_becomes_a_board_whose_writers_never_see_the_policy(space, provider):
    def answer(call):
        return json.dumps(DESIGN) if "Design the test." in call.text else judge(call) or simulated(call)

    book = openpyxl.Workbook()
    for row in [["Id", "Ticket", "Policy"], *([n, f"Where is parcel {n}?", "SECRET"] for n in range(20))]:
        book.active.append(row)
    book.save(space.root / "cases.xlsx")
    reader_with_a_key("own-task", space, provider, answer).follow()
    board = space.board("--suite", "support")
    assert [(name, row["judged"]) for name, row in board.items()] == [("acme/large", 20), ("acme/small", 20)]
    assert not any("SECRET" in call.text for call in provider.calls[1:] if call.kind == "draft")
    assert (space.root / "report" / "support" / "index.html").is_file()


@pytest.mark.slow
def test_a_leaderboard_gains_a_model_a_schedule_and_a_backup(space, provider):
    def ui(words):  # tests/end_to_end/test_dagster_ui.py starts the real one
        space.cli(*words[1:], "--help")

    reader_with_a_key("leaderboard", space, provider, stand_ins={"writebench ui": ui}).follow()
    assert list(space.board()) == ["acme/large", "acme/medium", "acme/small"]
    assert [provider.count("draft", f"acme/{name}") for name in ("large", "medium", "small")] == [8, 8, 16]
    definitions = build_definitions(space.root)
    (nightly,) = definitions.schedules
    assert (nightly.default_status.value, nightly.cron_schedule) == ("RUNNING", "0 2 * * *")
    names = {each.name for each in (nightly, *definitions.sensors, *definitions.jobs)}
    assert set(re.findall(r"`(creative_\w+)`", page("docs/guides/leaderboard.md"))) <= names
    assert "writebench.toml" in zipfile.ZipFile(space.root / "board.zip").namelist()


def eq_bench_checkout(space):
    """A data folder of three prompts, with our own templates and lists, and the results of two models."""
    save(space, "data/creative_writing_prompts_v3.json", PROMPTS)
    ours = bundled_files("creative")
    for name, text in {
        "creative_writing_criteria.txt": "\n".join(RUBRIC),
        "negative_criteria.txt": "\n".join(filter(FLAWS.match, RUBRIC)),
        "creative_writing_judging_prompt.txt": ours["v1/rubric_template.txt"],
        "pairwise_prompt.txt": ours["v1/pairwise_template.txt"],
        **{name: text for name, text in bundled_files("slop").items() if name.startswith("slop_list")},
    }.items():
        (space.root / "data" / name).write_text(text, encoding="utf-8")
    for name, results in ((RUNS, runs("w-45", "w-80", judge="other/judge")), (ELO, ratings("w-45", "w-80"))):
        renamed = json.dumps(results).replace("w-45", "acme/tiny").replace("w-80", "acme/large")
        (space.root / name).write_text(renamed, encoding="utf-8")


@pytest.mark.slow
def test_eq_benchs_files_gain_a_model_become_a_board_and_come_out_again(space, provider):
    serve(provider)
    endpoint = f"{provider.url}/chat/completions"
    (space.root / ".env").write_text(f"TEST_API_URL={endpoint}\nJUDGE_API_URL={endpoint}\n")
    eq_bench_checkout(space)
    Reader("eq-bench", space).follow()
    assert {call.model for call in provider.calls} == {"acme/small", "acme/medium", "other/judge"}
    assert [provider.count("draft", name) for name in ("acme/small", "acme/medium")] == [3, 3]
    assert {"acme/large", "acme/medium", "acme/small", "acme/tiny"} <= set(load(space, f"exported/{ELO}"))
