"""A bad config names the key and the fix, before any call."""

import pytest

GOOD = """
[providers.sim]
base_url = "URL"
[[judges]]
id = "judge"
provider = "sim"
[[models]]
id = "w-50"
provider = "sim"
MODEL
[suites.creative]
SUITE
"""
AGAIN = '[[models]]\nid = "w-50"\nprovider = "sim"\n'
CASES = [
    ("budget_us = 3", "", "", ["budget_us is not a key", "'budget_usd'"]),
    ("", "temprature = 1", "", ["models[1].temprature", "'temperature'"]),
    ("", "price = { input = 1 }", "", ["models[1].price.output is missing"]),
    ("", "budget_usd = 1", "", ["top of the file"]),
    ("", "", "budget_usd = 1", ["top of the file"]),
    ("", 'api_key = "sk-secret-value"', "", ["api_key_env"]),
    ("", "", "iteration = 2", ["suites.creative.iteration", "'iterations'"]),
    ("", "", "iterations = 0", ["suites.creative.iterations", "greater than or equal to 1"]),
    ("", "", 'protocol = "elo"', ["suites.creative.protocol", "'adaptive'"]),
    ("", "", 'judges = ["jugde"]', ["suites.creative.judges", "'judge'"]),
    ("", "", "[suites.longfrom]", ["'longform'"]),
    ("", 'name = "a|b"', "", ["'|'", "`name`"]),
    ("", 'name = "a...b"', "", ["'...'", "`name`"]),
    ("", AGAIN, "", ["cannot be told apart", "revision"]),
    ("", AGAIN + 'name = "other"', "", ["cannot be told apart", "revision"]),
    ("", '[[models]]\nid = "x"\nprovider = "openruter"', "", ["models[2].provider", "'openrouter'"]),
    ("", '[[models]]\nid = "nowhere"\nprovider = "folder"', "", ["nowhere is not a folder"]),
    ("", 'system = "${NOT_SET_ANYWHERE}"', "", ["NOT_SET_ANYWHERE", ".env"]),
    ("", "extra_body = { n = 5 }", "", ["extra_body", "'n'"]),
    ("", "", "[automation]\nnightly = true", ["budget_usd"]),
    ("budget_usd = 1", "", '[automation]\ntimezone = "Mars/Olympus"', ["automation.timezone"]),
    ("budget_usd = nan", "", "", ["budget_usd"]),
    ("", "", '[[judges]]\nid = "old"\nprovider = "sim"\nfrozen = true', ["judges[2].frozen"]),
    ("", "", '[[judges]]\nid = "judge"\nprovider = "sim"\nrevision = "2"', ["judge@2", "only one"]),
    ("", "", "[cluster]", ["storage.ledger_url"]),
    ("budget_usd = ", "", "", ["writebench.toml", "line 1"]),
]


@pytest.mark.parametrize(("top", "model", "suite", "words"), CASES)
def test_a_bad_config_is_refused(space, provider, top, model, suite, words):
    text = top + GOOD.replace("URL", provider.url).replace("MODEL", model).replace("SUITE", suite)
    (space.root / "writebench.toml").write_text(text)
    said = space.cli("run", status=2).stderr
    assert all(word in said for word in words), said
    assert "sk-secret-value" not in said
    assert provider.count() == 0


def test_a_command_outside_a_workspace_or_with_a_wrong_name_says_what_to_do(space):
    assert "writebench init" in space.cli("run", status=2).stderr
    space.configure()
    assert "writebench run" in space.cli("leaderboard", status=2).stderr
    assert "'w-70'" in space.cli("run", "--model", "w70", status=2).stderr
    assert "[suites.voice]" in space.cli("run", "--suite", "voice", status=2).stderr
    assert "--budget" in space.cli("run", "--budget", "nan", status=2).stderr
