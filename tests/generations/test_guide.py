"""docs/checkpoints.md, command by command."""

import re
import shlex
import tomllib

import pytest

from tests.support.generations import batch_answer, read_rows, story, write_rows
from tests.support.pages import page as read_page
from tests.support.pages import python_blocks
from tests.support.provider import Provider
from tests.support.workspace import Space
from writebench_dagster.board.curves import in_natural_order
from writebench_dagster.config.load import settings_from

GUIDE = "docs/checkpoints.md"
QUALITY = {"out/base": 0.5, "out/checkpoint-200": 0.7, "out/checkpoint-1000": 0.4}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", read_page(GUIDE), re.S)


def run_batch(root, words):
    """Stand in for vLLM, which needs a GPU."""
    given = dict(zip(words[2::2], words[3::2], strict=True))
    model, requests = given["--model"], read_rows((root / given["-i"]).read_text())
    answers = [batch_answer(each, story(QUALITY[model], each["custom_id"]), model=model) for each in requests]
    write_rows(root / given["-o"], answers)


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    provider = Provider()
    space = Space(tmp_path_factory.mktemp("guide"), provider.url).configure([], limit=8, pairwise_calls=16)
    try:
        for line in "".join(blocks("sh")).splitlines():
            command, _, status = line.partition("  # exit status ")
            command, _, kept = command.partition(" > ")
            words = shlex.split(command)
            if words[0] == "vllm":
                run_batch(space.root, words)
                continue
            if words[1] == "run" and "--revision" in words:
                space.configure(["tuned"], limit=8, pairwise_calls=16)
            said = space.cli(*words[1:], status=int(status or 0)).stdout
            if kept:
                (space.root / kept).write_text(said, encoding="utf-8")
    finally:
        provider.close()
    return space


def test_the_guide_goes_from_generations_to_a_curve_and_a_failing_gate(followed, monkeypatch):
    assert list(followed.board()) == ["tuned@step-200", "tuned", "tuned@step-1000"]
    assert (followed.root / "gate.md").read_text(encoding="utf-8").startswith("### Failed: tuned@step-1000")
    assert len(read_rows((followed.root / "preferences.jsonl").read_text())) == 8
    monkeypatch.chdir(followed.root)
    names = {}
    exec(python_blocks(GUIDE)[0], names)
    assert names["figures"].score.to_dict() == pytest.approx({200: 70, 1000: 40}, abs=6)
    served, sweep = map(tomllib.loads, blocks("toml"))
    rows = settings_from(served | sweep, followed.root).config.models
    assert len(rows) == 4 and f"`{rows[-1].name}`" in read_page(GUIDE)


def test_the_curve_is_drawn_in_order_beside_its_base_and_fits_a_phone(followed, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((followed.root / "report" / "index.html").as_uri())
    page.get_by_role("link", name="Checkpoints").click()
    assert [title.split()[0] for title in page.locator("h3").all_inner_texts()] == [
        *("Score", "Elo", "Failed", "Slop", "Length")
    ]
    score = page.locator(".chart .narrow").first
    base, early, late = (
        score.locator(f'[aria-label^="{name}:"]').evaluate("mark => mark.getBoundingClientRect().toJSON()")
        for name in ("tuned", "tuned@step-200", "tuned@step-1000")
    )
    assert early["x"] < late["x"] and early["y"] < base["y"] < late["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize(
    "revisions",
    [
        ["step-200", "step-1000", "step-2k", "final"],
        ["epoch-0.5", "epoch-1.25", "epoch-1.5", "epoch-10"],
        ["v1.2", "v1.9", "v1.10"],
        ["2026-09-30", "2026-10-01"],
    ],
)
def test_revisions_take_their_natural_order(revisions):
    assert in_natural_order(revisions[::-1]) == revisions
