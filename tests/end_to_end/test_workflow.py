"""The GitHub Actions workflow: actionlint reads it, and its steps run against a stand-in for `gh`."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.needs import program
from tests.support.workspace import REPOSITORY, Space, priced

WORKFLOW = REPOSITORY / "examples/github/leaderboard.yml"
GH = """#!/bin/sh
release="$RELEASES/$3"
[ "$2" = create ] && exec mkdir -p "$release"
[ -d "$release" ] || exit 1
case $2 in
    view) ls "$release" ;;
    download) cp "$release/$5" "$7" ;;
    upload) [ ! -e "$release/$(basename "$4")" ] && cp "$4" "$release" ;;
    delete-asset) rm "$release/$4" ;;
    *) exit 2 ;;
esac
"""


def test_actionlint_finds_nothing():
    found = subprocess.run([program("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert (found.returncode, found.stdout) == (0, "")


@pytest.mark.slow
def test_it_keeps_its_state_between_runners_and_never_pays_again_without_it(tmp_path, provider):
    workflow = yaml.safe_load(WORKFLOW.read_text())
    steps = [step for step in workflow["jobs"]["refresh"]["steps"] if "run" in step][
        1:
    ]  # all but the install
    (tmp_path / "gh").write_text(GH)
    (tmp_path / "gh").chmod(0o755)
    release = tmp_path / "releases" / workflow["env"]["STATE"]

    def job(name, budget, first_run="", count=None):
        """Run the steps on a new runner, and give the site's folder, or else the error that stopped them."""
        runner = Space(tmp_path / name, provider.url)
        runner.configure([priced(model, max_tokens=200) for model in ("w-30", "w-70")])
        env = (
            runner.env
            | workflow["env"]
            | {"BUDGET_USD": budget, "FIRST_RUN": first_run, "GITHUB_RUN_ID": name}
        )
        env |= {"PATH": f"{tmp_path}:{Path(sys.executable).parent}:{env['PATH']}"}
        env |= {"RELEASES": str(release.parent), "RUNNER_TEMP": str(Space(tmp_path / f"{name}-temp").root)}
        for step in steps[:count]:
            done = subprocess.run(
                ["bash", "-e", "-c", step["run"]], cwd=runner.root, env=env, capture_output=True, text=True
            )
            if done.returncode:
                return done.stdout + done.stderr
        return runner.root / "site"

    assert "No stored workspace" in job("none", "1") and provider.count() == 0
    job("first", "0.05", first_run="true")
    assert provider.count("draft") == 5
    site = job("second", "1")
    assert "w-70" in (site / "creative/index.html").read_text() and provider.count("draft") == 8
    assert [path.suffix for path in release.iterdir()] == [".zip"] * 2
    job("lost", "1", count=1)  # its runner dies before it can save
    assert "did not save its workspace" in job("after", "1") and max(c.attempt for c in provider.calls) == 1
