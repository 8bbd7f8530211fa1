"""The suites' own columns and verdicts, and boards with little on them."""

import json
import re

from tests.suites.voice import simulated as voice
from tests.support.provider import error


def respond(call):
    if call.model == "voice-judge":
        return voice.reply(call)
    if call.model == "grading-judge":
        return "\n".join(f"{number}: 7" for number in re.findall(r"^(Q\d[A-J]?) ", call.text, re.M))
    return None


def test_each_suite_shows_what_is_its_own(provider, space, page):
    provider.respond = respond
    suites = {
        "longform": {"limit": 1, "judges": ["judge"], "models": ["w-70"]},
        "voice": {"limit": 1, "iterations": 2, "judges": ["voice-judge"]},
        "elements": {"limit": 1, "judges": ["grading-judge"], "models": ["w-70"]},
        "creativity": {"limit": 1, "models": ["w-70"]},
    }
    space.configure(judges=["judge", "voice-judge", "grading-judge"], suites=suites).run()
    out = space.root / "elsewhere"
    assert space.json("report", "--out", out) == {"index": str(out / "index.html")}

    def open_first(pattern):
        page.goto(min(out.glob(pattern)).as_uri())

    open_first("index.html")
    [row] = space.board("--suite", "longform").values()
    assert page.get_attribute(".spark", "aria-label") == ", ".join(
        f"{score:.1f}" for score in row["chapters"]
    )
    open_first("longform/drafts/*/*")
    assert page.locator(".prose section").count() == 8
    assert page.locator(".opinion summary").all_inner_texts()[-2:] == ["On chapter 8", "On final"]
    assert "Avoids: Purple Prose" in page.inner_text(".marks")

    open_first("voice/index.html")
    assert {"Spread", "Best", "Worst", "$/draft"} <= set(page.locator("#board thead th").all_inner_texts())
    assert page.get_by_label("w-30: rank 2 by best drafts, 2 by worst").first.is_visible()
    open_first("voice/drafts/*/*")
    assert page.locator(".note", has_text="It earns").count() == 8
    assert page.locator("blockquote").first.text_content() in "\n\n".join(
        page.locator(".prose p").all_inner_texts()
    )

    open_first("elements/criteria.html")
    assert page.locator("#criteria tbody td").all_inner_texts() == ["7.0"] * 18
    open_first("creativity/criteria.html")
    assert "Bigram diversity" in page.inner_text("table")
    assert not (out / "creativity/judges.html").exists()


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
    assert next(site.glob("creative/models/*")).read_text().count("no draft") == 2
    slugs = re.findall(r'<option value="([^"]+)">', (site / "creative/side-by-side.html").read_text())
    assert len({slug.lower() for slug in slugs if re.fullmatch(r"[\w-]+", slug)}) == 3
    assert "No model is ranked yet" in (site / "creativity/index.html").read_text()
