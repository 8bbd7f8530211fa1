import http.client
import json
import signal
import threading

import pytest

from tests.audit.conftest import MARKUP
from writebench_dagster.audit.inputs import HumanChoice
from writebench_dagster.audit.sampling import Candidate
from writebench_dagster.errors import InputError
from writebench_dagster.readers.ratings import read_human_ratings
from writebench_dagster.records import Piece, Prompt
from writebench_dagster.report.rating_page.desk import Desk, chosen_metrics
from writebench_dagster.report.rating_page.server import RatingServer


def qualities(page):
    return [float(text[4:10]) for text in page.locator("article > div").all_text_contents()]


def wait_for_rated(page, count):
    """Until the page has moved on to a draft or pair that has no rating."""
    page.wait_for_selector(f"#count:text-is('{count} rated')")
    page.wait_for_selector("main[aria-busy=false] #next:has-text('Skip')")


@pytest.mark.slow
def test_a_person_rates_by_keyboard_and_calibrate_reads_it(judged, page):
    server = judged.start("rate", "--port", 0, "--metric", "overall", "--metric", "coherent")
    try:
        sent = []
        page.on("response", lambda response: sent.append(response) if "api/" in response.url else None)
        page.goto(server.stdout.readline().split()[-1])
        page.fill("#name", "Ann Lee")
        page.keyboard.press("Enter")
        for count in range(6):
            wait_for_rated(page, count)
            page.keyboard.type(str(min(max(round(qualities(page)[0] * 10) - 2, 1), 5)) * 2 + "\n")
        wait_for_rated(page, 6)
        assert MARKUP in page.inner_text("article") and page.locator("article img, article b").count() == 0
        assert not any(word in response.text() for response in sent for word in ("w-", "judge", "openai"))

        shown = qualities(page)
        page.route("**/api/rating", lambda route: route.abort())
        page.keyboard.press("4")
        page.wait_for_selector("#saved:text-is('Not saved')")
        page.unroute("**/api/rating")
        page.reload()
        page.wait_for_selector(".metric [aria-pressed=true]:text-is('4')")
        assert qualities(page) == shown
        page.keyboard.type("k0cNo 5 here")
        page.keyboard.press("Escape")

        page.set_viewport_size({"width": 360, "height": 700})
        page.click("text=Compare pairs")
        page.wait_for_selector("main.pairs")
        for count in range(4):
            wait_for_rated(page, count)
            left, right = qualities(page)
            page.keyboard.press("a" if left > right else "b")
        page.wait_for_selector("#saved:text-is('Saved')")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    finally:
        server.send_signal(signal.SIGINT)
        errors = server.communicate()[1]
    assert (server.returncode, errors) == (0, "")

    assert ",No 5 here" in (judged.root / "ratings/creative/ann-lee-scores.csv").read_text()
    result = judged.json("calibrate")
    fair = [row for row in result["agreement"] if row["judge"] == "google/judge"]
    assert [(row["metric"], row["n"]) for row in fair] == [("Coherent", 6), ("overall", 6)]
    assert fair[1]["spearman"] > 0.8
    assert result["pairwise"][0]["n"] == 4 and result["pairwise"][0]["agreement"] >= 0.75


@pytest.fixture
def desk(tmp_path):
    candidates = [Candidate(f"d{n}", f"m{n % 2}", f"p{n // 2}", n) for n in range(10)]
    metrics = {"overall": "", "=tone": ""}
    return Desk(
        "creative",
        candidates,
        lambda draft: Piece(Prompt("p", "Go."), 1, draft),
        lambda piece: piece.prompt.text,
        metrics,
        tmp_path,
    )


def score(points, draft="d1", metric="overall", rater="ann"):
    return {"rater": rater, "drafts": [draft], "metric": metric, "score": points}


