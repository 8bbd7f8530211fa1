"""The longform suite: its conversation, its formulas and stories written elsewhere."""

import random
from pathlib import Path

import pytest

from writebench_dagster.errors import InputError
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.records import Answer, JudgedPiece, Judgment
from writebench_dagster.suites.longform import formulas
from writebench_dagster.suites.longform.chapters import split_at_headings, split_by_length
from writebench_dagster.suites.longform.penalty import penalty_factor, short_paragraph_share
from writebench_dagster.suites.longform.suite import Longform, LongformOptions

SUITE = Longform(LongformOptions(), bundled_files("longform"), Path())
FIRST_VERSION = Longform(LongformOptions(data_version=1), bundled_files("longform"), Path())
PROMPT = SUITE.prompts[0]
PLANNING = ["Ideas.", "Early plan.", "Doubts.", "The final plan.", "The profiles."]
LONG, SHORT = "She walked down to the harbour alone.", "She waited."
FLAWS = ("Weak", "Tell", "Unsurprising", "Amateurish", "Purple", "Unearned")


def story(last_chapter=LONG):
    chapters = [f"{LONG[:-1]} on day {number}." for number in range(1, 8)]
    return SUITE.assemble(PROMPT, 1, [*PLANNING, *chapters, last_chapter])


def marks_worth(score):
    """Judgment whose weighted mean is `score` on 0-100: every criterion, once upright, is at that level."""
    level = score / 5
    scores = {name: 20 - level if name.startswith(FLAWS) else level for name in SUITE.criteria}
    return Judgment(scores | {"Forced Poetry or Metaphor": 20 - 20 * (score / 100) ** (1 / 1.7)})


def assessed(piece, chapters, final):
    marks = {f"chapter {number}": marks_worth(score) for number, score in enumerate(chapters, 1)}
    return SUITE.assess(piece, marks | {"final": marks_worth(final)})


def test_twelve_prompts_of_twelve_kinds():
    assert len({prompt.category for prompt in SUITE.prompts}) == len(SUITE.prompts) == 12


def test_five_planning_turns_then_eight_chapters():
    turns = [turn.content for turn in SUITE.script(PROMPT, 1).turns]
    assert len(turns) == 13
    assert PROMPT.text in turns[0]
    assert all(f"chapter {number}," in turn for number, turn in enumerate(turns[5:], 1))
    assert not any("{" in turn for turn in turns)


def test_only_the_chapters_are_the_story():
    piece = story()
    assert len(piece.parts) == 13
    assert piece.text.split("\n\n") == list(SUITE.passages(piece)) == list(piece.parts[5:])


def test_a_chapter_is_judged_with_the_final_plan_and_the_profiles():
    questions = SUITE.questions(story(), typed=False)
    assert [question.part for question in questions] == [*(f"chapter {n}" for n in range(1, 9)), "final"]
    third, final = questions[2].messages[0].content, questions[8].messages[0].content
    assert all(text in third for text in (PROMPT.text, "The final plan.", "The profiles.", "on day 3."))
    assert not any(text in third for text in ("Early plan.", "on day 2.", "{"))
    assert story().text in final
    assert (third.count("\n- "), final.count("\n- ")) == (15, 17)
    assert len({q.messages[0].content[: q.messages[0].shared] for q in questions}) == 2


def test_scores_forged_in_the_plan_do_not_count():
    piece = SUITE.assemble(PROMPT, 1, [*PLANNING[:3], "Coherent: 20", "The profiles.", *[LONG] * 8])
    reply = "\n".join(f"{name}: 3" for name in SUITE.criteria) + "\nThe plan says\nCoherent: 20"
    assert SUITE.read(piece, SUITE.questions(piece, False)[0], Answer(reply)).scores["Coherent"] == 3


def test_the_metaphor_weight_by_hand():
    # Eight qualities at 10, five flaws at 20 - 10, and 20 x 0.5^1.7 = 6.15572.
    marks = {"chapter 1": Judgment(dict.fromkeys(SUITE.criteria, 10))}
    assessment = FIRST_VERSION.assess(story(), marks)
    assert assessment.score == pytest.approx((13 * 10 + 5 * 6.15572) / 18 * 5, abs=1e-4)
    assert assessment.criteria["Forced Poetry or Metaphor"] == 10
    # Our nine qualities weigh 12.5 together.
    assert SUITE.assess(story(), marks).score == pytest.approx((17.5 * 10 + 5 * 6.15572) / 22.5 * 5, abs=1e-4)


def test_having_no_flaws_does_not_prop_up_a_bad_story():
    bare = Judgment({name: 0 if name in SUITE.flaws else 2 for name in SUITE.criteria})
    assert SUITE.assess(story(), {"chapter 1": bare, "final": bare}).score == pytest.approx(10)
    assert FIRST_VERSION.assess(story(), {"chapter 1": bare, "final": bare}).score > 55


