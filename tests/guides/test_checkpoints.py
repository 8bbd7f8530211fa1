"""docs/guides/checkpoints.md, and the examples of its reference page."""

import re
import tomllib
from functools import partial

import pytest

from tests.guides.acme import reader_with_a_key
from tests.support.generations import batch_answer, read_rows, story, write_rows
from tests.support.pages import page as read_page
from tests.support.pages import python_blocks
from tests.support.provider import Provider
from tests.support.workspace import Space
from writebench_dagster.config.load import settings_from

REFERENCE = "docs/checkpoints.md"
QUALITY = {"out/base": 0.5, "out/checkpoint-200": 0.7, "out/checkpoint-1000": 0.4}


def run_batch(root, words):
    """Stand in for vLLM, which needs a GPU."""
    given = dict(zip(words[2::2], words[3::2], strict=True))
    model, requests = given["--model"], read_rows((root / given["-i"]).read_text())
    answers = [batch_answer(each, story(QUALITY[model], each["custom_id"]), model=model) for each in requests]
    write_rows(root / given["-o"], answers)


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    provider = Provider()
    space = Space(tmp_path_factory.mktemp("guide"))
    stand_ins = {"vllm run-batch": partial(run_batch, space.root)}
    try:
        reader_with_a_key("checkpoints", space, provider, stand_ins=stand_ins).follow()
    finally:
        provider.close()
    return space


@pytest.mark.slow
def test_the_guide_goes_from_generations_to_a_curve_and_a_failing_gate(followed):
    assert list(followed.board()) == ["tuned@step-200", "tuned", "tuned@step-1000"]
    assert (followed.root / "gate.md").read_text(encoding="utf-8").startswith("### Failed: tuned@step-1000")
    assert len(read_rows((followed.root / "preferences.jsonl").read_text())) == 8


def test_the_examples_of_the_reference_give_the_curve_and_a_sweep(followed, monkeypatch):
    monkeypatch.chdir(followed.root)
    names = {}
    exec(python_blocks(REFERENCE)[0], names)
    assert names["figures"].score.to_dict() == pytest.approx({200: 70, 1000: 40}, abs=6)
    served, sweep = map(tomllib.loads, re.findall(r"```toml\n(.*?)```", read_page(REFERENCE), re.S))
    rows = settings_from(served | sweep, followed.root).config.models
    assert len(rows) == 4 and f"`{rows[-1].name}`" in read_page(REFERENCE)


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
