"""What cannot work is refused before any call, with its file and line."""

import re

import pytest

from tests.suites.task.simulated import TICKETS, support


def line_of(space, words):
    lines = (space.root / "writebench.toml").read_text().split("\n")
    return 1 + next(number for number, line in enumerate(lines) if words in line)


@pytest.mark.parametrize(
    ("options", "words", "said"),
    [
        ({"template": "Answer {tikcet}"}, "tikcet", "template has {tikcet}, .* Did you mean 'ticket'"),
        ({"template": "Answer it."}, "Answer it", "template has no placeholder"),
        ({"template": "Answer {{tikcet}}"}, "tikcet", "template has no placeholder"),
        ({"template": None}, "suites.support", 'template = "Answer this: {ticket}"'),
        ({"system": "Be {mood}."}, "mood", "system has {mood}"),
        ({"context": ["polcy"]}, "polcy", "context names 'polcy', .* Did you mean 'policy'"),
        ({"prompts": None}, "suites.support", "prompts is missing"),
        ({"checks": {"min_words": 9, "max_words": 5}}, "checks", "min_words .* is above max_words"),
        ({"checks": {"required": "a refund", "banned": "refund"}}, "checks", "cannot be met"),
        ({"checks": {"pattern": "(a"}}, "pattern", "pattern"),
        ({"checks": {"max_word": 5}}, "max_word", "Did you mean 'max_words'"),
        ({"checks": {"required": "{order}"}}, "{order}", "checks has {order}"),
        ({"models": [{"id": "w-1", "template": "{tiket}"}]}, "tiket", "the template of w-1 has {tiket}"),
    ],
)
def test_a_fault_in_the_config_is_given_its_line(space, provider, options, words, said):
    error = support(space, **options).cli("run", status=2).stderr
    assert f"writebench.toml, line {line_of(space, words)}:" in error and re.search(said, error), error
    assert provider.count() == 0


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"rubric": "Tone\n# {polcy}\nCorrect: By {polcy}."}, "rubric.txt, line 3 has {polcy}"),
        ({"rubric": "Tone\nCorrect (weight three): x"}, "rubric.txt, line 2: a weight is a number"),
        ({"rubric": "Tone (weight -1)"}, "rubric.txt, line 1: a weight is a number"),
        ({"rubric": "Tone (weight nan)"}, "rubric.txt, line 1: a weight is a number"),
        ({"rubric": "Tone (weight 0)\nCorrect (weight 0)"}, "rubric.txt, line 1: every weight is 0"),
        ({"rubric": "Tone\ntone (weight 2)"}, "rubric.txt, line 2: 'tone' is listed twice"),
        ({"rubric": "Tone\nFollows {policy}"}, "rubric.txt, line 2: a score for"),
        ({"tickets": TICKETS + "t7,,P,A\n"}, "tickets.csv, line 8: there is nothing under ticket"),
        (
            {"checks": {"required": "{ticket}", "banned": "parcel 3"}},
            "tickets.csv, line 4: with this row, the checks cannot be met",
        ),
        (
            {"tickets": 'messages\n"User: Hi\nAgent: Yes?"', "template": None, "context": None},
            "tickets.csv, line 2: the conversation ends with the assistant",
        ),
        ({"kind": "tusk"}, "suites.support.kind is 'tusk'. Did you mean 'task'?"),
        ({"kind": None}, 'suites.support needs a kind: add kind = "task"'),
        ({"others": {"Support": {}}}, "named too much alike"),
        ({"others": {"../up": {"kind": "creative"}}}, "cannot be named '../up'"),
    ],
)
def test_a_fault_in_a_file_is_given_its_place(space, provider, options, said):
    assert said in support(space, **options).cli("run", status=2).stderr
    assert provider.count() == 0
