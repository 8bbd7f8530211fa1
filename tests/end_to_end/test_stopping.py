"""A run that is stopped or paused keeps the replies in flight, or says what it gave up."""

import os
import pty
import signal
import time

import pytest

from tests.support.provider import HANG
from tests.support.workspace import priced, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def with_four_in_flight(space, provider, latency, endpoint=None, **options):
    space.configure([priced("w-50")], limit=1).run()
    provider.latency = latency
    space.configure([priced("w-50")], endpoint={"concurrency": 4, **(endpoint or {})}, limit=12)
    run = space.start("run", "--yes", **options)
    wait_until(lambda: provider.in_flight == 4)
    return run


def assert_nothing_is_bought_again(space, provider):
    provider.latency = 0
    space.run()
    assert provider.count("draft") == 12 and space.json("calls", "--failed") == []


@pytest.mark.parametrize("latency", [2, pytest.param(35, marks=pytest.mark.slow)])
def test_ctrl_c_starts_no_new_call_and_waits_for_those_in_flight(space, provider, latency):
    run = with_four_in_flight(space, provider, latency)
    run.send_signal(signal.SIGINT)
    _, said = run.communicate()
    assert (run.returncode, provider.count()) == (130, 2 + 4) and "Traceback" not in said
    assert "Waiting for 4 calls in flight" in said
    assert_nothing_is_bought_again(space, provider)


@pytest.mark.slow
def test_a_closed_terminal_waits_too(space, provider):
    ours, theirs = pty.openpty()

    def take_the_terminal():
        os.login_tty(theirs)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # in case the tests run under nohup

    streams = dict.fromkeys(("stdin", "stdout", "stderr"))
    run = with_four_in_flight(space, provider, 2, preexec_fn=take_the_terminal, **streams)
    os.close(theirs)
    os.close(ours)
    assert (run.wait(), provider.count()) == (130, 2 + 4)
    assert_nothing_is_bought_again(space, provider)


@pytest.mark.slow
def test_a_second_ctrl_c_abandons_the_replies_and_says_what_they_may_cost(space, provider):
    provider.respond = lambda call: HANG if provider.count() > 2 else None
    run = with_four_in_flight(space, provider, 0)
    run.send_signal(signal.SIGINT)
    next(line for line in run.stderr if "Ctrl-C again" in line)
    run.send_signal(signal.SIGINT)
    said = run.stderr.read()
    assert run.wait() == 130 and "Abandoned 4 calls in flight" in said and "$3.20" in said
    assert [call["outcome"] for call in space.json("calls", "--failed")] == ["lost"] * 4


@pytest.mark.slow
def test_replies_that_came_during_a_pause_are_read_before_they_time_out(space, provider):
    run = with_four_in_flight(space, provider, 1, {"timeout": 4})
    run.send_signal(signal.SIGSTOP)
    time.sleep(5)
    provider.latency = 0
    run.send_signal(signal.SIGCONT)
    run.communicate()
    assert (run.returncode, provider.count("draft")) == (0, 12)
