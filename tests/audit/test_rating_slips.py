"""The rating page in Chromium, under restarts, slips of the hand and small screens."""

import json
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.workspace import free_port, wait_until
from writebench_dagster.audit.sampling import Candidate
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.ratings import read_human_ratings
from writebench_dagster.records import Piece, Prompt
from writebench_dagster.report.rating_page.desk import Desk, chosen_metrics
from writebench_dagster.report.rating_page.server import RatingServer
from writebench_dagster.suites.voice.suite import Voice, VoiceOptions

expect.set_options(timeout=60_000)
CRITERIA = {"Overall": "The whole.", "Padding": "A flaw.", **{f"Point {n}": "Good?" for n in range(16)}}
CHAPTER = "# Title\n\nIt was *cold*.\n\n---\n\n" + "The kettle waited by the window.\n\n" * 40


@pytest.fixture
def browser(shared_browser):
    return shared_browser


def desk_in(folder, metrics=("all",), **more):
    candidates = [Candidate(f"{n:020x}", f"m{n % 2}", f"p{n // 2}", n) for n in range(8)]
    return Desk(
        folder.name,
        candidates,
        lambda draft: Piece(Prompt("p", "Go on.\n" * 80), 1, CHAPTER),
        lambda piece: piece.prompt.text,
        chosen_metrics(CRITERIA, metrics),
        folder,
        flaws={"Padding"},
        passages=lambda piece: [piece.text] * 3,
        **more,
    )


@contextmanager
def serving(desk, port=0):
    with RatingServer(desk, port) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


def begin(page, url, mode="scores"):
    page.goto(f"{url}#rater=ann&mode={mode}")
    page.wait_for_selector(f"main.{mode} article")


def scores(folder):
    return [(each.metric, each.score) for each in read_human_ratings([folder]).scores]


def saved(page, words="Saved"):
    expect(page.locator("#saved")).to_have_text(words)


@pytest.mark.slow
def test_waiting_answers_outlast_any_restart_and_the_page_goes_on(page, tmp_path):
    port, mine, other = free_port(), tmp_path / "longform", tmp_path / "voice"
    page.clock.install()
    with serving(desk_in(mine), port) as url:
        begin(page, url)
    page.keyboard.type("43\n")
    saved(page, "Not saved")
    expect(page.locator("article")).to_have_count(0)
    with serving(desk_in(other), port):
        page.clock.fast_forward(4000)
        expect(page.locator("#problem")).to_contain_text("another suite")
        second = page.context.new_page()
        begin(second, url)
        assert second.is_visible("#elsewhere") and not other.exists()
    with serving(desk_in(mine, ["point 3"]), port):
        saved(page)
        expect(page.locator("article")).to_have_count(1)
        expect(page.locator("#problem")).to_be_hidden()
    assert scores(mine) == [("overall", 4), ("Padding", 3)]


@pytest.mark.slow
def test_an_earlier_releases_waiting_answers_and_two_tabs_are_all_stored(page, tmp_path):
    desk, gone = desk_in(tmp_path), "f" * 20
    old = [{"rater": "ann", "drafts": [gone], "metric": "Retired", "score": score} for score in (1, 2)]
    with serving(desk) as url:
        page.goto(f"{url}page.css")
        page.evaluate("pair => localStorage.setItem(...pair)", [f"outbox {desk.id}", json.dumps(old)])
        begin(page, url)
        assert scores(tmp_path) == [("Retired", 2)]
        second = page.context.new_page()
        second.goto(f"{url}#rater=bo")
        second.wait_for_selector("article")
        # Both tabs answer at one moment.
        script = """at => { setTimeout(() => { for (let n = 0; n < 12; n++)
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "3", bubbles: true}))
        }, at - Date.now()) }"""
        moment = page.evaluate("Date.now() + 300")
        for tab in (page, second):
            tab.evaluate(script, moment)
        wait_until(lambda: len(scores(tmp_path)) == 25)


