"""The transaction that claims a call and reserves its cost."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from writebench_dagster.store.ledger import Bill, Budget, Claim, Ruling
from writebench_dagster.store.ledger_tables import calls

OPEN = Budget("run")


def claim(key="k", usd=1.0, scope="run", provider="p"):
    return Claim(key, "creative", "drafts", "m", provider, scope, usd)


def column(ledger, name):
    with ledger.database.reading() as connection:
        return [getattr(call, name) for call in connection.execute(calls.select().order_by(calls.c.id))]


def answered(usd):
    return Bill("answered", usd, usd, max_tokens=10, reply='{"text": "A story."}')


def test_a_call_is_granted_once_and_its_reply_is_then_found(connect):
    one, other, held = connect(), connect(), claim()
    assert one.claim(held, 0, 8, OPEN) is Ruling.GRANTED
    assert other.claim(claim(), 0, 8, OPEN) is Ruling.TAKEN
    one.settle(held, answered(0.25))
    # The other looked before the reply came, so it must look again and not pay.
    assert other.claim(claim(), 0, 8, OPEN) is Ruling.TAKEN
    (paid,) = other.history("k")
    assert (paid.reply, paid.cost_usd, paid.retired) == ({"text": "A story."}, 0.25, False)
    assert other.spent() == other.spent("run") == other.spent_on("creative") == 0.25
    assert other.claim(claim(), 1, 8, OPEN) is Ruling.GRANTED


def test_a_providers_slots_are_shared_by_all_processes(connect):
    one, other, held = connect(), connect(), claim("a")
    one.claim(held, 0, 1, OPEN)
    assert other.claim(claim("b"), 0, 1, OPEN) is Ruling.WAIT
    assert other.claim(claim("c", provider="q"), 0, 1, OPEN) is Ruling.GRANTED
    one.settle(held, None)
    assert (other.claim(claim("b"), 0, 1, OPEN), one.spent(), column(one, "state")) == (Ruling.GRANTED, 0, [])


def test_a_reservation_makes_others_wait_and_only_spending_refuses_them(connect):
    ledger, budget, held = connect(), Budget("run", 1.5, total_usd=2.0), claim("a")
    ledger.claim(held, 0, 8, budget)
    assert ledger.claim(claim("b"), 0, 8, budget) is Ruling.WAIT
    ledger.settle(held, answered(0.75))
    assert ledger.claim(claim("b"), 0, 8, budget) is Ruling.OVER_BUDGET
    assert ledger.claim(claim("free", 0), 0, 8, budget) is Ruling.GRANTED
    later = Budget("later", 1.5, total_usd=2.0)
    assert ledger.claim(claim("b", 1.5, "later"), 0, 8, later) is Ruling.OVER_TOTAL
    assert ledger.claim(claim("b", 1.25, "later"), 0, 8, later) is Ruling.GRANTED


def test_a_lost_reply_is_charged_and_a_retired_one_keeps_its_cost(connect):
    ledger = connect()
    for bill in (Bill("lost", 1.0), answered(0.5)):
        ledger.claim(held := claim(), 0, 8, OPEN)
        ledger.settle(held, bill)
    ledger.retire(ledger.history("k"))
    assert [(paid.retired, paid.cost_usd) for paid in ledger.history("k")] == [(True, 0.5)]
    assert (column(ledger, "state"), ledger.spent()) == (["lost", "answered"], 1.5)


@pytest.mark.parametrize("seed", range(3))
def test_racing_processes_pay_for_no_call_twice_and_pass_no_budget(connect, seed):
    budget = Budget("run", 10.0)

    def race(number):
        ledger, chance, paid = connect(), random.Random(f"{seed} {number}"), []
        for key in map(str, chance.sample(range(40), 40)):
            if ledger.claim(held := claim(key), 0, 3, budget) is Ruling.GRANTED:
                ledger.settle(held, answered(chance.random()))
                paid.append(key)
        return paid

    with ThreadPoolExecutor(4) as threads:
        paid = [key for own in threads.map(race, range(4)) for key in own]
    ledger = connect()
    assert len(paid) == len(set(paid)) >= 10
    assert ledger.spent() == pytest.approx(sum(column(ledger, "charged_usd")))
    assert ledger.spent() <= 10
