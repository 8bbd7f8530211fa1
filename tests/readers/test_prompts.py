import json

import pytest

from writebench_dagster.errors import InputError
from writebench_dagster.readers.prompts import prompts_from_json, read_prompts
from writebench_dagster.records import Prompt

EXPECTED = [Prompt("7", "A café, <SEED>", "Humour", modifiers=("wet", "dry")), Prompt("b", "Two.")]
FIRST = {"Category": "Humour", "writing_prompt": "A café, <SEED>", "seed_modifiers": ["wet", "dry"]}
RECORDS = [{"id": 7, **FIRST}, {"prompt_id": "b", "text": "Two."}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", json.dumps({"7": FIRST, "b": "Two."}, indent=1)),
        ("p.json", json.dumps(RECORDS)),
        ("p.json", json.dumps({"prompts": RECORDS})),
        ("p.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("p.CSV", 'Prompt\nID;Category;Prompt;Seed modifiers\n7;Humour;A café, <SEED>;"wet\ndry"\nb;;Two.;'),
        ("p.csv", 'id,category,text,seed_modifiers\n7,Humour,"A café, <SEED>","[""wet"",""dry""]"\nb,,Two.'),
    ],
)
def test_every_shape_gives_the_same_prompts(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.replace("\n", "\r\n").encode("utf-16"))
    assert read_prompts(tmp_path / name) == EXPECTED


def test_a_single_column_keeps_its_commas(tmp_path):
    (tmp_path / "p.csv").write_text('prompt\nOne, two.\n"Three, four."\n')
    assert read_prompts(tmp_path / "p.csv") == [Prompt("1", "One, two."), Prompt("2", "Three, four.")]


def test_a_folder_is_read_in_natural_order_without_its_litter(tmp_path):
    for name in ("10.txt", "2.MD", "._2.txt", "~$2.docx", "Thumbs.db"):
        (tmp_path / name).write_text(f"About {name}\n")
    assert read_prompts(tmp_path) == [Prompt("2", "About 2.MD"), Prompt("10", "About 10.txt")]


def test_other_fields_are_details():
    assert prompts_from_json({"prompt": "Go.", "Target Words": 300}, "p")[0].details == {"target_words": 300}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([{"id": 1, "prompt": "a"}, {"id": "1", "prompt": "b"}], "item 2: the id '1' is used twice"),
        ({"x": {"prompt": " "}}, "prompt 'x': the prompt is empty"),
        ([{"prompt": "a", "text": "b"}], "both prompt and text"),
        ([{"prompt": "a", "seed_modifiers": [1]}], "list of texts"),
        ([3], "item 1: a prompt is a text"),
        ([], "no prompts"),
        ("words", "no prompts"),
    ],
)
def test_bad_prompts_are_named(value, message):
    with pytest.raises(InputError, match=message):
        prompts_from_json(value, "p.json")


def test_a_bad_json_line_is_named(tmp_path):
    (tmp_path / "p.jsonl").write_text('{"prompt": "a"}\n\n{"prompt": }\n')
    with pytest.raises(InputError, match=r"p\.jsonl, line 3"):
        read_prompts(tmp_path / "p.jsonl")


@pytest.mark.parametrize("shape", [list, dict.fromkeys, lambda keys: {"prompts": dict.fromkeys(keys)}])
def test_too_many_prompts_are_refused_before_any_is_read(shape):
    with pytest.raises(InputError, match="more than 100,000 prompts"):
        prompts_from_json(shape([" ", *map(str, range(100_000))]), "p.json")  # the first is not a prompt


@pytest.mark.parametrize(("name", "header"), [("p.jsonl", ""), ("p.csv", "prompt\n")])
def test_lines_are_read_only_up_to_the_limit(tmp_path, monkeypatch, name, header):
    monkeypatch.setattr("writebench_dagster.readers.prompts.MAX_PROMPTS", 3)
    (tmp_path / name).write_text(header + '"Write."\n' * 3)
    assert len(read_prompts(tmp_path / name)) == 3
    (tmp_path / name).write_text(header + '"Write."\n' * 4)
    with pytest.raises(InputError, match="more than 3 prompts"):
        read_prompts(tmp_path / name)
