from math import log

import pytest

from writebench_dagster.errors import Unreadable
from writebench_dagster.records import Answer
from writebench_dagster.suites.voice.typed import UNSURE, expected_value, level_probabilities, read_typed


def answer(*positions, **fields):
    logprobs = tuple(tuple((token, log(p)) for token, p in position.items()) for position in positions)
    return Answer("", logprobs=logprobs, **fields)


def test_the_score_is_the_expected_value():
    chances = level_probabilities(answer({"4": 0.5, "5": 0.2, "3": 0.15, "2": 0.1, "1": 0.05}))
    assert expected_value(chances) == pytest.approx(37.5 + 20 + 7.5 + 2.5)


def test_an_absent_level_has_no_chance_and_spellings_of_one_level_add_up():
    chances = level_probabilities(answer({"4": 0.4, " 4": 0.2, "5": 0.2, "The": 0.15, "6": 0.05}))
    assert chances == pytest.approx([0, 0, 0, 0.6, 0.2])
    assert expected_value(chances) == pytest.approx(81.25)


@pytest.mark.parametrize("lead", [["**"], ["Level", ":", " "], ["<think>", "5", " or", "</think>", "\n"]])
def test_the_level_may_follow_a_label_or_reasoning(lead):
    reply = answer(*({token: 0.99} for token in lead), {"2": 0.9}, {".": 0.9}, cut_off=True)
    assert level_probabilities(reply) == pytest.approx([0, 0.9, 0, 0, 0])


@pytest.mark.parametrize("tokens", [["I", " see", " ", "3", " faults"], ["1", "0"], ["3", ".", "5"], ["7"]])
def test_other_digits_are_no_level(tokens):
    with pytest.raises(Unreadable, match="level from 1 to 5"):
        level_probabilities(answer(*({token: 0.9, "4": 0.01} for token in tokens)))


def test_a_judge_that_would_rather_talk_is_flagged():
    marks = read_typed(answer({"Based": 0.7, "1": 0.15, "3": 0.05}), "Opening")
    assert (marks.scores["Opening"], marks.flags) == (pytest.approx(12.5), (UNSURE,))
    assert read_typed(answer({"3": 0.9}), "Opening").flags == ()


def test_a_reply_without_logprobs_names_the_fix():
    with pytest.raises(Unreadable, match="remove typed = true"):
        level_probabilities(Answer("4"))
