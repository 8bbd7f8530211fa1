"""The limiter, against a provider that is only a number and on a clock that the test turns."""

import asyncio
from types import SimpleNamespace

import pytest

from writebench_dagster.calls import limiter as module
from writebench_dagster.calls.limiter import FIRST_LIMIT, Limiter


@pytest.fixture
def clock(monkeypatch):
    """Each look at it takes a hundredth of a second."""
    state = SimpleNamespace(now=1.0)

    def monotonic():
        state.now += 0.01
        return state.now

    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=monotonic))
    monkeypatch.setattr(module, "CLIMB_SECONDS", 0.0001)
    monkeypatch.setattr(module, "LONGEST_PAUSE", 0)
    return state


async def has_room(limiter, looks=4):
    """Wait for room, but only for so many looks."""
    left = iter(range(looks))
    await limiter.wait_for_room(lambda: next(left, None) is None)
    return limiter.in_flight < limiter.limit


async def wave(limiter, accepts):
    """Send all that the limiter lets through, then answer them. Returns how many went, and were refused."""
    refused = 0
    while await has_room(limiter):
        limiter.enter()
        if limiter.in_flight > accepts:
            limiter.refused()
            limiter.leave()
            refused += 1
    sent = limiter.in_flight
    for _ in range(sent):
        limiter.accepted(1.0)
        limiter.leave()
    return sent, refused


def waves(limiter, accepts, count):
    async def all_of_them():
        limiter.rebind()
        return [await wave(limiter, accepts) for _ in range(count)]

    return asyncio.run(all_of_them())


@pytest.mark.parametrize("concurrency", [1, 5, 200])
def test_it_climbs_to_the_concurrency_and_never_past_it(clock, concurrency):
    limiter = Limiter(concurrency)
    assert limiter.limit == min(concurrency, FIRST_LIMIT)
    assert waves(limiter, 10**6, 2) == [(concurrency, 0)] * 2


@pytest.mark.parametrize("accepts", [1, 13, 40])
def test_it_settles_at_an_unknown_limit_and_seldom_probes_it(clock, accepts):
    settled = waves(Limiter(500), accepts, 60)[5:]
    assert {sent for sent, _ in settled} == {accepts}
    assert 0 < sum(refused for _, refused in settled) < 0.05 * accepts * len(settled)


def test_it_follows_a_limit_down_and_up_again(clock):
    limiter = Limiter(100)
    assert [waves(limiter, accepts, 100)[-1][0] for accepts in (40, 10, 30)] == [40, 10, 30]


def test_one_stray_refusal_at_a_proven_limit_changes_nothing(clock):
    limiter = Limiter(20)
    waves(limiter, 10**6, 3)
    limiter.enter()
    limiter.refused()
    limiter.leave()
    assert limiter.limit == 20


def test_retry_after_holds_every_request_back(clock):
    limiter, start = Limiter(4), clock.now
    limiter.close_for(0.5)
    asyncio.run(limiter.wait_for_room(lambda: False))
    assert clock.now - start >= 0.5
