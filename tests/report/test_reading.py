"""The site, opened from disk in Chromium."""

import csv
import json
import re
from itertools import combinations
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.report.conftest import HOSTILE, SCRIPT, SLOP
from writebench_dagster.readers.bundled import bundled_files

expect.set_options(timeout=60_000)
FIRST_ID, SECOND_ID, *_ = json.loads(bundled_files("creative")["prompts.json"])
PHONE = {"width": 390, "height": 844}


@pytest.fixture
def browser(shared_browser):
    return shared_browser


def names(page):
    return page.locator("#board tbody th a").all_text_contents()


@pytest.mark.slow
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

    by_cost = [HOSTILE, "w-20", "w-80"]  # by the price of a draft, whoever's pairs cost most
    page.get_by_role("button", name="Cost").press("Enter")
    assert names(page) == by_cost
    page.keyboard.press("Enter")
    assert names(page) == by_cost[::-1]
    assert page.inner_text("[aria-sort=descending]") == "Cost per draft"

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
    assert page.locator(".prose .rule").count() == 1
    assert f"Analysis of {SCRIPT}" in page.inner_text(".opinion")

    page.get_by_role("link", name="Side by side").click()
    page.get_by_label("Second model").first.select_option(label="3. w-20")
    page.get_by_role("button", name="Next").click()
    for pane, model in enumerate((HOSTILE, "w-20")):
        shown = page.locator("iframe").nth(pane).content_frame.locator(".prose p")
        expect(shown).to_have_text(drafts.loc[model, SECOND_ID]["text"].split("\n\n"))
    assert len(requests) > 10
    assert [url for url in requests if not url.startswith(site.as_uri())] == []


def test_a_phones_first_screen_has_the_answer(reported, page):
    page.set_viewport_size(PHONE)
    page.goto((reported.root / "report/index.html").as_uri())
    assert page.locator(".answer b").all_inner_texts() == [
        next(iter(reported.board())),
        HOSTILE,
        "Not settled",
    ]
    expect(page.locator(".answer")).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_a_cell_and_a_draft_lead_to_the_judges_words_and_both_pieces(reported, page):
    site, drafts = reported.root / "report/creative", reported.table("drafts")
    matchups = reported.table("matchups")
    page.goto((site / "method.html").as_uri())
    played = page.get_by_label("Coverage and cost").locator("tbody td:nth-child(6)").all_inner_texts()
    assert all(map(int, played)) and sum(map(int, played)) == 2 * len(matchups)

    page.goto((site / "head-to-head.html").as_uri())
    shown = 0
    for address in set(page.eval_on_selector_all(".records td a", "links => links.map(link => link.href)")):
        page.goto(address)
        shown += page.locator(".matchup", has_text="A is <b>warmer</b> than B.").count()
    assert shown == len(matchups)

    page.goto(next(site.glob(f"drafts/w-80*/{FIRST_ID}-1.html")).as_uri())
    page.get_by_role("link", name="Its matchups").click()
    opponent, share = page.inner_text(".met:target li").rsplit(maxsplit=1)
    page.click(".met:target li a")
    expect(page.locator(":target .sides p", has_text="w-80")).to_contain_text(share)
    for model in ("w-80", opponent):
        [text] = drafts.text[(drafts.model == model) & (drafts.prompt_id == FIRST_ID)]
        piece = page.locator(":target .pane", has_text=model).locator("iframe").content_frame
        expect(piece.locator(".prose p")).to_have_text(text.split("\n\n"))


