"""Flex, and the commands and calls that cannot wait for a batch."""

import pytest

from tests.support.batches import CALL_USD, PRICE
from tests.support.provider import completion, error
from tests.tiers.test_batches import ALONE, sizes

pytestmark = pytest.mark.slow


def test_flex_is_priced_by_the_tier_that_each_reply_reports(tiered):
    space = tiered().set_up(**ALONE, endpoint={"tier": "standard"})
    estimate = space.run("--dry-run")
    full = estimate["cost_usd"]
    assert estimate["tiers"] == pytest.approx({"standard": full, "flex": full / 2, "batch": full / 2})
    assert "By tier, where the providers have it: standard $" in space.cli("run", "--dry-run").stdout

    hosted = space.hosted
    hosted.respond = lambda call: completion("Served at once. " * 50) if len(hosted.calls) == 1 else None
    assert space.run("--tier", "flex")["cost_usd"] == pytest.approx(CALL_USD + 3 * CALL_USD / 2)
    assert {call.body["service_tier"] for call in hosted.calls} == {"flex"}


def test_a_model_without_flex_stops_unless_flex_only_stood_in_for_a_batch(tiered):
    space = tiered().set_up()
    space.hosted.respond = lambda call: (
        (call.body.get("service_tier") and error(400, "Invalid service_tier")) or None
    )
    assert "cannot take the flex tier" in space.cli("run", "--tier", "flex", status=3).stderr
    (space.root / "piece.txt").write_text("A word or two. " * 60)
    asked = ("score", "piece.txt", "--judge", "judge", "--suite", "creative")
    assert "cannot wait for a batch, so judge will take flex calls" in space.cli(*asked, "--dry-run").stdout
    space.cli(*asked)
    assert space.ledger("cost_usd") == [pytest.approx(CALL_USD)] and not sizes(space)


@pytest.mark.parametrize(
    ("dialect", "tier"), [("anthropic", "flex"), ("gemini", "batch"), ("generic", "batch")]
)
def test_a_provider_with_no_such_tier_is_an_error_before_any_call(space, provider, dialect, tier):
    space.configure(judges=[{"id": "judge", "tier": tier, "price": PRICE}], endpoint={"dialect": dialect})
    assert f"judge cannot take the {tier} tier at sim" in space.cli("run", status=2).stderr
    assert not provider.calls


def test_longform_writes_by_flex_and_is_judged_in_batches(tiered):
    space = tiered().set_up(["w-70"], suites={"longform": {"limit": 1, "chapters": 2}})
    assert "w-70 will take flex calls" in space.cli("run", "--dry-run").stdout
    space.run()
    assert {(call.kind, call.body["service_tier"]) for call in space.hosted.calls} == {("draft", "flex")}
    assert {call.kind for call in space.hosted.submitted} == {"rubric"}


def test_a_command_that_cannot_wait_does_not_buy_what_is_out(tiered):
    space = tiered().set_up(judges=[{"id": "style", "provider": "builtin"}], endpoint={"tier": "standard"})
    space.run()
    space.hosted.holds = True
    space.set_up(judges=[*ALONE["judges"], "judge"]).run("--no-wait", status=3)
    assert "out in a batch" in space.cli("try-judge", "judge", status=3).stderr
    assert space.hosted.count("rubric") == 0
