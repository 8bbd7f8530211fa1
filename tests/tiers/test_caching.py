"""A shared start is written to the provider's cache once, and only if it will be read."""

import json

import pytest

from tests.support.batches import PRICE

STANDARD = {"tier": "standard"}


def is_marked(call):
    return "cache_control" in json.dumps(call.body)


@pytest.mark.slow
def test_the_first_judge_request_fills_the_cache_before_the_rest_go(tiered):
    space = tiered("anthropic").set_up(["w-70"], endpoint=STANDARD, limit=1)
    space.run()
    assert not any(map(is_marked, space.hosted.calls))  # one judgment, which no other would follow

    space.hosted.forget()
    space.hosted.latency = 0.3
    space.set_up(["w-70"], endpoint=STANDARD, limit=7).run()
    first, *rest = (call for call in space.hosted.calls if call.kind == "rubric")
    assert len(rest) == 5 and all(is_marked(call) and call.at > first.at + 0.3 for call in rest)
    assert is_marked(first) and rest[-1].at < rest[0].at + 0.3


def test_openai_is_told_to_cache_only_what_is_marked(tiered):
    space = tiered().set_up(["gpt-6-w-70"], ["gpt-6-judge"], endpoint=STANDARD)
    space.run()
    assert all(call.body["prompt_cache_options"] == {"mode": "explicit"} for call in space.hosted.calls)


def test_the_estimate_counts_one_write_and_a_read_for_each_later_call(tiered):
    space = tiered("anthropic")

    def cost(**price):
        space.set_up(
            ["w-70"], [{"id": "judge", "price": PRICE | {"cache_write": 10.0} | price}], STANDARD, limit=5
        )
        return space.run("--dry-run")["cost_usd"]

    plain = cost()
    written = cost(cache_write=20.0) - plain
    assert written > 1000 * 10 / 1e6 and plain - cost(cached_input=0.0) == pytest.approx(4 * written)
