"""The suites' own figures and verdicts, and boards with little on them."""

import json
import re
from statistics import fmean

import pytest

from scripts.write_figures import PAGE, figures_page
from tests.suites.task import simulated as task
from tests.suites.voice import simulated as voice
from tests.support.provider import Provider, error, simulated
from tests.support.workspace import Space
from writebench_dagster.suites.figures import COMMON_FIGURES
from writebench_dagster.suites.registry import suite_class, suite_kinds

SUITES = {
    "longform": {"limit": 1, "judges": ["judge"], "models": ["w-70"]},
    "creative": {"limit": 2, "iterations": 1, "judges": ["judge"], "models": ["w-70"]},
    "voice": {"folder": "voice", "iterations": 2, "judges": ["voice-judge"]},
    "elements": {"limit": 1, "judges": ["grading-judge"], "models": ["w-70"]},
    "creativity": {"limit": 1, "models": ["w-70"]},
    "task": {"prompts": "tickets.csv", "rubric": "rubric.txt", "template": "{ticket}", "limit": 1}
    | {"checks": {"max_words": 5}, "judges": ["task-judge"], "models": ["w-70"]},
}
FILES = {
    "voice/voice.md": "I write plainly.",
    "voice/storytelling.md": "Open on a small thing.",
    "voice/examples/bees.md": "My aunt kept bees behind the old chapel wall.",
    "voice/tasks/tea.md": "## Brief\nOn tea.\n## Research\nA kettle boils in a minute.",
    "voice/references/tea.md": voice.piece(0.95, "tea"),
    "tickets.csv": task.TICKETS,
    "rubric.txt": task.RUBRIC,
}
NO_FIGURES = {"model", "lab", "dropped", "served", "tied_with_next"}


def respond(call):
    if call.model == "grading-judge":
        return "\n".join(f"{number}: 7" for number in re.findall(r"^(Q\d[A-J]?) ", call.text, re.M))
    if voice.JOBS["judge"] in call.text or voice.JOBS["draft"] in call.text:
        return voice.reply(call)
    if call.kind == "draft":
        return simulated(call, 40) + "\n\nShe waited." * 2  # enough for longform's penalty
    return task.judge(call) if call.model == "task-judge" else None


@pytest.fixture(scope="module")
def every(tmp_path_factory):
    """A workspace with a suite of each kind, and its report in `elsewhere`."""
    provider = Provider()
    provider.respond = respond
    space = Space(tmp_path_factory.mktemp("every"), provider.url)
    for name, text in FILES.items():
        (space.root / name).parent.mkdir(parents=True, exist_ok=True)
        (space.root / name).write_text(text)
    models = [
        *({"id": f"w-{level}", "price": {"input": 1, "output": level}} for level in (30, 70)),
        {"id": "voice/references", "provider": "folder", "name": "author", "suites": ["voice"]},
    ]
    try:
        space.configure(models, ["judge", "voice-judge", "grading-judge", "task-judge"], SUITES).run()
    finally:
        provider.close()
    out = space.root / "elsewhere"
    assert space.json("report", "--out", out) == {"index": str(out / "index.html")}
    return out


@pytest.fixture
def browser(shared_browser):
    return shared_browser


def open_first(page, site, pattern):
    page.goto(min(site.glob(pattern)).as_uri())


def rows_of(site, suite):
    return json.loads((site / suite / "data/board.json").read_text())["rows"]


def test_the_docs_have_the_suites_definitions():
    assert PAGE.read_text(encoding="utf-8") == figures_page(), "run scripts/write_figures.py"


@pytest.mark.slow
def test_every_figure_is_defined_and_every_method_works_a_draft_through(every, page):
    assert set(SUITES) == set(suite_kinds())
    for suite in SUITES:
        keys = {re.sub("_(low|high)$", "", key) for row in rows_of(every, suite) for key in row}
        assert keys - NO_FIGURES <= {*COMMON_FIGURES, *suite_class(suite).own_figures}, suite
        open_first(page, every, f"{suite}/index.html")
        headings = set(page.locator("#board thead th").all_inner_texts()) - {"Model"}
        assert headings == set(page.locator(".glossary dt").all_inner_texts()), suite

        open_first(page, every, f"{suite}/method.html")
        explained = page.locator("#figures + dl dt").all_inner_texts()
        assert headings <= set(explained) and len(explained) == len(set(explained)), suite
        result = float(page.locator(".working td").last.inner_text())
        page.click("#worked a")
        assert float(page.inner_text(".marks .total td")) == pytest.approx(result, abs=0.051), suite
        assert page.locator(".marks th[title='']").count() == 0, suite


