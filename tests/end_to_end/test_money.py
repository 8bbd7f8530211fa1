"""Costs, estimates and budgets."""

import json
import os
import pty

import pytest

from tests.support.provider import DROP, completion, simulated
from tests.support.workspace import wait_until

PRICE = {"input": 10, "output": 50}
CALL_USD = (100 * 10 + 200 * 50) / 1e6  # the provider reports 100 tokens in and 200 out
REMOTE = {"providers": {"remote": {"base_url": "https://llm.example.invalid/v1"}}}


def priced(name, **more):
    return {"id": name, "price": PRICE, "max_tokens": 300, **more}


def test_cost_comes_from_the_provider_or_the_config_and_is_otherwise_unknown(space, provider):
    usages = {
        "w-reported": {"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25},
        "w-thinks": {"prompt_tokens": 100, "completion_tokens": 200, "total_tokens": 1100},
        "w-cached": {
            "prompt_tokens": 1000,
            "completion_tokens": 0,
            "prompt_tokens_details": {"cached_tokens": 900},
        },
        "w-silent": {"nothing": 0},
    }
    provider.respond = lambda call: completion(simulated(call), usage=usages.get(call.model))
    cached = priced("w-cached", price={**PRICE, "cached_input": 1})
    models = [
        priced("w-reported"),
        priced("w-thinks"),
        cached,
        priced("w-silent"),
        priced("w-plain"),
        "w-free",
    ]
    assert space.configure(models, limit=1, pairwise_calls=0).run()["cost_usd"] is None
    assert {model: row["cost_usd"] for model, row in space.board().items()} == {
        "w-reported": 0.25,
        "w-thinks": 0.051,
        "w-cached": 0.0019,
        "w-silent": None,
        "w-plain": CALL_USD,
        "w-free": 0,
    }


def test_a_dry_run_prices_by_the_library_and_an_unknown_price_cannot_be_budgeted(space):
    space.cli("init")
    estimate = space.run("--dry-run")
    assert estimate["calls"] == 24 + 24 + 32 and 0.05 < estimate["cost_usd"] < 1
    assert "OPENROUTER_API_KEY" in space.cli("run", status=2).stderr
    assert "already" in space.cli("init", status=2).stderr

    space.configure([{"id": "mystery", "provider": "remote"}], top=REMOTE)
    assert space.run("--dry-run")["cost_usd"] is None
    assert "price of mystery is unknown" in space.cli("run", "--budget", 1, status=2).stderr


def test_a_budget_stops_the_run_and_later_runs_finish_it(space, provider):
    space.configure([priced("w-30"), priced("w-70")], limit=12, top={"budget_usd": 0.2})
    first = space.cli("run", "--format", "json", status=3)
    assert "budget of $0.2 is reached" in first.stderr
    paid = provider.count("draft") * CALL_USD
    assert 0.1 < paid <= 0.2 and json.loads(first.stdout)["cost_usd"] == pytest.approx(paid)
    space.run()
    assert provider.count("draft") == 24
    assert [row["judged"] for row in space.board().values()] == [12, 12]


@pytest.mark.slow
def test_the_total_budget_holds_across_processes_and_counts_lost_replies(space, provider):
    provider.latency = 0.3
    provider.respond = lambda call: DROP if provider.count() == 1 else None
    names = ["w-30", "w-50", "w-70"]
    space.configure(list(map(priced, names)), limit=32, top={"total_budget_usd": 0.5})
    runs = [space.start("run", "--model", name, "--format", "json") for name in names]
    results = [json.loads(run.communicate()[0]) for run in runs]
    assert 3 in [run.returncode for run in runs]
    assert 0.4 < provider.count("draft") * CALL_USD <= 0.5
    assert sum(result["unconfirmed_usd"] for result in results) > CALL_USD
    assert sum(result["cost_usd"] + result["unconfirmed_usd"] for result in results) <= 0.5


def test_a_loopback_proxy_that_reports_costs_is_held_to_the_budget(space, provider):
    provider.respond = lambda call: completion(simulated(call), usage={"cost": 0.1})
    space.configure(limit=32, top={"total_budget_usd": 1})
    for _ in range(2):
        space.run(status=3)
        assert 5 <= provider.count() <= 10


def test_an_error_that_is_billed_is_paid_for_three_times_at_most(space, provider):
    provider.respond = lambda call: completion("Half a sto", "error")
    space.configure([priced("w-50")], limit=1)
    assert space.run(status=3)["cost_usd"] == pytest.approx(3 * CALL_USD)
    assert (space.run(status=3)["calls"], provider.count()) == (0, 3)


@pytest.mark.parametrize(("answer", "calls"), [("n", 0), ("y", 8)])
def test_on_a_terminal_it_asks_before_spending(space, provider, answer, calls):
    ours, theirs = pty.openpty()
    run = space.configure([priced("w-50")]).start("run", stdin=theirs, stderr=theirs)
    os.close(theirs)
    shown = bytearray()
    wait_until(lambda: shown.extend(os.read(ours, 4096)) or b"Go on?" in shown)
    assert b"About 8 calls" in shown and provider.count() == 0
    os.write(ours, f"{answer}\n".encode())
    with pytest.raises(OSError):  # the terminal closes when the command ends
        while True:
            shown.extend(os.read(ours, 4096) or os.read(-1, 1))
    os.close(ours)
    run.communicate()
    assert (run.returncode, provider.count()) == (0, calls)
    assert (b"spent  " in shown) == bool(calls)