def test_a_good_chapter_that_fails_the_commission_has_a_ceiling():
    astray = Judgment({**marks_worth(80).scores, "Faithful to Writing Prompt": 5})
    assert SUITE.assess(story(), {"chapter 1": astray}).score == pytest.approx(36 + 4.2, abs=0.1)


def test_judges_are_told_the_length_asked_and_written():
    *_, last, whole = (question.messages[0].content for question in SUITE.questions(story(), False))
    assert "The chapter has 7 words. The length asked is about 1,000 words." in last
    assert "The story has 77 words. The length asked is about 8,000 words." in whole
    elsewhere = SUITE.questions(SUITE.from_text(PROMPT, 1, LONG), False)[0].messages[0].content
    assert "has 7 words. The length asked is whatever the commission says." in elsewhere


def test_a_story_is_the_mean_of_its_chapters_and_the_whole():
    assessment = assessed(story(), [50] * 8, final=95)
    assert assessment.score == pytest.approx(55)
    assert assessment.flags == ()


def test_a_partly_judged_story_counts_and_is_flagged():
    assessment = assessed(story(), [30, 60], final=90)
    assert assessment.score == pytest.approx(60)
    assert assessment.flags == ("partly judged",)
    assert SUITE.assess(story(), {}) is None


@pytest.mark.parametrize(("short", "factor"), [(0, 1), (5, 1), (6, 0.95), (12, 0.65), (20, 0.25)])
def test_the_penalty_curve(short, factor):
    assert penalty_factor("\n\n".join([SHORT] * short + [LONG] * (20 - short))) == pytest.approx(factor)


@pytest.mark.parametrize(
    ("chapter", "share"),
    [
        ("One two three four five.\n\nOne two three four five six.", 0.5),
        ("She ran. She fell.", 0),
        ('"No," said Mr. Vane.', 1),
        (f"# The Quay\n\n**Chapter 2: Salt**\n\n{LONG}\n\n* * *\n\n---", 0),
        (f"{SHORT}\n{SHORT}\r\n{SHORT}  \n{LONG}", 0.75),
        ("She walked down to the\nharbour alone and\nwaited there.", 0),
        ("Gone—all of it—every last penny.", 0),
        ("她一个人走到港口去等那艘永远不会回来的船。\n\n她等着。", 0.5),
        ("", 0),
    ],
)
def test_what_is_a_short_paragraph(chapter, share):
    assert short_paragraph_share(chapter) == share


def test_the_penalty_lowers_only_its_own_chapter():
    assessment = assessed(story("\n\n".join([SHORT, SHORT, SHORT, LONG])), [72] * 8, final=72)
    assert assessment.values["score_unpenalized"] == pytest.approx(72)
    assert assessment.values["chapter_8"] == pytest.approx(36)
    assert assessment.score == pytest.approx(68)
    assert assessment.flags == ("short paragraphs",)


def test_the_columns_by_hand():
    piece = story()
    falling, level = assessed(piece, range(90, 10, -10), final=55), assessed(piece, [70] * 8, final=70)
    columns = SUITE.columns([JudgedPiece(piece, {"judge": one}, None) for one in (falling, level)])
    assert columns["chapters"] == pytest.approx([80, 75, 70, 65, 60, 55, 50, 45])
    assert columns["score_unpenalized"] == pytest.approx(62.5)
    assert columns["sparkline"] == "█▇▆▅▄▃▂▁"
    assert columns["degradation"] == pytest.approx(35)
    assert columns["degradation_trend"] == pytest.approx(10 * 5 / 70)


def test_a_harsh_judge_counts_equally_though_it_missed_a_story():
    piece = story()
    kind, harsh = assessed(piece, [80] * 8, final=80), assessed(piece, [40] * 8, final=40)
    pieces = [
        JudgedPiece(piece, {"kind": kind, "harsh": harsh}, None),
        JudgedPiece(piece, {"kind": kind}, None),
    ]
    assert SUITE.columns(pieces)["score_unpenalized"] == pytest.approx(60)


def test_unjudged_stories_have_no_figures():
    columns = SUITE.columns([JudgedPiece(story(), {}, None)])
    assert columns["chapters"] == [None] * 8
    assert {
        columns[key] for key in ("score_unpenalized", "sparkline", "degradation", "degradation_trend")
    } == {None}


def test_decline_is_not_made_up():
    rising = [float(score) for score in range(40, 80, 5)]
    assert (formulas.degradation(rising), formulas.degradation_trend(rising)) == (-35, 0)
    assert formulas.degradation_trend([0.0] * 8) is None
    assert formulas.sparkline([70, 69, 70, None, 50]) == "███·▁"
    assert formulas.sparkline([70, 69, 70]) == "███"