@pytest.mark.slow
def test_slips_of_the_hand_are_mended_on_the_draft_in_view(page, tmp_path):
    with serving(desk_in(tmp_path)) as url:
        begin(page, url)
        assert page.locator(".metric h3").all_inner_texts()[:2] == [
            "Overall",
            "Padding\nA flaw: 5 means absent",
        ]
        page.keyboard.type("5" + "j" * 17)
        page.locator("#prompt-text").evaluate("box => box.scrollTo(0, 200)")
        assert page.evaluate("metrics.scrollTop") > 0
        page.keyboard.press("Enter")
        page.wait_for_selector("main[aria-busy=false] #next:has-text('Skip')")
        assert page.evaluate("metrics.scrollTop + document.getElementById('prompt-text').scrollTop") == 0

        page.locator(".points button").first.focus()
        for key in ("Backspace", "2", "Backspace", "4", "Enter"):
            page.keyboard.press(key)
        page.wait_for_selector("main[aria-busy=false] #next:has-text('Skip')")
        saved(page)
        assert scores(tmp_path) == [("overall", 5), ("overall", 4)]

        page.keyboard.press("p")
        page.wait_for_selector("main[aria-busy=false] #next:has-text('Next')")
        page.locator(".points button").first.dblclick()
        page.keyboard.press("Backspace")
        saved(page)
        assert scores(tmp_path) == [("overall", 5), ("overall", 4)]

        page.click("text=Compare pairs")
        page.wait_for_selector("main.pairs")
        # The times are given, since a busy machine would stretch a real pause.
        click = """async at => { const click = new MouseEvent("click", {detail: 1, bubbles: true});
            Object.defineProperty(click, "timeStamp", {value: at});
            document.querySelector("[data-winner=a]").dispatchEvent(click) }"""
        page.evaluate(click, 1000)
        page.wait_for_selector("main[aria-busy=false] #next:has-text('Skip')")
        page.evaluate(click, 1300)
        saved(page)
        assert len(read_human_ratings([tmp_path]).choices) == 1
        page.keyboard.press("p")
        page.click("#withdraw")
        saved(page)
        assert read_human_ratings([tmp_path]).choices == ()
        page.keyboard.type("n" * 9)
        expect(page.locator("#finished-text")).to_contain_text(f"calibrate --suite {tmp_path.name}")


def test_a_phone_has_the_guides_the_whole_score_list_and_a_way_through_a_long_pair(page, tmp_path):
    voice = Voice(VoiceOptions(), bundled_files("voice"), tmp_path)
    assert not any("Quote" in line or "level" in line for line in voice.criteria.values())
    with serving(desk_in(tmp_path, background=voice.background)) as url:
        page.set_viewport_size({"width": 863, "height": 360})
        begin(page, url)
        assert page.evaluate("metrics.clientHeight >= metrics.scrollHeight")
        assert page.locator("#metrics").bounding_box()["y"] > page.locator("article").bounding_box()["y"]
        page.click("text=Guides and past pieces")
        page.click("text=Past piece: spoon")
        assert "spoon" in page.inner_text("#background details[open] div")
        assert page.inner_text("article div").startswith("Title\n\nIt was cold.")
        assert page.locator("article .rule").count() == 3

        page.set_viewport_size({"width": 360, "height": 700})
        page.click("text=Compare pairs")
        page.wait_for_selector("main.pairs")
        page.get_by_label("Next part").first.click()
        page.get_by_label("Go to draft B").nth(1).click()
        on_top = "document.elementFromPoint(40, 25).closest('h2').textContent"
        assert page.evaluate(on_top).startswith("Draft Bpart 2 of 3")
        page.evaluate("scrollBy(0, 900)")
        assert page.evaluate(on_top).startswith("Draft Bpart 2 of 3")


@pytest.mark.parametrize("names", [("Sam K.", "Sam K"), ("O’Neil", "अनिल", "अनील")])
def test_raters_of_any_script_are_kept_apart(tmp_path, names):
    desk, draft = desk_in(tmp_path), "0" * 20
    for points, name in enumerate(names, 1):
        desk.save({"rater": name, "drafts": [draft], "metric": "overall", "score": points})
    assert [desk.session(name)["scores"][0]["given"]["overall"] for name in names] == [1, 2, 3][: len(names)]
    assert {each.rater for each in read_human_ratings([tmp_path]).scores} == set(names)