def test_side_by_side_and_head_to_head_on_a_phone_and_a_model_that_has_left(reported, page):
    site = reported.root / "report/creative"
    page.set_viewport_size({"width": 240, "height": 844})
    page.goto((site / "head-to-head.html").as_uri())
    assert page.locator(".scroll").evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 0
    expect(page.locator(".records tbody th").first).to_be_in_viewport(ratio=1)

    page.set_viewport_size(PHONE)
    page.goto(f"{(site / 'side-by-side.html').as_uri()}#b=gone")
    expect(page.locator("select[name=b]")).to_be_in_viewport()
    page.get_by_label("Second draft").check()
    expect(page.locator(".pane:visible")).to_have_text(re.compile("no longer on the board"))
    assert "b=gone" in page.url and page.locator("iframe:visible").count() == 0


def test_a_models_page_links_its_best_and_its_worst_draft(reported, page):
    page.goto(next(reported.root.glob("report/creative/models/w-80*")).as_uri())
    scores = page.locator("#drafts td:nth-child(2)").all_inner_texts()
    for place, extreme in enumerate((max, min)):
        page.locator("#extremes a").nth(place).click()
        expect(page.locator(".reading header b")).to_have_text(f"Score {extreme(scores, key=float)}")
        page.go_back()


@pytest.mark.slow
def test_a_long_board_keeps_its_sort_and_filter_and_has_a_legible_cost_chart(copied, page):
    stored = copied.root / ".writebench/boards/creative/latest.json"
    board = json.loads(stored.read_text())
    for n in range(10):
        name = f"lab/a-model-with-a-long-name-{n}-and\u202eone-ending"
        figures = {"model": name, "rank": 4 + n, "score": 18 - n / 2, "cost_per_draft_usd": 1e-4 + n * 1e-5}
        board["rows"].append(board["rows"][2] | figures)
        board["models"][name] = board["models"]["w-20"] | {"name": name, "key": f"more-{n}"}
    stored.write_text(json.dumps(board))
    copied.cli("report")
    assert not any("\u202e" in path.read_text() for path in copied.root.glob("report/**/*.html"))
    page.set_viewport_size(PHONE)
    page.goto((copied.root / "report/index.html").as_uri())

    labels = page.locator("#cost .narrow .role-mark text")
    assert sorted(map(int, labels.all_text_contents())) == list(range(1, 14))
    boxes = labels.evaluate_all("texts => texts.map(text => text.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        assert min(a["right"], b["right"]) <= max(a["left"], b["left"]) or abs(a["y"] - b["y"]) > 10
    assert len(set(page.locator("#cost td:last-child").all_text_contents())) == 13

    page.get_by_role("button", name="Score").click()
    page.keyboard.press("Enter")
    page.get_by_label("Find a model").fill("nobody")
    assert page.is_visible("#no-match")
    page.get_by_label("Find a model").fill("LONG")
    shown = page.locator("#board tbody th a:visible")
    order = shown.all_text_contents()
    assert len(order) == 10 and "-9-" in order[0]
    shown.first.click()
    page.go_back()
    expect(shown).to_have_text(order)
    assert page.input_value("[type=search]") == "LONG"


def test_every_kind_of_page_is_inert_fits_a_phone_and_has_no_dead_link(reported, page):
    site, faults = reported.root / "report", []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.set_viewport_size({"width": 360, "height": 700})
    pages = [
        *site.glob("creative/*.html"),
        *site.glob("*/models/w-79*"),
        *site.glob(f"*/drafts/w-79*/{FIRST_ID}-1*"),
        *site.glob("*/matchups/w-79*.html"),
        *site.glob("*/matchups/w-79*/*"),
    ]
    assert len(pages) == 11
    for path in pages:
        page.goto(path.as_uri())
        assert page.locator("main img, main script, [onerror]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        links = page.evaluate("[...document.links].map(link => link.href)")
        assert [url for url in links if not (site / unquote(urlsplit(url).path)).is_file()] == []
    assert faults == []


def test_charts_follow_dark_mode(reported, page):
    page.goto((reported.root / "report/index.html").as_uri())
    assert page.locator(".wide [role=graphics-symbol][aria-label$=' a draft']").count() == 3
    label, colours = page.locator(".wide text", has_text="=1+1"), {}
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
