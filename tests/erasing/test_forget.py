"""writebench forget"""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.end_to_end.test_five_suites import SUITES, respond
from tests.suites.task.simulated import judge
from tests.support.dagster_ui import instance_of, materialized
from tests.support.provider import simulated
from tests.support.workspace import priced

SECRET = priced("w-77-unreleased", name="Codename Heron")
MARK = "xyzzy"  # in each of its drafts, and in what judges say of them
OTHERS = [priced("w-30"), priced("w-90")]


def marked(call):
    reply = respond(call) or simulated(call)
    if call.model == SECRET["id"]:
        return reply.replace("]] ", f"]] {MARK} ", 1)
    return (
        reply.replace("Read closely.", f"It says {MARK}.").replace("Weighed.", MARK)
        if MARK in call.text
        else reply
    )


def traces(content):
    return [word for word in (SECRET["id"], SECRET["name"], "Heron", MARK) if word.encode() in content]


def assert_forgotten(space, suites=("creative",)):
    assert traces(space.stored_bytes(".")) == []
    assert not [path for path in space.root.rglob("*") if traces(path.name.encode())]
    for suite in suites:
        assert set(space.board("--suite", suite)) == {"w-30", "w-90"}
    for table in space.root.rglob("*.parquet"):  # which is compressed
        assert traces(pd.read_parquet(table).to_csv().encode()) == []


@pytest.mark.slow
def test_nothing_of_it_is_left_in_any_file_and_its_money_still_counts(space, provider):
    provider.respond = marked
    suites = SUITES | {"creative": {"limit": 4, "iterations": 1, "pairwise_calls": 16}}
    space.configure([OTHERS[0], SECRET | {"name": "Heron 1"}], [priced("judge")], suites=suites).run()
    space.configure([OTHERS[0], SECRET, OTHERS[1]], [priced("judge")], suites=suites).run()
    space.cli("report")
    spent, scores = sum(space.ledger("charged_usd")), {m: row["score"] for m, row in space.board().items()}
    assert len(traces(space.stored_bytes("."))) == 4
    for name in (SECRET["id"], SECRET["name"], "Heron 1"):
        assert "still names" in space.cli("forget", name, "--yes", status=2).stderr

    space.configure(OTHERS, [priced("judge")], suites=suites)
    assert "Codename Heron" in space.cli("forget", "Codename Hern", status=2).stderr
    asked = space.cli("forget", SECRET["name"], status=2)
    assert "This erases" in asked.stdout and "--yes" in asked.stderr and MARK.encode() in space.stored_bytes()
    space.cli("forget", SECRET["name"], "--yes")

    assert_forgotten(space, SUITES)
    assert sum(group["charged_usd"] for group in space.json("calls", "--by", "day")) == pytest.approx(spent)
    assert (space.root / "report/index.html").is_file() and len(space.json("leaderboard", "--history")) >= 2
    assert all(row["score"] == scores[model] for model, row in space.board().items())
    provider.forget()
    shutil.rmtree(space.root / ".writebench/tables")  # the others' replies are still in the ledger
    assert space.run()["calls"] == 0


@pytest.mark.slow
def test_an_imported_checkpoint_and_a_judge_can_be_forgotten(space, provider):
    provider.respond = marked
    space.configure(OTHERS, [{"id": "judge-h", "name": "judge Heron"}]).run()
    drafts = space.table("drafts").query("model == 'w-30'")
    rows = (
        {"prompt_id": id_, "output": f"[[q=0.6]] {MARK} " + " ".join(f"{id_}word{n}" for n in range(60))}
        for id_ in drafts.prompt_id
    )
    (file := space.root.parent / "tuned.jsonl").write_text("\n".join(map(json.dumps, rows)))
    space.cli("import", file, "--model", SECRET["id"])
    space.run()
    assert SECRET["id"] in space.board()
    space.configure(OTHERS).cli("report")
    for name in (SECRET["id"], "judge Heron"):
        space.cli("forget", name, "--yes")
    assert "judged by a forgotten judge" in space.cli("leaderboard").stdout
    assert_forgotten(space)


def test_a_longer_name_and_a_row_with_the_same_id_are_left_alone(space):
    kept = [{"id": "w-30", "name": "gpt-4.1"}, "w-70"]
    space.configure(kept).run()
    space.configure([*kept, {"id": "w-70", "name": "gpt-4", "temperature": 0.2}]).run()
    said = space.configure(kept).cli("forget", "gpt-4", "--yes").stdout
    assert "the name gpt-4\n" in said and "on 1 board" in said and "nothing of w-70" in said
    with instance_of(space) as instance:
        assert set(materialized(instance, "drafts")) == {"1|gpt-4.1", "1|w-70"}
    assert space.json("leaderboard", "--history")[-1]["reasons"] == ["a model was forgotten"]


def test_a_model_that_gave_the_reference_answer_takes_no_other_models_verdicts_with_it(space, provider):
    answer = "[[q=0.9]] The refund takes five working days, and goes back to the card that you paid with."
    (space.root / "cases.csv").write_text(
        f'prompt,reference\nWhere is it?,"{answer}"\nHow long?,"{answer}"\n'
    )
    suites = {"help": {"kind": "task", "prompts": "cases.csv", "context": ["reference"], "pairwise_calls": 0}}

    def respond(call):
        if call.kind == "draft":
            return answer if call.model == SECRET["id"] else None
        return f"{call.identity}\n{judge(call)}"

    provider.respond = respond
    space.configure([*OTHERS, SECRET], suites=suites).run()
    assert (
        "2 about its drafts"
        in space.configure(OTHERS, suites=suites).cli("forget", SECRET["id"], "--yes").stdout
    )
    shutil.rmtree(space.root / ".writebench/tables")
    assert space.run()["calls"] == 0


# The command, which dies when it comes to the step that is named first.
KILLED = """
import os, sys
from writebench_dagster.api import forget
from writebench_dagster.cli.main import main
setattr(forget, sys.argv.pop(1), lambda *_: os._exit(9))
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("step", ["erase_from_files", "erase_history"])
def test_it_can_be_finished_after_a_kill(space, provider, step):
    provider.respond = marked
    space.configure([OTHERS[0], SECRET, OTHERS[1]], pairwise_calls=16).run()
    space.configure(OTHERS, pairwise_calls=16)
    killed = subprocess.run(
        [sys.executable, "-c", KILLED, step, "forget", SECRET["id"], "--yes"], cwd=space.root
    )
    assert killed.returncode == 9
    assert "interrupted" in space.cli("backup", "../half.zip", status=2).stderr
    space.cli("forget", SECRET["id"], "--yes")
    assert_forgotten(space)
