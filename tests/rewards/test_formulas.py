import re
import subprocess
import sys
from pathlib import Path

import pytest

from writebench_dagster import rewards
from writebench_dagster.errors import InputError


def test_the_documented_examples_print_what_they_say_without_dagster():
    page = (Path(__file__).parents[2] / "docs" / "rewards.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.S))
    loaded = "import sys; print(sorted({'dagster', 'openai', 'sqlalchemy', 'pandas'} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", f"{code}\n{loaded}"], capture_output=True, text=True)
    assert done.stdout.splitlines() == [*re.findall(r"^print.*  # (.*)$", code, re.M), "[]"], done.stderr


def test_the_length_instruction_is_no_part_of_relevance():
    prompt = rewards.creativity_prompts("eval")[0]
    assert rewards.creativity_metrics(prompt.splitlines()[0], prompt)["relevance"] == 1


def test_a_failed_judge_keeps_its_place():
    assert rewards.elements_metrics("<story>She left.</story>", [None, "No."], 1, 2) == {
        "reward": None,
        "word_count": 2,
        "word_count_compliant": True,
        "judgments": [None, "No."],
        "grader_scores": [None, None],
    }


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rewards.creativity_reward("x", reward_weights={"format": float("nan")}), "give a number"),
        (lambda: rewards.creativity_prompts("test"), "dataset_split"),
        (lambda: rewards.elements_prompts(min_count=900), "above max_count"),
        (lambda: rewards.elements_reward("x", "Q1: 5"), "pass a list"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
