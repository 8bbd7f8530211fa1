import csv
import io
import json

import docx
import pandas as pd
import pytest
import typer

from tests.support.provider import rubric_reply
from writebench_dagster.cli.score import ScoreFormat, score
from writebench_dagster.errors import InputError

TEXT = (
    "Zoë took a deep breath and counted the chairs.\n\nIt wasn’t a party. It was an audit, and she was late."
)
PRICED = {"id": "judge", "price": {"input": 1000, "output": 1000}, "max_tokens": 300}


def test_free_metrics_need_no_config_and_leave_nothing_behind(space):
    folder = space.root / "drafts"
    folder.mkdir()
    (folder / "a.txt").write_text(TEXT, encoding="utf-8")
    untidy = TEXT.replace("ë", "e\u0308").replace(" a ", "\u00a0a  ").replace("\n", " \n")
    (folder / "b.txt").write_text(untidy, encoding="utf-16", newline="\r\n")
    (folder / "c.md").write_text(f"---\ntitle: Chairs\n---\n{TEXT}", encoding="cp1252")
    document = docx.Document()
    for paragraph in TEXT.split("\n\n"):
        document.add_paragraph(paragraph)
    document.save(folder / "d.docx")
    (space.root / "empty.txt").touch()
    done = space.cli("score", "drafts", "empty.txt", "--format", "json")
    *rows, empty = json.loads(done.stdout)
    assert [row.pop("file") for row in rows] == [f"drafts/{n}" for n in ("a.txt", "b.txt", "c.md", "d.docx")]
    assert rows == [rows[0]] * 4
    # One listed bigram, worth 2, in 22 tokens.
    assert (rows[0]["word_count"], rows[0]["slop"], rows[0]["contrasts"]) == (21, pytest.approx(2000 / 22), 1)
    assert rows[0]["slop_found"] == [
        {"phrase": "deep breath", "kind": "bigram", "line": 1},
        {"phrase": "wasn’t a party. It was an audit", "kind": "contrast", "line": 3},
    ]
    assert (empty["word_count"], empty["slop"], empty["style_score"], empty["entropy"]) == (
        0,
        None,
        None,
        None,
    )
    assert "ignores meaning" in done.stderr
    assert sorted(path.name for path in space.root.iterdir()) == ["drafts", "empty.txt"]


@pytest.fixture
def here(space, monkeypatch):
    """A folder with a.txt, for calling the command in this process."""
    (space.root / "a.txt").write_text(TEXT, encoding="utf-8")
    monkeypatch.chdir(space.root)
    return [space.root / "a.txt"]


def test_a_judge_is_paid_once_within_the_budget(space, provider, here):
    provider.respond = lambda call: rubric_reply(call.text, lambda: 15)
    space.configure(judges=[PRICED])
    command = ("score", "a.txt", "--judge", "judge", "--brief", "Write about an audit.")
    (stopped,) = space.json(*command, "--budget", "0.01", status=3)
    assert (stopped["score"], stopped["word_count"], provider.count()) == (None, 21, 0)
    (row,) = space.json(*command)
    assert (row["score"], row["relevance"], row["judges"][0]["criteria"]["Purple Prose"]) == (75, 1, 15)
    assert "Write about an audit." in provider.calls[0].text
    assert "Purple Prose" in space.cli(*command).stdout
    assert provider.count() == 1
    assert not (space.root / ".writebench" / "tables").exists()


@pytest.mark.parametrize("suite", ["creative", "longform", "elements", "voice"])
def test_any_suites_rubric_can_be_priced_though_it_is_switched_off(space, provider, here, capsys, suite):
    space.configure(judges=[PRICED], suites={"creativity": {}})
    with pytest.raises(typer.Exit):
        score(here, suite, ["judge"], dry_run=True, form=ScoreFormat.json)
    estimate = json.loads(capsys.readouterr().out)
    assert (estimate["calls"] >= 1, estimate["cost_usd"] > 0, provider.count()) == (True, True, 0)


