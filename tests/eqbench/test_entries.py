"""The streaming reader, with chunks so small that every token is split."""

import json

import pytest

from writebench_dagster.eqbench import entries
from writebench_dagster.eqbench.entries import JsonFile
from writebench_dagster.errors import InputError

VALUE = {f"key é {n}": [{"a": "b\n😀" * n * 9, "n": -1.5e-7}, 10**n, True, None][n % 4] for n in range(40)}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(entries, "STREAMED_FROM", 8)
    monkeypatch.setattr(entries, "_CHUNK", 3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("style", [{}, {"indent": 2, "ensure_ascii": False}])
def test_it_reads_what_a_whole_reading_would(tmp_path, encoding, style):
    (path := tmp_path / "a.json").write_text(json.dumps(VALUE, **style), encoding=encoding)
    found = list(JsonFile(path).entries())
    assert {each.key: each.value for each in found} == {e.key: json.loads(e.text) for e in found} == VALUE


def test_a_fault_is_placed_on_its_line(tmp_path):
    lines = json.dumps(VALUE, indent=2).split("\n")
    lines[50] = "oops"
    (path := tmp_path / "a.json").write_text("\n".join(lines))
    with pytest.raises(InputError, match="line 51: not valid JSON"):
        list(JsonFile(path).entries())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1, "a": 2}', "appears twice"),
        ('{"a": 1} {"b": 2}', "Extra data"),
        ('{"a": 1,}', "Expecting a key"),
        ('{"a": ' + "[" * 100_000, "nested"),
        ('{"a": "' + "x" * 300_000 + '"}', "over the limit"),
    ],
    ids=["twice", "extra", "comma", "deep", "large"],
)
def test_what_would_be_misread_or_never_end_is_refused(tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(entries, "MAX_ENTRY", 200_000)
    (path := tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        list(JsonFile(path).entries())
