"""writebench redo, and a suite's `exclude`."""

import pytest

from tests.end_to_end.test_five_suites import SUITES, respond
from tests.support.provider import completion, simulated
from tests.support.workspace import priced

NOTICE = "Service temporarily unavailable"


def kinds(provider):
    return [provider.count(kind) for kind in ("draft", "rubric", "pair")]


def test_a_bad_draft_is_priced_and_made_again_with_what_depended_on_it(space, provider):
    provider.respond = lambda call: NOTICE if provider.count() == 1 else None
    space.configure([priced("w-30"), priced("w-70")], [priced("judge")], pairwise_calls=8).run()
    bad = space.table("drafts").query("text == @NOTICE").iloc[0]
    choice, paid = ("redo", "--model", bad.model, "--prompt", bad.prompt_id), len(space.ledger("id"))
    provider.respond = lambda call: None
    provider.forget()

    price = space.json(*choice, "--dry-run")
    assert (price["rows"], price["calls"], price["cost_usd"]) == (1, 4, pytest.approx(0.04, rel=0.3))
    assert "--yes" in space.cli(*choice, status=2).stderr
    assert space.run()["calls"] == 0

    space.cli(*choice, "--yes")
    assert provider.count() == 0
    space.run()
    assert kinds(provider) == [1, 1, 2] and space.run()["calls"] == 0
    assert NOTICE not in set(space.table("drafts").query("current").text)
    assert len(space.ledger("id")) == paid + 4 and NOTICE in space.ledger("reply")[0]
    assert [call["outcome"] for call in space.json("calls")].count("redone") == 1
    assert [(row["judged"], row["pairs_judged"]) for row in space.board().values()] == [(4, 8), (4, 0)]


@pytest.mark.slow
def test_rows_are_chosen_by_flag_judge_and_date(space, provider):
    provider.respond = lambda call: completion(simulated(call), "length") if provider.count() < 3 else None
    space.configure(judges=["judge-a", "judge-b"]).run()

    def rows(*choice):
        return space.json("redo", *choice, "--dry-run")["rows"]

    assert rows("--flag", "cut_off") == 2
    assert (rows("--since", "2020-01-01"), rows("--since", "2999-01-01")) == (8, 0)
    assert rows("--model", "w-30", "--stage", "matchups") == 6
    assert "cut_off" in space.cli("redo", "--flag", "cutoff").stdout
    for slip, fix in (
        ((), "--model"),
        (("--model", "judge-a"), "--stage judgments"),
        (("--model", "w-31"), "w-30"),
        (("--prompt", "no-such"), "No prompt"),
        (("--since", "Tuesday"), "2026-12-24"),
    ):
        assert fix in space.cli("redo", *slip, status=2).stderr
    provider.respond = lambda call: None
    provider.forget()
    space.cli("redo", "--model", "judge-b", "--stage", "judgments", "--yes")
    space.run()
    assert kinds(provider) == [0, 8, 0] == [0, provider.count(model="judge-b"), 0]


@pytest.mark.slow
def test_every_suite_can_redo_a_model_and_exclude_a_prompt_for_free(space, provider):
    provider.respond = respond
    suites = {name: options | {"limit": 2} for name, options in SUITES.items()}
    space.configure(suites=suites).run()
    price = space.json("redo", "--model", "w-30", "--yes")
    drafts = provider.count("draft", "w-30")
    provider.forget()
    assert space.run()["calls"] == price["calls"] and provider.count("draft") == drafts

    before = {name: space.board("--suite", name)["w-70"]["drafts"] for name in suites}
    first = {name: [space.table("drafts", name).prompt_id[0]] for name in suites}
    space.configure(suites={name: options | {"exclude": first[name]} for name, options in suites.items()})
    assert space.run()["calls"] == 0
    assert {name: 2 * space.board("--suite", name)["w-70"]["drafts"] for name in suites} == before
    assert space.configure(suites=suites).run()["calls"] == 0
    assert "no-such" in space.configure(exclude=["no-such"]).cli("run", status=2).stderr
