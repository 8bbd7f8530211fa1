"""Boards and scores for text that is not English, and what an existing workspace keeps."""

import json

import docx
import pytest

from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.text.counting import first_word_count, word_count

ENGLISH = "She took a deep breath and counted the chairs that were left in the old hall, number {}."
GERMAN = "Sie holte tief Luft und zählte die Stühle, die noch im alten Saal standen, Nummer {}."
THAI = "เธอหายใจเข้าลึกแล้วนับเก้าอี้ที่เหลืออยู่ในห้องโถงเก่า หมายเลข {}"
STYLE = {"id": "style", "provider": "builtin"}


@pytest.fixture(autouse=True)
def prompts(space):
    (space.root / "p.csv").write_text("id,prompt\n" + "".join(f"{n},Write scene {n}.\n" for n in range(1, 5)))


def folder(space, name, *texts):
    (space.root / name).mkdir()
    for number, text in enumerate(texts, 1):
        (space.root / name / f"{number}.txt").write_text(text.format(number), encoding="utf-8")
    return {"id": name, "provider": "folder"}


def word_file(path, text):
    document = docx.Document()
    document.add_paragraph(text)
    document.save(path)


def asked(provider):
    return [call.text for call in provider.calls]


def notes(space):
    done = space.cli("leaderboard")
    return " ".join((done.stdout + done.stderr).split())


def pin_as_before_languages(space, suite):
    """Pin the suite's data without the rules that earlier releases lacked."""
    path = space.root / ".writebench" / "data" / f"{suite}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(bundled_files(suite) | {"defaults.json": '{"strips_stored_reasoning": true}'}))


def test_english_metrics_leave_other_drafts_out(space):
    models = [
        folder(space, "english", *[ENGLISH] * 4),
        folder(space, "mixed", ENGLISH, ENGLISH, ENGLISH, GERMAN),
        folder(space, "german", GERMAN, GERMAN, GERMAN, "Danke!"),
        folder(space, "thai", *[THAI] * 4),
    ]
    space.configure(models, prompts="p.csv")
    space.run()
    board = space.board()
    assert board["mixed"]["slop"] == board["english"]["slop"] > 0
    assert [board[name][metric] for name in ("german", "thai") for metric in ("slop", "repetition")] == [
        None
    ] * 4
    assert "not in English: mixed (1), german (3) and thai (4)" in notes(space)

    space.configure(
        [models[3], folder(space, "deutsch", *[GERMAN] * 4)], judges=("judge", STYLE), prompts="p.csv"
    )
    assert space.run()["failed"] == 0
    assert space.board()["thai"]["score"] == pytest.approx(board["thai"]["score"])
    said = notes(space)
    assert "The style judge gives them no score" in said and "Incomplete" not in said


def test_the_style_judge_alone_ranks_nobody_in_another_language(space):
    space.configure([folder(space, "german", *[GERMAN] * 4)], judges=(STYLE,), prompts="p.csv")
    done = space.cli("run")
    assert "german: its drafts are not in English" in " ".join((done.stdout + done.stderr).split())


def test_score_leaves_english_metrics_empty(space):
    folder(space, "texts", ENGLISH, GERMAN, "今天下雨，我们在家里看书。")
    done = space.cli("score", "texts", "--judge", "style", "--format", "json")
    english, *others = json.loads(done.stdout)
    for metric in ("slop", "contrasts", "style_score", "uncommon_words", "cliches", "imagery", "score"):
        assert english[metric] is not None
        assert [row[metric] for row in others] == [None, None]
    assert [(row["word_count"], row["reward"] is None) for row in others] == [(16, False), (11, True)]
    assert "Not in English: texts/2.txt and texts/3.txt" in done.stderr


def test_an_existing_workspace_keeps_its_count_and_pays_for_no_document_until_it_upgrades(space, provider):
    space.configure([folder(space, "thai", THAI)], prompts="p.csv")
    word_file(space.root / "thai" / "1.docx", "An older version.")
    word_file(space.root / "thai" / "2.docx", GERMAN)
    pin_as_before_languages(space, "creative")
    space.run()
    assert [f"{first_word_count(THAI.format(1))} words" in body for body in asked(provider)] == [True]
    assert "only .txt and .md: 2.docx of thai." in notes(space)

    space.run("--upgrade-data")
    assert (
        sum(f"{word_count(THAI.format(1))} words" in body and "เธอ" in body for body in asked(provider)) == 1
    )
    assert sorted(space.table("drafts")["text"].dropna()) == [GERMAN, THAI.format(1)]
    assert "Not read" not in notes(space)
