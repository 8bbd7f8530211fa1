"""The example of docs/benchmarks.md, added to a copy of the project."""

import json
import re
import shutil

import pytest

from tests.support.pages import page
from tests.support.provider import rubric_reply
from tests.support.workspace import REPOSITORY


@pytest.mark.slow
def test_one_module_and_one_folder_make_a_benchmark_whose_code_can_be_edited(space, provider, tmp_path):
    clone = tmp_path / "clone"
    for folder in ("writebench_dagster", "data"):
        shutil.copytree(REPOSITORY / folder, clone / folder)
    files = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", page("docs/benchmarks.md"), re.S | re.M))
    for name, text in files.items():
        (clone / name).parent.mkdir(exist_ok=True)
        (clone / name).write_text(text, encoding="utf-8")
    assert {name.rpartition("/")[0] for name in files} == {"data/limericks", "writebench_dagster/suites"}

    def command(*arguments):
        with space.start(*arguments, "--format", "json") as process:
            out, err = process.communicate()
        assert process.returncode == 0, err
        return json.loads(out)

    def respond(call):
        if call.kind == "draft":
            return "\n".join([call.model] * (5 if call.model == "good" else 4))
        return rubric_reply(call.text, lambda: 16 if "good" in call.text else 8)

    provider.respond, space.env["PYTHONPATH"] = respond, str(clone)
    space.configure(["poor", "good"], suites={"limericks": {}})
    assert command("run")["calls"] == 16
    rows = [(row["model"], row["score"], row["five_lines"]) for row in command("leaderboard")]
    assert rows == [("good", 80, 1), ("poor", 40, 0)]
    command("report")
    assert "The share of drafts that have five lines." in (space.root / "report" / "index.html").read_text()

    module = clone / "writebench_dagster" / "suites" / "limericks.py"
    module.write_text(module.read_text().replace("5 * fmean", "2.5 * fmean"))
    assert command("run")["calls"] == 0
    assert [row["score"] for row in command("leaderboard")] == [40, 20]
    assert space.table("judgments", "limericks").score.mean() == pytest.approx(30)