def test_a_changed_answer_replaces_the_old_and_keeps_added_columns(desk, tmp_path):
    sheet = tmp_path / "ann-scores.csv"
    sheet.write_text("Draft;Rater;Metric;Score;Notes\nd1;Ann;overall;2;slow start\n", encoding="utf-16")
    desk.save(score(5))
    desk.save(score(1, metric="=tone"))
    desk.save(score(3, metric="=tone"))
    assert "slow start" in sheet.read_text() and ",'=tone," in sheet.read_text()
    assert desk.session("ANN")["scores"][0] == {"drafts": ["d1"], "given": {"overall": 5, "=tone": 3}}
    assert len(read_human_ratings([sheet]).scores) == 2


def test_a_comment_joins_an_older_sheet_and_outlasts_its_score(desk, tmp_path):
    (sheet := tmp_path / "ann-scores.csv").write_text("draft,rater,metric,score\nd1,ann,=tone,2\n")
    said = '=Too "neat",\nand slow'
    desk.save({"rater": "ann", "drafts": ["d1"], "comment": said})
    assert [(s.metric, s.comment) for s in read_human_ratings([sheet]).scores] == [("=tone", said)]
    desk.save(score(4))
    assert [s.comment for s in read_human_ratings([sheet]).scores] == ["", said]
    assert sheet.read_text().startswith("draft,rater,metric,score,scale_min,scale_max,comment\n")
    desk.save(score(None))
    desk.save({"rater": "ann", "drafts": ["d1", "d0"], "comment": "Livelier"})
    desk.save({"rater": "ann", "drafts": ["d1", "d0"], "winner": "a"})
    assert desk.session("ann")["comments"] == {"d1": said, "d0,d1": "Livelier"}
    people = read_human_ratings([tmp_path])
    assert (people.choices, people.notes) == ((HumanChoice("d0", "d1", "ann", 0, "Livelier"),), ())


def test_a_second_rater_starts_with_the_first_ones_drafts(desk):
    last = desk.session("ann")["scores"][-1]["drafts"][0]
    desk.save(score(4, draft=last))
    assert desk.session("bo")["scores"][0] == {"drafts": [last], "given": {}}


def test_a_choice_comes_back_on_the_side_that_it_was_made(desk):
    shown = desk.session("ann")["pairs"]
    for pair in shown:
        desk.save({"rater": "ann", "drafts": pair["drafts"], "winner": "b"})
    assert desk.session("ann")["pairs"] == [pair | {"winner": "b"} for pair in shown]


def test_a_damaged_sheet_is_named_and_left_alone(desk, tmp_path):
    sheet = tmp_path / "ann-scores.csv"
    sheet.write_text(damaged := 'draft,rater,metric,score\n"d1,ann')
    with pytest.raises(InputError, match=r"ann-scores\.csv, line 2"):
        desk.save(score(5))
    assert sheet.read_text() == damaged


def test_metrics_are_chosen_by_any_spelling():
    criteria = {f"Point {n}": "" for n in range(12)}
    assert [len(chosen_metrics(criteria, names)) for names in ([], ["all"])] == [6, 13]
    assert [*chosen_metrics(criteria, ["point_3"])] == ["Point 3"]
    with pytest.raises(InputError, match="no metric called 'overal'"):
        chosen_metrics(criteria, ["overal"])


def test_the_server_takes_only_its_own_pages_ratings(desk, tmp_path):
    def post(rating, **headers):
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request(
            "POST", "/api/rating", json.dumps(rating), {"Content-Type": "application/json", **headers}
        )
        return connection.getresponse().status

    with RatingServer(desk, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert server.server_address[0] == "127.0.0.1"
            assert post(score(3), Origin="http://example.test") == post(score(3), Host="example.test") == 403
            assert post(score(9)) == post(score(3, draft="other")) == post([]) == 400
            assert post(score(3, rater="../ann")) == 409
            assert not list(tmp_path.iterdir())
            assert post(score(3)) == 200
        finally:
            server.shutdown()