def test_a_panel_uses_the_suites_own_mean(space, provider, here, capsys):
    numbers = [*"12345678", *(f"9{letter}" for letter in "ABCDEFGHIJ")]
    provider.respond = lambda call: "\n".join(f"Q{n}: {call.model[-1]}" for n in numbers)
    space.configure(judges=["judge-4", "judge-9"])
    score(here, "elements", ["judge-4", "judge-9"], prompt="2", form=ScoreFormat.json)
    assert json.loads(capsys.readouterr().out)[0]["score"] == pytest.approx(62.5)


def test_the_style_judge_and_creativity_need_no_config(space, here, capsys):
    score(here, judges=["style"], form=ScoreFormat.json)
    (row,) = json.loads(capsys.readouterr().out)
    assert row["score"] == row["style_score"] > 0
    score(here, "creativity", form=ScoreFormat.csv)
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert row["score"] == row["reward"] != ""
    assert [path.name for path in space.root.iterdir()] == ["a.txt"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judges": ["gpt"]}, "writebench init"),
        ({"suite": "elemnts"}, "Did you mean 'elements'"),
        ({"suite": "creativity", "judges": ["style"]}, "scored in code"),
        ({"prompt": "no such"}, "no prompt with the id"),
        ({"prompt": "1", "brief": "x"}, "Give one of them"),
    ],
)
def test_bad_options_name_the_fix(here, options, message):
    with pytest.raises(InputError, match=message):
        score(here, **options)


ROWS = [
    {"model": "a", "prompt": "Write about an audit.", "output": TEXT},
    {"model": "b", "prompt": "", "output": 'The "ferry", late;\r\nas ever.'},
    {"model": "c", "prompt": "Write about rain.", "output": None},
]


def test_every_kind_of_table_gives_a_row_for_each_text(space, here):
    frame = pd.DataFrame(ROWS)
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_json("lines.txt", orient="records", lines=True)
    frame.rename(columns={"output": "text"}).to_json("b.json", orient="records", indent=1)
    frame.rename(columns={"output": "Completion"}).to_csv("c.csv", sep=";", index=False, encoding="utf-16")
    frame.to_csv("d.tsv", sep="\t")
    frame.to_excel("e.xlsx", index=False)
    (space.root / "f.json").write_text(json.dumps({"seed": 1, "results": ROWS}))
    files = ("a.jsonl", "lines.txt", "b.json", "c.csv", "d.tsv", "e.xlsx", "f.json")
    rows = space.json("score", *files)
    assert [row.pop("file") for row in rows] == [f"{file}#{n}" for file in files for n in (1, 2, 3)]
    assert rows == rows[:3] * len(files)
    assert [(row["word_count"], row["relevance"]) for row in rows[:2]] == [(21, 1), (5, None)]
    assert rows[2]["word_count"] == 0
    (alone,) = space.json("score", "a.txt", "--brief", ROWS[0]["prompt"])
    assert alone == rows[0] | {"file": "a.txt"}


def test_a_judge_sees_each_rows_own_prompt_unless_a_flag_gives_one(space, provider):
    (space.root / "gens.json").write_text(json.dumps(ROWS))
    space.configure()
    rows = space.json("score", "gens.json", "--judge", "judge")
    assert [row["score"] is None for row in rows] == [False, False, True]
    seen = sorted(("Zoë" in call.text, "about an audit" in call.text) for call in provider.calls)
    assert seen == [(False, False), (True, True)]
    provider.forget()
    space.json("score", "gens.json", "--judge", "judge", "--brief", "Write a toast.")
    assert [("a toast" in c.text, "about an audit" in c.text) for c in provider.calls] == [(True, False)] * 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "One."}\n\n{"story": "Two."}', "line 3: the row has story. Put its text under"),
        ("a.jsonl", '{"text": "One."}\n{"text": "Tw', "line 2, column 10: not valid JSON"),
        ("a.json", '[{"output": "One.", "text": "Two."}]', "item 1: output and text could each be the text"),
        ("a.json", '[{"completion": [{"role": "assistant"}]}]', "It should be one text"),
        ("a.json", "[1]", "item 1: a row is a text"),
        ("a.json", "[]", "holds no texts"),
        ("a.csv", "model,story\na,One.", "output; or text; or completion"),
    ],
)
def test_rows_that_cannot_be_read_are_named(space, name, content, message):
    (space.root / name).write_text(content)
    assert message in " ".join(space.cli("score", name, status=2).stderr.split())
