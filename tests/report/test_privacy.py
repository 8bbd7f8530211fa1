"""Marker strings in every private text, searched for in the whole site."""

import json
import re
import shutil

import pytest

from tests.suites.task import simulated as task
from tests.suites.voice import simulated as voice
from tests.support.provider import Provider, simulated
from tests.support.workspace import Space
from writebench_dagster import Workspace
from writebench_dagster.definitions import build_definitions
from writebench_dagster.errors import InputError

PLACES = ("guide", "story", "example", "research", "reference", "policy", "answer", "rubric")
MARKERS = {f"zq{place}" for place in PLACES}
COPIED = "My zqexample aunt kept bees behind the old chapel wall."
VOICE = {
    "voice.md": "I write plainly, as zqguide taught me.",
    "storytelling.md": "Open on a zqstory small thing.",
    "examples/bees.md": f"{COPIED} They stung nobody but the vicar, and he had earned it.",
    "tasks/tea.md": "## Brief\nOn tea.\n## Research\nThe zqresearch kettle boils in a minute.",
    "references/tea.md": "Our zqreference teapot came from a jumble sale in the wet spring of that year.",
}
TICKETS = "id,ticket,policy,reference answer,tone\nt1,Late.,zqpolicy,Say zqanswer now,Warm zqrubric\n"


def respond(call):
    """Writers copy what they were sent, and judges quote all that they see."""
    seen = " ".join(f"It lacks {marker}." for marker in sorted(set(re.findall(r"zq\w+", call.text))))
    if call.model == "voice-judge":
        return voice.reply(call).replace("It earns", f"{seen} It earns")
    if call.kind == "draft":
        return " ".join([simulated(call), *re.findall(r"(?:My|The|Policy:) zq[^.]*\.", call.text)])
    if call.kind == "pair":
        return json.dumps({"reasoning": f"One is warmer. {seen}"} | json.loads(task.judge(call)))
    return f"A fair try. {seen}\n{task.judge(call)}"


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    provider = Provider()
    provider.respond = respond
    space = Space(tmp_path_factory.mktemp("private"), provider.url)
    for name, text in {**{f"voice/{k}": v for k, v in VOICE.items()}, "tickets.csv": TICKETS}.items():
        (space.root / name).parent.mkdir(parents=True, exist_ok=True)
        (space.root / name).write_text(text)
    (space.root / "rubric.txt").write_text("Correct: Is {tone}.\nPadding (flaw): Could be cut.\n")
    support = {"kind": "task", "prompts": "tickets.csv", "rubric": "rubric.txt", "pairwise_calls": 2}
    support |= {"template": "Policy: {policy}. Answer: {ticket}", "context": ["policy", "reference answer"]}
    models = [
        {"id": "w-70", "price": {"input": 1, "output": 40}},
        {"id": "w-30", "name": "own wording", "template": "{prompt} Be brief."},
        {"id": "voice/references", "provider": "folder", "name": "author", "suites": ["voice"]},
    ]
    suites = {
        "voice": {"folder": "voice", "iterations": 1, "judges": ["voice-judge"]},
        "support": support | {"judges": ["judge"]},
    }
    try:
        space.configure(models, ["judge", "voice-judge"], suites).run()
    finally:
        provider.close()
    return space


def site_of(space):
    return "".join(path.read_text() for path in (space.root / "report").rglob("*.*"))


def markers_in(space):
    return set(re.findall(r"zq[a-z]+", site_of(space))) & MARKERS


@pytest.mark.slow
def test_private_texts_are_shown_only_on_request_and_an_earlier_build_leaves_none(private):
    private.cli("report", "--include-private")
    assert (
        markers_in(private) == MARKERS and "withheld" not in (private.root / "report/index.html").read_text()
    )
    Workspace(private.root).report()
    assert markers_in(private) == set()
    site = site_of(private)
    assert not any(words in site for words in ("kept bees", "jumble sale", "boils in a minute"))
    assert all(words in site for words in ("On tea.", "Answer: Late.", "It earns", "A fair try."))
    for page in (private.root / "report").rglob("*.html"):
        assert "Private material is withheld" in page.read_text(), page
    with pytest.raises(InputError, match="True or False"):
        Workspace(private.root).report(include_private="no")


def test_dagsters_report_follows_the_config(private, space):
    shutil.copytree(private.root, space.root, dirs_exist_ok=True)
    config = space.root / "writebench.toml"
    usual = config.read_text()
    for more, expected in (("\n[report]\ninclude_private = true\n", MARKERS), ("", set())):
        config.write_text(usual + more)
        job = build_definitions(config).resolve_job_def("voice_publish")
        [key] = [key for key in job.asset_layer.executable_asset_keys if key.path[-1] == "report"]
        assert job.execute_in_process(asset_selection=[key]).success
        assert markers_in(space) == expected
