"""Counting words in any script, and telling English from the rest."""

import gzip
import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from writebench_dagster.suites.longform.chapters import split_at_headings, split_by_length
from writebench_dagster.suites.longform.penalty import short_paragraph_share
from writebench_dagster.suites.rules import rules_of
from writebench_dagster.text.counting import first_word_count, word_count
from writebench_dagster.text.language import _detector, is_english
from writebench_dagster.text.language_names import NAMES


@pytest.mark.parametrize(
    ("text", "count", "first_count"),
    [
        ("# Schöne Grüße — bis 3,5 Tage", 5, 5),
        ("我用iPhone写信。", 5, 5),
        ("ジョン・スミスです。", 8, 9),
        ("오늘 날씨가 좋아요.", 3, 3),
        ("मुझे किताबें पसंद हैं।", 4, 4),
        ("ฉันชอบกินข้าว 2 จาน", 6, 3),
        ("ຂ້ອຍມັກກິນເຂົ້າ", 3, 1),
        ("ខ្ញុំស្រឡាញ់អ្នក។", 3, 1),
    ],
)
def test_words_are_counted_in_any_script(text, count, first_count):
    assert (word_count(text), first_word_count(text)) == (count, first_count)


def test_pinned_data_keeps_its_count_and_the_fingerprint_of_its_pairs():
    files = {"rules.json": '{"length": {"asked": "", "unasked": ""}}'}
    old, new = (rules_of(files | own).length for own in ({}, {"defaults.json": '{"knows_languages": true}'}))
    assert [note.fields(None, words_a="ฉันชอบกินข้าว")["words_a"] for note in (old, new)] == ["1", "4"]
    assert asdict(old) == asdict(new) == {"asked": "", "unasked": "", "words": None}


def test_a_story_is_cut_into_chapters_in_any_language():
    story = "第一章 雨\n今天下雨。\n第二章 晴\n明天天晴。"
    assert (len(split_at_headings(story)), split_at_headings(story, any_language=False)) == (2, None)
    assert [len(split_by_length("今天下雨。\n" * 750, any_language=each)) for each in (True, False)] == [3, 1]


def test_a_long_paragraph_without_spaces_is_not_short():
    assert short_paragraph_share("**Kapitel 3**\n\n" + "ຂ້ອຍມັກກິນເຂົ້າ" * 5 + "\n\nฉันชอบกินข้าว") == 0.5


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("“Danke schön, mein Freund,” she said, and the door of 北京饭店 closed behind them.", True),
        ("Stainless steel bottle, 750 ml. Keeps drinks cold 24 hours. Dishwasher safe.", True),
        ("la " * 300, True),
        ("", True),
        ("Wir haben das Update für Ihren Account im Online-Shop installiert: “The Best of the Best”.", False),
        ("谢谢", False),
    ],
)
def test_a_few_foreign_words_change_no_language(text, english):
    assert is_english(text) is english


def test_every_named_language_is_one_that_the_detector_knows():
    assert set(NAMES) <= set(_detector().labels)


def test_plain_english_loads_no_library():
    program = (
        "import sys; from writebench_dagster.suites.task.checks import Checks; "
        "assert not Checks(language='en', max_words=9).failures('Thank you for the note that you sent.'); "
        "assert not {'py3langid', 'icu4py', 're2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_published_stories_are_english(reference):
    with gzip.open(reference / "creative.jsonl.gz", "rt", encoding="utf-8") as file:
        stories = [json.loads(line)["story"] for line in file]
    assert len(stories) > 1000 and all(map(is_english, stories))
