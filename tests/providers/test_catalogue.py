"""What is found out before paying: ids, prices, retirements, and whether a judge can answer."""

from datetime import date, timedelta

import pytest

from tests.support.hosted import anthropic_models, openai_models
from tests.support.provider import error

NEW = {
    "id": "acme/brand-new",
    "pricing": {"prompt": "0.000002", "completion": "0.00001"},
    "supported_parameters": ["max_tokens", "min_p"],
}


@pytest.fixture
def hosted(drafting, space, provider):
    def configure(name, model, **endpoint):
        space.env[f"{name.upper()}_API_KEY"] = f"key-of-{name}"
        top = {"budget_usd": 1, "providers": {name: {"base_url": provider.url, **endpoint}}}
        return drafting({"id": model, "provider": name, "temperature": 0.7}, top=top)

    return configure


@pytest.mark.parametrize("variant", ["", ":nitro", ":floor"])
def test_a_new_model_is_priced_by_the_catalogue_which_also_says_what_it_drops(hosted, provider, variant):
    provider.catalogue = {"data": [NEW]}
    space = hosted("openrouter", f"acme/brand-new{variant}")
    assert space.run("--dry-run")["cost_usd"] > 0 == provider.count()
    assert space.run()["cost_usd"] == pytest.approx((100 * 2 + 200 * 10) / 1e6)
    assert [row["dropped"] for row in space.board().values()] == [["temperature"]]


def test_an_id_that_is_not_listed_is_refused_before_any_call(hosted, provider):
    provider.catalogue = {"data": [NEW]}
    space = hosted("openrouter", "acme/brand-nwe")
    assert "does not list acme/brand-nwe. Did you mean 'acme/brand-new'?" in space.cli("run", status=2).stderr
    assert "does not list" in space.cli("run", "--dry-run").stderr and provider.count() == 0
    assert hosted("openrouter", "acme/brand-nwe", catalogue=False).run()["calls"] == 1


def test_an_alias_of_a_dated_id_is_listed(hosted, provider):
    provider.catalogue = anthropic_models("claude-haiku-4-5-20251001")
    assert hosted("anthropic", "claude-haiku-4-5").cli("run", "--dry-run").stderr == ""
    assert provider.lookups[0].headers["x-api-key"] == "key-of-anthropic"
    assert "does not list" in hosted("anthropic", "claude-haiku-4-6").cli("run", "--dry-run").stderr


def test_a_dry_run_warns_of_a_model_that_is_retired_or_about_to_be(hosted, provider):
    soon, later = (str(date.today() + timedelta(days)) for days in (20, 400))
    provider.catalogue = openai_models(soon=soon, later=later)
    assert f"soon will be retired on {soon}" in hosted("openai", "soon").cli("run", "--dry-run").stderr
    assert hosted("openai", "later").cli("run", "--dry-run").stderr == ""
    provider.catalogue = None
    said = hosted("openrouter", "google/gemini-2.5-flash").cli("run", "--dry-run", "--format", "json").stderr
    assert "was retired on 2026-12-01" in said


@pytest.mark.slow
def test_until_a_judge_has_answered_each_writer_gets_one_draft(space, provider):
    provider.respond = lambda call: error(404, "No such model") if call.model == "judge" else None
    space.configure(["w-30", "w-50", "w-70"], limit=8)
    for _ in range(2):
        said = space.cli("run", status=3).stderr
        assert provider.count("draft") == 3 and "judge: the model was not found" in said
    provider.respond = lambda call: None
    provider.forget()
    result = space.run()
    assert (provider.count("draft"), provider.count("rubric")) == (21, 24)
    assert (result["calls"], result["reused"]) == (provider.count(), 3)


def test_a_judge_that_cannot_be_read_is_stopped_with_a_sample(space, provider):
    provider.respond = lambda call: "A fine piece, all told." if call.model == "judge" else None
    said = space.configure(["w-30", "w-50", "w-70"], limit=8).cli("run", status=3).stderr
    assert "A reply began: 'A fine piece, all told.'" in said
    assert (provider.count("draft"), provider.count("rubric")) == (3, 6)


@pytest.mark.slow
def test_a_new_judge_that_cannot_be_read_is_stopped_after_one_wave(space, provider):
    space.configure(limit=24).run()
    provider.latency = 0.3
    provider.respond = lambda call: "No comment." if call.model == "judge-b" else None
    space.configure(judges=["judge-b"], limit=24, endpoint={"concurrency": 8})
    assert "None of the first 8 replies of judge-b" in space.cli("run", status=3).stderr
    assert provider.count(model="judge-b") == 8


def test_a_first_draft_that_the_judge_will_not_score_is_no_dead_end(space, provider):
    def respond(call):
        first = next((each for each in provider.calls if each.kind == "rubric"), None)
        return "I will not score this." if first and call.identity == first.identity else None

    provider.respond = respond
    assert "run --retry-failed" in space.configure(["w-50"]).cli("run", status=3).stderr
    space.run("--retry-failed", status=3)
    assert space.board()["w-50"]["judged"] == 3
