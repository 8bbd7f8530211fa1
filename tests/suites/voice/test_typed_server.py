"""The typed judge against a real llama-server, whose tiny model cannot judge but has real logprobs."""

import json
import math
import sqlite3
from contextlib import closing

import pytest

FILES = {
    "voice.md": "Plain.",
    "storytelling.md": "Short.",
    "examples/a.md": "The kettle boiled.",
    "tasks/toast.md": "On toast.",
    "references/toast.md": "Bread goes in. Toast comes out.",
}


def test_the_typed_judge_reads_real_logprobs(space, llama_server):
    for name, text in FILES.items():
        (space.root / "voice" / name).parent.mkdir(parents=True, exist_ok=True)
        (space.root / "voice" / name).write_text(text)
    space.configure(
        [{"id": "voice/references", "provider": "folder", "name": "author"}],
        [{"id": "smollm2", "typed": True, "max_tokens": 1}],
        {"voice": {"folder": "voice", "iterations": 1}},
        endpoint={"base_url": llama_server, "concurrency": 1},
    )
    assert space.run()["calls"] == 9

    with closing(sqlite3.connect(space.root / ".writebench" / "ledger.sqlite")) as ledger:
        responses = [json.loads(row[0]) for row in ledger.execute("select response from writebench_calls")]
    expected, absent = [], 0
    for response in responses:
        top = response["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        levels = {
            int(each["token"]): math.exp(each["logprob"]) for each in top if each["token"] in set("12345")
        }
        expected.append(sum(25 * (level - 1) * p for level, p in levels.items()) / sum(levels.values()))
        absent += len(top) == 20 and len(levels) < 5
    scores = [score for row in space.table("judgments", "voice").scores for score in json.loads(row).values()]
    assert sorted(scores) == pytest.approx(sorted(expected))
    assert absent, "every reply had all five levels in its top 20, so the absent case went untested"
    assert space.board()["author"]["judged"] == 1
