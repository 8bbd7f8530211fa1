import tomllib

import pytest

from writebench_dagster.suites.voice.setup import config_with_voice, save_config

MODEL = 'id = "m"\nprovider = "openai"\n'


@pytest.mark.parametrize(
    "text",
    [
        "",
        "suites.creative.limit = 2\nbudget_usd = 3",
        'models = [{id = "m", provider = "openai"}]\nsuites = {creative = {}}',
        "models = []\n[suites.creative]\n[automation]\nnightly = false\n[suites.longform]\nlimit = 1",
        "[suites]\nvoice.limit = 1\ncreative.limit = 2",
        f"[[models]]\n{MODEL}[suites.voice]  # mine\n[[judges]]\n{MODEL}[[models]]\n{MODEL}name = 'n'",
    ],
)
def test_a_config_is_only_added_to_whatever_its_layout(tmp_path, text):
    config = tmp_path / "writebench.toml"
    config.write_text(text)
    save_config(config, config_with_voice(config, with_author=True))
    before, after = tomllib.loads(text), tomllib.loads(config.read_text())
    assert config_with_voice(config, with_author=True) == config.read_text()
    assert ("# mine" in text) == ("# mine" in config.read_text())
    assert after["models"].pop()["id"] == "voice/references"
    assert after["suites"]["voice"].pop("folder") == "voice"
    assert after == {"models": [], **before, "suites": {"voice": {}, **before.get("suites", {})}}


def test_with_no_config_the_starter_has_only_the_voice_suite(tmp_path):
    config = tomllib.loads(config_with_voice(tmp_path / "writebench.toml"))
    assert config["suites"] == {"voice": {"folder": "voice"}}
    assert config["models"] and config["judges"] and config["budget_usd"]
