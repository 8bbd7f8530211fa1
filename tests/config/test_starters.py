"""What `init` writes, and the check that its ids are current."""

import json
import subprocess
import sys
import tomllib
from datetime import date

import pytest

from tests.support.workspace import REPOSITORY
from writebench_dagster.audit.labs import lab_of


@pytest.mark.parametrize(
    ("keys", "flags", "providers"),
    [
        ([], [], ("openrouter", "openrouter")),
        (["GEMINI", "OPENROUTER"], [], ("openrouter", "openrouter")),
        (["OPENAI"], [], ("openai", "openai")),
        (["ANTHROPIC", "OPENAI"], [], ("openai", "anthropic")),
        (["GEMINI"], ["--provider", "anthropic"], ("anthropic", "gemini")),
        (["OPENROUTER"], ["--provider", "gemini"], ("gemini", "gemini")),
    ],
)
def test_init_follows_the_keys_and_costs_under_a_dollar(space, keys, flags, providers):
    (space.root / ".env").write_text("".join(f"{name}_API_KEY=a-key\n" for name in keys))
    said = space.cli("init", *flags).stdout
    (space.root / ".env").unlink()  # with no key, a dry run asks no provider
    config = tomllib.loads((space.root / "writebench.toml").read_text())
    (judge,) = config["judges"]
    assert (config["models"][0]["provider"], judge["provider"]) == providers
    is_shared = lab_of(judge["id"]) in {lab_of(writer["id"]) for writer in config["models"]}
    assert (
        is_shared
        == ("the judge is from the writers' lab" in said)
        == (providers[0] == providers[1] != "openrouter")
    )
    assert 0.05 < space.run("--dry-run")["cost_usd"] < 0.8


def test_an_unknown_provider_is_named(space):
    assert "Did you mean 'anthropic'?" in space.cli("init", "--provider", "antropic", status=2).stderr


def test_the_script_finds_a_default_whose_last_snapshot_is_ending(tmp_path):
    about = {"litellm_provider": "openai", "mode": "chat"}
    table = {"gpt-6-luna": about, "gpt-6-luna-2026-09-01": about | {"deprecation_date": str(date.today())}}
    (tmp_path / "table.json").write_text(json.dumps(table))
    script = [sys.executable, REPOSITORY / "scripts/check_models.py", tmp_path / "table.json"]
    result = subprocess.run(script, capture_output=True, text=True)
    assert result.returncode == 1 and f"openai/gpt-6-luna ends on {date.today()}." in result.stdout
    assert "no price" not in result.stdout
