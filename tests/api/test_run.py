"""`Workspace.run` and its tables, as a script or a notebook uses them."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError

import pandas as pd
import pytest

import writebench_dagster as wb
from tests.support.pages import python_blocks
from tests.support.provider import error

CENT = {"price": {"input": 0, "output": 50}, "max_tokens": 200}  # each reply costs a cent


@pytest.mark.slow
def test_the_documented_examples_run_and_print_only_what_they_ask_to(space, provider):
    (readme,), guide = python_blocks("README.md"), python_blocks("docs/python.md")
    assert readme == guide[0] and len(readme.strip().replace("\n\n", "\n").splitlines()) == 5
    space.configure()
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(guide)], cwd=space.root, capture_output=True, text=True
    )
    estimate, spent, _, first, second, scores = done.stdout.splitlines()
    assert (done.stderr, provider.count()) == ("", 22)
    assert (estimate, spent) == (
        "About 22 calls, for about $0.00.",
        "22 calls, 0 reused, 0 failed. Cost: $0.00.",
    )
    assert "w-70" in first and "w-30" in second and scores.endswith("] 0.0")


def test_it_runs_inside_an_event_loop_and_on_another_thread_in_silence(space, provider, capfd):
    workspace = wb.Workspace(space.configure(["w-30"]).root / "writebench.toml")

    async def notebook_cell():
        result = workspace.run()
        await asyncio.sleep(0)
        return result, asyncio.get_event_loop() is asyncio.get_running_loop()

    result, has_its_loop = asyncio.run(notebook_cell())
    assert (result.calls, result.complete, has_its_loop) == (8, True, True)
    space.configure()
    with ThreadPoolExecutor() as threads:
        assert threads.submit(workspace.run).result().calls == 14
    assert capfd.readouterr() == ("", "")
    with pytest.raises(FrozenInstanceError):
        result.calls = 0


@pytest.mark.slow
def test_a_callers_logging_is_left_alone_and_an_event_loop_hears_no_warning(space):
    script = """
import asyncio, logging, writebench_dagster as wb
logging.basicConfig(filename="mine.log", filemode="w")
async def cell():
    wb.Workspace().run()
asyncio.run(cell())
logging.warning("still open")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=space.configure().root, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert (space.root / "mine.log").read_text() == "WARNING:root:still open\n"


@pytest.mark.slow
def test_the_budgets_hold_and_an_unfinished_run_says_why(space, provider):
    top = {"budget_usd": 0.02, "total_budget_usd": 0.06}
    workspace = wb.Workspace(space.configure([{"id": "w-50", **CENT}], top=top, limit=8).root)
    assert workspace.estimate().to_json() == space.run("--dry-run") and provider.count() == 0
    results = [workspace.run(), workspace.run(budget_usd=0.03), workspace.run(budget_usd=5)]
    assert [result.cost_usd for result in results] == [0.02, 0.03, 0.01]
    assert not any(result.complete for result in results) and "total_budget_usd" in results[-1].stopped[0]
    calls = workspace.calls()
    assert (len(calls), calls.cost_usd.sum()) == (provider.count(), pytest.approx(0.06))
    assert calls["at"].is_monotonic_increasing and set(calls.stage) == {"drafts", "judgments"}


def test_a_refused_key_is_a_result_and_a_missing_one_an_error(space, provider, capfd):
    provider.respond = lambda call: error(401, "Incorrect API key")
    workspace = wb.Workspace(space.configure(endpoint={"api_key_env": "NO_SUCH_KEY"}).root)
    with pytest.raises(wb.InputError, match="needs the key NO_SUCH_KEY"):
        workspace.run()
    assert provider.count() == 0
    (space.root / ".env").write_text("NO_SUCH_KEY=sk-0123456789abcdef")
    result = workspace.run()
    assert not result.complete and "Check NO_SUCH_KEY" in result.stopped[0]
    assert workspace.leaderboard().empty and "elo" in workspace.leaderboard()
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_the_tables_match_the_board_through_renames_removals_and_a_new_judge(space):
    workspace = wb.Workspace(space.configure(["w-30", "w-70", "w-50"], iterations=2).root)
    assert workspace.drafts().empty and "text" in workspace.drafts()
    workspace.run()
    space.configure(["w-30", {"id": "w-70", "name": "best"}], ["judge-new"], limit=3)
    workspace.run()
    board = workspace.leaderboard()
    assert json.loads(board.to_json(orient="records")) == space.json("leaderboard")
    board = board.set_index("model").sort_index()
    drafts, judgments, matchups = workspace.drafts(), workspace.judgments(), workspace.matchups()
    assert drafts.groupby("model").size().to_dict() == board.drafts.to_dict() == {"best": 3, "w-30": 3}
    assert list(judgments.groupby("model").score.mean()) == pytest.approx(list(board.score))
    assert set(judgments.judge) == set(matchups.judge) == {"judge-new"}
    assert len(matchups) == board.pairs_judged.sum() and set(matchups.first_model) == {"best", "w-30"}
    everything = workspace.drafts(everything=True)
    pd.testing.assert_frame_equal(everything.drop(columns="on_board"), space.table("drafts"))
    assert len(everything) == 24 and list(workspace.leaderboard(board=1).model) == ["w-70", "w-50", "w-30"]