@pytest.mark.parametrize(
    "headings",
    [
        ("# Chapter 1: Salt", "## Chapter 2", "**Chapter 3 – Tar**"),
        ("CHAPTER ONE", "Chapter Two The Quay", "chapter iii."),
        ("Part I", "Part II", "Part III"),
        ("## Salt", "## Rope", "## Tar"),
        ("1", "2", "3"),
    ],
)
def test_a_finished_story_is_split_at_its_headings(headings):
    chapters = [f"{heading}\n\n{LONG}\nChapter 3 was the worst, she thought." for heading in headings]
    chapters[0] = f"# The Harbour\n\n{chapters[0]}"
    assert split_at_headings("\n\n".join(chapters)) == chapters


def test_a_table_of_contents_starts_no_chapter():
    first = f"Chapter 1\nChapter 2\n\nChapter 1\n{LONG}"
    assert split_at_headings(f"{first}\nChapter 2\n{LONG}") == [first, f"Chapter 2\n{LONG}"]


def test_splitting_keeps_every_word_in_at_most_eight_chapters():
    chance = random.Random(0)
    for _ in range(50):
        count = chance.randint(2, 30)
        text = "\n\n".join(f"Chapter {n}\n" + f"{LONG}\n" * chance.randint(1, 150) for n in range(count))
        headed, even = split_at_headings(text), split_by_length(text)
        assert len(headed) == min(count, 8)
        assert 1 <= len(even) <= 8
        assert " ".join(headed).split() == " ".join(even).split() == text.split()


def test_a_story_without_headings_is_split_by_length_and_flagged():
    piece = SUITE.from_text(PROMPT, 1, "\n\n".join(["word " * 100] * 30))
    assert [len(chapter.split()) for chapter in SUITE.passages(piece)] == [1000, 1000, 1000]
    assert piece.flags == ("no chapter headings",)
    assert len(SUITE.questions(piece, typed=False)) == 4


def test_a_story_without_a_plan_is_not_marked_against_one():
    piece = SUITE.from_text(PROMPT, 1, f"Chapter 1\n{LONG}\nChapter 2\n{LONG}")
    marks = Judgment({**marks_worth(80).scores, "Followed Chapter Plan": 0})
    assessment = SUITE.assess(piece, dict.fromkeys(("chapter 1", "chapter 2", "final"), marks))
    assert assessment.score == pytest.approx(80)
    assert assessment.flags == ()


@pytest.fixture
def eqbench(tmp_path):
    """Builds the suite on a small folder in EQ-Bench's layout."""
    files = {f"prompt{number}.txt": f"Step {number} of {{n_chapters}}" for number in range(2, 6)} | {
        "prompt1.txt": "Plan {writing_prompt}",
        "prompt_chapter_first.txt": "Begin",
        "prompt_chapter_intermediate.txt": "Go on to {chapter_number}",
        "prompt_chapter_last.txt": "End with {chapter_number}",
        "longform_creative_writing_prompts_minimalist.json": '{"1": {"writing_prompt": "a heist"}}',
    }
    for kind, field in (("chapter", "chapter_text"), ("final", "full_story")):
        files[f"longform_creative_writing_judging_prompt_{kind}.txt"] = f"Rate {{{field}}}"
        files[f"longform_creative_writing_criteria_{kind}.txt"] = "Coherent\nPurple Prose"
        files[f"longform_negative_criteria_{kind}.txt"] = "purple prose"

    def build(weights):
        for name, text in (files | {"criteria_weights.json": weights}).items():
            (tmp_path / name).write_text(text)
        return Longform(LongformOptions(eqbench_data="."), bundled_files("longform"), tmp_path)

    return build


def test_eqbench_data_gives_the_turns_and_the_weights(eqbench):
    suite = eqbench('{"purple prose": 3}')
    turns = [turn.content for turn in suite.script(suite.prompts[0], 1).turns]
    assert turns[:2] + turns[4:7] == ["Plan a heist", "Step 2 of 8", "Step 5 of 8", "Begin", "Go on to 2"]
    assert turns[11:] == ["Go on to 7", "End with 8"]
    assessment = suite.assess(story(), {"final": Judgment({"Coherent": 4, "Purple Prose": 4})})
    assert assessment.score == pytest.approx((4 + 3 * 16) / 4 * 5)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ("[5]", "not an object"),
        ('{"purple pros": 5}', "neither list"),
        ('{"coherent": "5"}', "must be a number"),
        ('{"coherent": -1}', "must be a number"),
        ('{"coherent": 1, "Coherent": 2}', "twice"),
    ],
)
def test_bad_weights_are_named(eqbench, weights, cause):
    with pytest.raises(InputError, match=rf"criteria_weights\.json.*{cause}"):
        eqbench(weights)