@pytest.mark.parametrize(("suite", "scale"), [("creative", 5), ("task", 5), ("voice", 1), ("longform", 5)])
def test_the_worked_marks_come_to_the_mean_under_them(every, page, suite, scale):
    open_first(page, every, f"{suite}/method.html")
    marks = []
    for weight, value in page.eval_on_selector_all(
        ".working tbody tr", "rows => rows.map(row => [row.cells[1].innerText, row.cells[2].innerText])"
    ):
        if weight:
            marks.append((float(value), float(weight)))
        elif value:
            break
    assert float(value) == pytest.approx(scale * fmean(*zip(*marks, strict=True)), abs=0.3)


@pytest.mark.slow
def test_each_suite_shows_what_is_its_own(every, page):
    open_first(page, every, "index.html")
    [row] = rows_of(every, "longform")
    assert page.get_attribute(".spark", "aria-label") == ", ".join(f"{x:.1f}" for x in row["chapters"])
    assert "Chapter length" in page.inner_text("#board thead")
    open_first(page, every, "longform/method.html")
    assert re.search(r"Chapter 1 from [\d.]+, with 67% short paragraphs", page.inner_text(".working"))
    open_first(page, every, "longform/drafts/*/*")
    assert page.locator(".prose section").count() == 8
    assert page.locator(".opinion summary").all_inner_texts()[-2:] == ["On chapter 8", "On final"]
    assert "Avoids: Purple Prose" in page.inner_text(".marks")

    open_first(page, every, "voice/index.html")
    assert {"Spread", "Best", "Worst", "$/draft"} <= set(page.locator("#board thead th").all_inner_texts())
    assert page.get_by_label("w-30: rank 3 by best drafts, 3 by worst").first.is_visible()
    open_first(page, every, "voice/drafts/w-30*/*")
    assert page.locator(".note", has_text="It earns").count() == 9
    assert page.locator("blockquote").first.text_content() in "\n\n".join(
        page.locator(".prose p").all_inner_texts()
    )
    assert {"Slop mark", "Length mark"} <= set(page.locator(".marks th").all_inner_texts())

    open_first(page, every, "elements/criteria.html")
    assert page.locator("#criteria tbody td").all_inner_texts() == ["7.0"] * 18
    open_first(page, every, "creativity/criteria.html")
    assert "Bigram diversity" in page.inner_text("table")
    assert not (every / "creativity/judges.html").exists()
    open_first(page, every, "task/index.html")
    assert "Checks" in page.inner_text("#board thead") and "over 5 words" in page.inner_text(".notes")


def test_a_voice_recommends_a_model_against_the_authors_score(every, page):
    author = rows_of(every, "voice")[0]
    open_first(page, every, "voice/index.html")
    assert author["model"] == "author" and page.inner_text("h1").startswith("w-70 is the best model")
    assert f"against the author's own {author['score']:.1f}" in page.inner_text(".answer")
    assert "w-70" in page.inner_text("#frontier") and "author" not in page.text_content("#cost")

    page.get_by_role("link", name="Head to head").click()
    page.locator(".records td a").last.click()
    page.wait_for_selector("iframe[src*='w-30']")
    assert page.locator("select option:checked").all_inner_texts()[1:] == ["3. w-30", "2. w-70"]
    open_first(page, every, "voice/models/*references*")
    assert "slop list" not in page.inner_text("main")  # its texts are withheld, and not free of slop


def test_odd_prompt_ids_missing_drafts_and_an_empty_board(provider, space):
    provider.respond = lambda call: error(400, "no such model")
    prompts = {name: {"writing_prompt": f"Write about <b>{name}</b>."} for name in ("A", "a", "../up #1")}
    (space.root / "prompts.json").write_text(json.dumps(prompts))
    (space.root / "mine").mkdir()
    (space.root / "mine/a.txt").write_text("The kettle was cold, and so she went down to the harbour.")
    suites = {
        "creative": {"iterations": 1, "prompts": "prompts.json", "models": ["me"]},
        "creativity": {"limit": 1, "models": ["w-30"]},
    }
    models = ["w-30", {"id": "mine", "provider": "folder", "name": "me"}]
    space.configure(models, [{"id": "style", "provider": "builtin"}], suites).run(status=3)
    space.cli("report")
    site = space.root / "report"
    [draft] = site.glob("creative/drafts/*/*")
    assert "Write about &lt;b&gt;a&lt;/b&gt;." in draft.read_text()
    assert "it ignores meaning and the prompt" in draft.read_text()
    assert "Times the guard on length" in (site / "creative/method.html").read_text()
    assert next(site.glob("creative/models/*")).read_text().count("no draft") == 2
    slugs = re.findall(r'<option value="([^"]+)">', (site / "creative/side-by-side.html").read_text())
    assert len({slug.lower() for slug in slugs if re.fullmatch(r"[\w-]+", slug)}) == 3
    assert "No model is ranked yet" in (site / "creativity/index.html").read_text()
