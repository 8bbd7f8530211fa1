"""Scores by genre, in the board's JSON and in the report."""

import csv
import json
import re

import pytest

from tests.support.provider import QUALITY, rubric_reply, simulated

PROMPTS = [
    {"prompt": f"Write {genre or 'anything'}, number {number}.", "category": genre}
    for genre, count in (("Horror", 5), ("<i>Verse</i>", 2), ("", 1))
    for number in range(count)
]


def respond(call):
    """Horror turns the writers' order round."""
    if call.kind == "rubric":
        quality = float(QUALITY.search(call.text)[1])
        return rubric_reply(call.text, lambda: 20 * (1 - quality if "Write Horror" in call.text else quality))
    return simulated(call)


@pytest.mark.slow
def test_each_genre_has_the_scores_of_a_board_of_its_own(space, provider):
    provider.respond = respond
    (space.root / "mine.json").write_text(json.dumps(PROMPTS))
    options = {"prompts": "mine.json", "limit": 8, "pairwise_calls": 0}
    space.configure(**options).run()
    genres = {model: row["genres"] for model, row in space.board().items()}
    assert all(set(each) == {"Horror", "<i>Verse</i>"} for each in genres.values())
    assert genres["w-30"]["Horror"]["score_low"] > genres["w-70"]["Horror"]["score_high"]
    verse = genres["w-70"]["<i>Verse</i>"]
    assert (verse["score_low"], verse["prompts"]) == (None, 2)
    assert verse["score"] > genres["w-30"]["<i>Verse</i>"]["score"]

    space.cli("report")
    site = space.root / "report" / "creative"
    page = (site / "genres.html").read_text(encoding="utf-8")
    assert re.findall(r">(w-\d+)</a>", page) == ["w-70", "w-30", "w-30", "w-70"]
    assert "<i>Verse" not in page
    assert all("1 of 2" in path.read_text(encoding="utf-8") for path in (site / "models").glob("*.html"))
    with (site / "data" / "genres.csv").open(encoding="utf-8") as file:
        assert len(list(csv.DictReader(file))) == 4

    assert space.configure(categories=["horror"], **options).run()["calls"] == 0
    for model, row in space.board().items():
        figures = {name: row[name] for name in ("score", "score_low", "score_high")}
        assert genres[model]["Horror"] == pytest.approx(figures | {"prompts": 5})
    space.cli("report")
    assert not (site / "genres.html").exists()


def test_a_model_has_no_score_in_a_genre_that_it_did_not_write(space):
    (space.root / "mine.json").write_text(json.dumps(PROMPTS))
    (space.root / "mine").mkdir()
    (space.root / "mine" / "1.txt").write_text("[[q=0.9]] The cellar door was open again this morning.")
    models = ["w-30", {"id": "mine", "provider": "folder"}]
    space.configure(models, prompts="mine.json", limit=8, pairwise_calls=0).run()
    assert {genre: each["prompts"] for genre, each in space.board()["mine"]["genres"].items()} == {
        "Horror": 1
    }
