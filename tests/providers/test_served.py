"""Who answered: a swapped model is named, and a dated alias is not."""

import pytest

from tests.support.dagster_ui import failed_checks, instance_of
from tests.support.provider import completion, simulated
from writebench_dagster.providers.names import has_changed, is_another_model


@pytest.mark.parametrize(
    ("served", "expected"),
    [
        (["first.gguf", "second.gguf"], True),
        (["step-2000.gguf", "step-4000.gguf"], True),
        (["/runs/a/model.gguf", "/runs/b/model.gguf"], True),
        (["gpt-4o-2024-05-13", "gpt-4o-2024-08-06"], True),
        (["gemini-2.5-flash", "gemini-3.5-flash"], True),
        (["model-1.2", "model-2.1"], True),
        (["qwen3:8b", "qwen3:14b"], True),
        (["gpt-4o", "gpt-4o-2024-08-06"], False),
        (["anthropic/claude-haiku-4.5", "anthropic/claude-4.5-haiku-20251001"], False),
        (["claude-haiku-4-5-20251001", "us.anthropic.claude-haiku-4-5-20251001-v1:0"], False),
        (["models/gemini-3.8-flash", "gemini-3.8-flash"], False),
        (["smollm2", "smollm2:latest"], False),
    ],
)
def test_a_change_of_model_is_told_from_a_change_of_spelling(served, expected):
    assert has_changed(served) is expected


@pytest.mark.parametrize(
    ("asked", "served", "expected"),
    [
        ("gemini-2.5-flash", "gemini-3.5-flash", True),
        ("gpt-4o", "gpt-4o-mini-2024-07-18", True),
        ("claude-sonnet-4", "claude-sonnet-4-5-20250929", True),
        ("claude-opus-5", "claude-haiku-5", True),
        ("openai/gpt-6-sol", "meta-llama/llama-3.1-8b-instruct", True),
        ("llama3.1:70b", "Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf", True),
        ("acme/alpha", "other/beta", True),
        ("gpt-4o", "gpt-4o-2024-08-06", False),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", False),
        ("anthropic/claude-haiku-4.5:nitro", "anthropic/claude-4.5-haiku-20251001", False),
        ("llama3.1:8b", "/models/Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf", False),
        ("smollm2", "/tmp/writebench-smollm2-12fd25f77366.gguf", False),
        ("gpt-35-turbo", "gpt-3.5-turbo-0125", False),
        ("gpt-5.6", "gpt-5.6-sol", False),
        ("mistral-small-latest", "mistral-small-2506", False),
        ("gemini-flash-latest", "gemini-3.8-flash", False),
        ("deepseek-chat", "deepseek-v4-flash", False),
        ("openrouter/auto", "acme/alpha", False),
        ("our-deployment", "gpt-4o-2024-08-06", False),
        ("my-fine-tune", "first.gguf", False),
    ],
)
def test_only_a_plainly_different_model_is_another(asked, served, expected):
    assert is_another_model(asked, served) is expected


def serving(names, **fields):
    return lambda call: completion(
        simulated(call), about={"model": names.get(call.model, call.model), **fields}
    )


def test_a_swapped_judge_is_named_by_run_the_board_and_a_check_until_it_gets_a_revision(space, provider):
    provider.respond = serving({"judge": "first.gguf", "w-30": "w-30-2026-01-05"}, provider="Alpha")
    assert "Warning" not in space.configure(["w-30"]).cli("run").stderr
    provider.respond = serving({"judge": "second.gguf"}, provider="Beta", system_fingerprint="fp_2")
    said = space.configure().cli("run", "--format", "json").stderr
    warning = "The judge judge has changed: its replies came from first.gguf and second.gguf"
    assert warning in said and "`revision`" in said
    assert warning in " ".join(space.cli("leaderboard").stdout.split())
    assert {name: row["served"] for name, row in space.board().items()} == {
        "w-30": ["w-30-2026-01-05"],
        "w-70": ["w-70"],
    }
    drafts = space.table("drafts").query("model == 'w-70'").iloc[0]
    assert (list(drafts.hosts), list(drafts.system_fingerprints)) == (["Beta"], ["fp_2"])
    with instance_of(space) as instance:
        assert failed_checks(instance) == {"served_as_asked"}

    space.configure(judges=[{"id": "judge", "revision": "second"}])
    assert "Warning" not in space.cli("run").stderr
    assert provider.count("draft") == 8


def test_a_rerouted_writer_is_named(space, provider):
    provider.respond = serving({"gemini-2.0-flash": "gemini-3.5-flash"})
    said = space.configure(["gemini-2.0-flash"], limit=1).cli("run").stderr
    assert "gemini-2.0-flash is not the one asked for: its replies came from gemini-3.5-flash" in said
