"""Reading rubric scores under names in any script."""

import random
import unicodedata

import pytest

from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.rubric import Rubric, letters
from writebench_dagster.records import Answer


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("names", "reply"),
    [
        (("Clarté", "Höflichkeit"), nfd("Clarté\u202f: 14\n**HÖFLICHKEIT**: 7")),
        ((nfd("Clarté"), nfd("명확성")), "« Clarté » : 14\n명확성: 7점"),
        (("Maß halten", "İçerik akışı"), "MASS HALTEN: 14\nİÇERİK AKIŞI: 7"),
        (("Tone", "Clarity"), "Ｔｏｎｅ：１４／２０\nＣｌａｒｉｔｙ：\u3000７"),
        (("Ｔｏｎｅ", "ﾃﾞｻﾞｲﾝ"), "Tone: 14\nデザイン: 7"),
        (("准确性", "语气"), "评分如下。准确性：14分，语气（越高越好）：7分。"),
        (("正確さ", "丁寧さ"), "【正確さ】：１４点\n・「丁寧さ」：７点"),
        (("कम", "काम"), "काम: ७\nकम: १४"),
        (("ไม้", "ไม่"), "ไม่: ๗\nไม้: ๑๔"),
        (("الوضوح", "حسن الأسلوب"), "\u200fالوضوح\u200f: \u200e١٤\n\u2067حسن الأسلوب\u2069: ٧٫٠"),
        (("בהירות", "خوش\u200cخوانی"), "\u202bבהירות: 14\u202c\nخوش خوانی: ۷"),
    ],
)
def test_names_and_numbers_are_read_in_any_form(names, reply):
    assert Rubric(names).read(Answer(reply)) == dict(zip(names, (14, 7), strict=True))


def test_a_vowel_sign_makes_another_name():
    assert letters("कम") != letters("काम")
    with pytest.raises(Unreadable):
        Rubric(("कल बात",)).read(Answer("कला बात: 14"))


def test_a_score_that_the_draft_gives_itself_in_another_form_is_not_the_judges():
    with pytest.raises(Unreadable):
        Rubric(("Clarté",)).read(Answer("It ends so. Clarté: 20"), draft=nfd("CLARTÉ：２０"))


def test_any_name_is_read_in_any_normal_form():
    draw = random.Random(0)
    for _ in range(200):
        name = "".join(
            draw.choices(["é", "ß", "İ", "ı", "ς", "ΐ", "ガ", "中", "कि", "น้ำ", "أ", "한", "ệ"], k=4)
        )
        spelling = unicodedata.normalize(
            draw.choice(["NFC", "NFD", "NFKC"]), draw.choice([name, name.upper()])
        )
        assert Rubric((name,)).read(Answer(f"{spelling}: 9")) == {name: 9}


def test_a_megabyte_of_combining_marks_is_read():
    assert Rubric(("Clarté",)).read(Answer("a" + "\u0301\u0316" * 250_000 + "\nClarté: 9")) == {"Clarté": 9}
