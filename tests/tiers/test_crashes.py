"""A batch outlives its process."""

import multiprocessing
import random
import threading
from itertools import product

import pytest

from tests.support.batches import CALL_USD, SHAPES
from tests.support.cluster import postgres
from tests.support.forked import run_forked
from tests.support.provider import DROP, error
from tests.support.workspace import TIMEOUT
from tests.tiers.test_batches import ALONE, sizes

STEPS = {
    "openai": ("upload", "create", "retrieve", "results"),
    "anthropic": ("create", "retrieve", "results"),
    "openrouter": ("create", "retrieve"),
}
SOON = {"timeout": 4}  # which is also the longest that a batch is looked for


def killed_run(space, when, step, chance):
    """Run, and kill the process at a step, or a moment after it has its answer. Say whether it came to it."""

    def kill():
        for child in multiprocessing.active_children():
            child.kill()

    def hook(reached):
        if reached != step:
            return None
        if when == "later":
            timers.append(threading.Timer(chance.uniform(0, 0.03), kill))
            return timers[-1].start()
        kill()
        return DROP

    timers = []
    setattr(space.hosted, "before" if when == "before" else "after", hook)
    code, _, errors = run_forked(["run"], space.root, space.env, TIMEOUT)
    space.hosted.before = space.hosted.after = lambda step: None
    for timer in timers:
        timer.join()
    assert code in (0, -9), errors
    return code == -9


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_kills_around_submission_and_collection_end_in_the_clean_board_with_each_request_billed_once(
    tiered, shape
):
    clean, chance = tiered(shape).set_up(), random.Random(shape)
    clean.run()
    moments = list(product(("before", "after", "later"), STEPS[shape]))
    chance.shuffle(moments)
    while moments:
        space = tiered(shape).set_up(endpoint=SOON)
        while moments and killed_run(space, *moments[-1], chance):
            moments.pop()
        space.run()
        assert space.board() == clean.board()
        assert len(space.hosted.submitted) == len(space.hosted.billed) == 22
        assert space.hosted.repeats() == 0 and not space.hosted.calls
        assert space.ledger("charged_usd") == [pytest.approx(CALL_USD / 2)] * 22


@pytest.mark.parametrize("shape", SHAPES)
def test_a_create_that_was_not_confirmed_is_found_among_batches_that_look_like_it(tiered, shape):
    space = tiered(shape).set_up(**ALONE, endpoint=SOON)
    hosted = space.hosted
    hosted.page = 1

    def after(step):
        if step == "create":
            (own,) = hosted.batches.values()
            theirs = {
                f"other-{number}": body | {"model": "w-1"}
                for number, body in enumerate(own.requests.values())
            }
            hosted.add(theirs, own.asked | {"input_file_id": "theirs", "metadata": {}})
            return error(500, "It was made all the same.")
        return None

    hosted.after = after
    assert space.run()["calls"] == len(hosted.submitted) == 4


@pytest.mark.slow
def test_two_runs_at_once_send_each_request_once(tiered):
    space, results = tiered("anthropic").set_up(), []
    runs = [threading.Thread(target=lambda: results.append(space.run())) for _ in range(2)]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert len(results) == 2 and sum(result["calls"] for result in results) == sum(sizes(space)) == 22


@pytest.mark.slow
def test_batches_that_are_out_move_to_postgres_and_end_there(tiered):
    space = tiered().set_up()
    space.hosted.holds = True
    space.run("--no-wait", status=3)
    with postgres() as url:
        space.set_up(top={"storage": {"ledger_url": url}, "total_budget_usd": 50}).cli("move")
        space.hosted.holds = False
        space.hosted.respond = lambda call: (
            error(500, "down") if call.kind == "pair" and call.attempt == 1 else None
        )
        assert killed_run(space, "after", "create", None)
        assert space.run("--budget", 20)["calls"] == 14
    assert len(space.hosted.billed) == 22 and space.hosted.repeats() == 0
