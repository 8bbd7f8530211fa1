"""The wire formats against real programs."""

import json

import pytest

from tests.providers.conftest import PRICE


@pytest.mark.parametrize(
    ("server", "endpoint"),
    [
        ("llama_server", {"stream": False}),
        ("llama_server", {}),
        ("llama_server", {"api": "completions"}),
        ("llama_server", {"api": "messages"}),
        ("ollama_server", {"dialect": "ollama"}),
        ("ollama_server", {"dialect": "ollama", "api": "completions"}),
        ("ollama_server", {"dialect": "ollama", "api": "messages"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(map(str, value.values())) or "streamed",
)
def test_conformance(drafting, space, request, server, endpoint):
    """Each format gives a text, its usage and its model, tells a cut, and shares one ledger key."""
    space.url = request.getfixturevalue(server)
    writer = {
        "id": "smollm2",
        "price": PRICE,
        "max_tokens": 12,
        "temperature": 0,
        "system": "You tell stories.",
    }
    result = drafting(writer, endpoint=endpoint).run()
    (row,) = space.drafts().itertuples()
    assert (row.status, row.max_tokens, row.output_tokens) == ("cut_off", 12, 12)
    assert len(row.text.split()) > 3 and "<|" not in row.text and row.input_tokens > 20
    assert result["cost_usd"] == pytest.approx((row.input_tokens * 10 + 12 * 50) / 1e6)
    assert "smollm2" in space.board()["smollm2"]["served"][0]
    assert json.loads(space.ledger("request")[0]).get("stream", False) is endpoint.get("stream", True)
    for path in space.root.rglob("*.parquet"):
        path.unlink()
    again = drafting(writer, endpoint={"base_url": "http://127.0.0.1:9/v1"}).cli("run", "--format", "json")
    assert (json.loads(again.stdout)["reused"], again.stderr) == (1, "")


def test_ollama_is_asked_for_its_models_before_any_call(drafting, space, ollama_server):
    space.url = ollama_server
    said = drafting("smolm2", endpoint={"dialect": "ollama"}).cli("run", status=2).stderr
    assert "does not list smolm2. Did you mean 'smollm2:latest'?" in said


@pytest.mark.parametrize("api", ["chat", "completions", "messages"])
def test_a_prompt_over_llama_servers_context_is_named(drafting, space, llama_server, api):
    space.url = llama_server
    said = drafting({"id": "smollm2", "system": "Tell it. " * 4000}, endpoint={"api": api}).cli(
        "run", status=3
    )
    assert "overflows the model's context" in said.stderr


def test_a_real_server_writes_drafts_and_its_judging_is_reported_as_missing(space, llama_server):
    (space.root / "prompts.json").write_text(
        json.dumps([{"id": "1", "prompt": "Write a story about a kettle."}])
    )
    fields = "{writing_prompt}\n{test_model_response}\nScore from 0 to 20:\n{creative_writing_criteria}"
    (space.root / "short.txt").write_text(fields)  # the full template takes a CPU a minute to read
    space.url = llama_server
    tiny = {"id": "smollm2", "max_tokens": 40}
    space.configure(
        [tiny], [{**tiny, "name": "tiny judge"}], prompts="prompts.json", judge_prompt_file="short.txt"
    )
    result = space.cli("run", status=3)
    (text,) = space.table("drafts").text
    assert len(text.split()) > 5
    assert "Missing: 1 of the calls to tiny judge" in result.stderr
    assert "none of its 1 drafts has a score" in result.stdout
    assert space.board() == {}
