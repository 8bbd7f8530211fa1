"""The site, opened from disk in Chromium."""

import csv
import json
from urllib.parse import unquote, urlsplit

from playwright.sync_api import expect

from tests.report.conftest import HOSTILE, SCRIPT, SLOP
from writebench_dagster.readers.bundled import bundled_files

expect.set_options(timeout=60_000)
FIRST_ID, SECOND_ID, *_ = json.loads(bundled_files("creative")["prompts.json"])


def names(page):
    return page.locator("#board tbody th a").all_text_contents()


def test_a_reader_sorts_the_board_opens_a_draft_and_compares(reported, page):
    site, requests = reported.root / "report", []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((site / "index.html").as_uri())
    board = reported.board()
    assert names(page) == list(board)
    assert "too close to call" in page.inner_text("h1")
    assert [text.strip() for text in page.locator("#board .tie").all_text_contents()] == ["≈ tied with no. 2"]
    assert page.locator("#board .bar i").count() == 2 * len(board)
    assert "w-20" not in page.inner_text("#frontier")  # a cheaper model outscores it
    assert HOSTILE in page.inner_text("#frontier")

    by_cost = sorted(board, key=lambda name: board[name]["cost_usd"])
    page.get_by_role("button", name="Cost").press("Enter")
    assert names(page) == by_cost
    page.keyboard.press("Enter")
    assert names(page) == by_cost[::-1]
    assert page.inner_text("[aria-sort=descending]") == "Cost"

    page.locator("#board").get_by_role("link", name=HOSTILE).press("Enter")
    expect(page.locator("h1")).to_have_text(HOSTILE)
    assert "tapestry ×6" in page.locator(".phrases li").all_inner_texts()
    page.locator("#drafts a").first.click()
    drafts = reported.table("drafts").set_index(["model", "prompt_id"])
    draft = drafts.loc[HOSTILE, FIRST_ID]
    expect(page.locator(".prose p")).to_have_text(draft["text"].split("\n\n"))
    assert page.text_content(".prompt .verbatim") == draft["prompt"]
    assert "tapestry" in page.locator(".prose mark.slop").all_text_contents()
    assert page.inner_text(".prose mark.contrast") in SLOP
    assert f"Analysis of {SCRIPT}" in page.inner_text(".opinion")

    page.get_by_role("link", name="Side by side").click()
    page.get_by_label("Second model").first.select_option(label="3. w-20")
    page.get_by_role("button", name="Next").click()
    for pane, model in enumerate((HOSTILE, "w-20")):
        shown = page.locator("iframe").nth(pane).content_frame.locator(".prose p")
        expect(shown).to_have_text(drafts.loc[model, SECOND_ID]["text"].split("\n\n"))
    assert len(requests) > 10
    assert [url for url in requests if not url.startswith(site.as_uri())] == []


def test_every_kind_of_page_is_inert_fits_a_phone_and_has_no_dead_link(reported, page):
    site, faults = reported.root / "report", []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.set_viewport_size({"width": 360, "height": 700})
    pages = [
        *site.glob("creative/*.html"),
        *site.glob("*/models/w-79*"),
        *site.glob(f"*/drafts/w-79*/{FIRST_ID}-1*"),
    ]
    assert len(pages) == 9
    for path in pages:
        page.goto(path.as_uri())
        assert page.locator("main img, main script, [onerror]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        links = page.evaluate("[...document.links].map(link => link.href)")
        assert [url for url in links if not (site / unquote(urlsplit(url).path)).is_file()] == []
    assert faults == []


def test_charts_follow_dark_mode(reported, page):
    page.goto((reported.root / "report/creative/head-to-head.html").as_uri())
    assert page.locator(".wide [role=graphics-symbol][aria-label*=' against ']").count() >= 4
    label, colours = page.locator(".wide text", has_text="w-20"), {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours[scheme] = label.evaluate("text => getComputedStyle(text).fill")
        assert colours[scheme] == page.evaluate("getComputedStyle(document.body).color")
    assert colours["light"] != colours["dark"]


def test_the_data_matches_the_board_and_holds_no_formula(reported):
    data = reported.root / "report/creative/data"
    assert json.loads((data / "board.json").read_text())["rows"] == list(reported.board().values())
    sheets = {path.name: list(csv.DictReader(path.read_text().splitlines())) for path in data.glob("*.csv")}
    assert sheets.keys() == {"board.csv", "criteria.csv", "genres.csv", "head-to-head.csv", "scores.csv"}
    for rows in sheets.values():
        assert {row["model"] for row in rows} == {"w-80", "w-20", f"'{HOSTILE}"}
    assert all(float(row["share"]) < 0.5 for row in sheets["head-to-head.csv"] if row["model"] == "w-20")
    assert reported.json("audit", "--scores", data / "scores.csv")["drafts"] == 18
