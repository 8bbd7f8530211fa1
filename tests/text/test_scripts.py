import gzip
import json
import subprocess
import sys
from pathlib import Path

from writebench_dagster.readers.word_lists import eqbench_slop_lists

SCRIPTS = Path(__file__).parents[2] / "scripts"


def run(script, *arguments):
    return subprocess.run([sys.executable, SCRIPTS / script, *arguments], capture_output=True, text=True)


def test_slop_lists_hold_what_several_models_use_under_several_prompts(tmp_path):
    for model, own in (("m1", "zorbulous"), ("m2", "quaggling")):
        (tmp_path / "corpus" / model).mkdir(parents=True)
        for prompt, topic in (("p1", "marmoset"), ("p2", "trebuchet")):
            text = f"The {own} and the {topic}. It was a gossamer tapestry unfurling."
            (tmp_path / "corpus" / model / f"{prompt}.txt").write_text(text)
    arguments = (tmp_path / "corpus", "--out", tmp_path / "lists")
    refused = run("derive_slop.py", *arguments)
    assert (refused.returncode, "lower --models" in refused.stderr) == (2, True)
    (tmp_path / "plain.txt").write_text("Unfurling\n")
    arguments += ("--ordinary", tmp_path / "plain.txt")
    assert run("derive_slop.py", *arguments, "--models", "2", "--prompts", "2").returncode == 0
    lists = eqbench_slop_lists(tmp_path / "lists")
    assert lists.words == {"gossamer", "tapestry"}
    assert lists.trigrams == {"gossamer tapestry unfurling"}


def test_the_fit_finds_the_feature_that_the_judge_rewarded(tmp_path):
    qualities = ("Nuanced Characters", "Emotionally Engaging", "Compelling Plot", "Coherent")
    with gzip.open(tmp_path / "corpus.jsonl.gz", "wt") as corpus:
        for asked in range(1, 6):
            text = "Was it the boat? " * asked + "Was it the boat. " * (30 - asked)
            scores = [f"{name}: {3 * asked}" for name in qualities] + ["Amateurish: 9", "Purple Prose: 9"]
            chapter = {"text": text, "judge_reply": "\n".join(scores)}
            print(json.dumps({"model": f"m{asked}", "chapters": [chapter, None]}), file=corpus)
    done = run(
        "fit_style.py", tmp_path / "corpus.jsonl.gz", "--out", tmp_path / "model.json", "--exclude", "m5"
    )
    assert done.returncode == 0, done.stderr
    model = json.loads((tmp_path / "model.json").read_text())
    assert model["fitted_on"] == ["m1", "m2", "m3", "m4"]
    assert [name for name, term in model["terms"].items() if term["weight"]] == ["questions"]
    assert model["terms"]["questions"]["weight"] > 0
