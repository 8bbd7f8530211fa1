"""The command itself, and what all the commands that pay have in common."""

import json
import os
import pty
import re
from importlib.metadata import version

import pytest

from tests.suites.voice.simulated import reply
from tests.support.workspace import free_port
from writebench_dagster.cli.main import COMMANDS, GROUPS

PRICE = {"price": {"input": 1, "output": 1}}


def test_version_and_grouped_help(space):
    assert space.cli("--version").stdout == f"writebench {version('writebench')}\n"
    shown = space.cli("--help").stdout
    assert re.findall(r"^(\w[\w ]*):$", shown, re.M) == ["Options", *GROUPS]
    assert re.findall(r"^  ([a-z][a-z-]+)  ", shown, re.M) == list(COMMANDS)


@pytest.mark.parametrize("command", ["score", "env", "try-judge"])
def test_a_call_that_was_given_up_names_the_flag_that_retries_it(space, provider, command):
    space.configure(["w-50"], ["judge", "judge-mute"], judges_on_panel=["judge"]).run()
    (space.root / "a.txt").write_text("A story.")
    panel = json.dumps({"judge_models": ["judge-mute"], "judge_base_url": provider.url})
    arguments = {
        "score": ["a.txt", "--judge", "judge-mute"],
        "env": ["creative-writing", "-m", "w", "-n", 1, "-r", 1, "-b", provider.url, "-a", panel],
        "try-judge": ["judge-mute", "--sample", 1],
    }[command]
    provider.respond = lambda call: "No comment." if call.model == "judge-mute" else None
    said = space.cli(command, *arguments, status=3).stderr
    assert re.findall(r"`(\S+) --retry-failed`", said) == [command]
    space.cli(command, *arguments, "--retry-failed", status=3)
    assert provider.count(model="judge-mute") == 6


@pytest.mark.parametrize("command", ["compare", "score", "try-judge", "env", "write", "init"])
def test_on_a_terminal_every_command_asks_and_a_no_spends_nothing(space, provider, command):
    writers = [{"id": name, **PRICE} for name in ("w-50-a", "w-50-b")]
    judges = [{"id": name, **PRICE} for name in ("judge", "judge-b")]
    creative = {"iterations": 1, "limit": 8, "pairwise_calls": 12, "judges": ["judge"]}
    space.configure(writers, judges, {"creative": creative, "voice": {}})
    if command in ("compare", "try-judge"):
        space.run("--suite", "creative")
    (past := space.root / "past").mkdir()
    for number in range(2):
        (past / f"{number}.txt").write_text(" ".join(f"word{number}{n}" for n in range(40)))
    arguments = {
        "compare": ["w-50-a", "w-50-b", "--budget", 1],
        "score": ["past", "--judge", "judge"],
        "try-judge": ["judge-b"],
        "env": ["check-creativity", "-m", "w-50-a", "-b", provider.url],
        "write": ["Write 100 words on toast."],
        "init": ["--voice", "--from", "past"],
    }[command]
    provider.forget()
    provider.respond = reply
    ours, theirs = pty.openpty()
    with space.start(command, *arguments, stdin=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"Go on?" not in shown:
            shown += os.read(ours, 4096)
        os.write(ours, b"n\n")
        process.communicate()
    os.close(ours)
    assert re.search(rb"About \d+ calls, for about \$0\.\d+\. Go on\?", shown)
    assert (process.returncode, provider.count()) == (0, 0)


def test_the_ui_warns_of_an_address_that_others_can_reach(space):
    """The folder has no config, so no server starts."""
    for host, is_warned in (("0.0.0.0", True), ("127.0.0.1", False)):
        said = space.cli("ui", "--host", host, "--port", free_port(), status=2).stderr
        assert ("no login" in said) is is_warned
