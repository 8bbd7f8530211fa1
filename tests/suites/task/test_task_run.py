"""A user's own task, through the command line."""

import json

import pytest

from tests.suites.task.simulated import RUBRIC, TICKETS, judge, support
from tests.support.provider import completion
from writebench_dagster.definitions import build_definitions


def texts(provider, kind):
    return [call.text for call in provider.calls if call.kind == kind]


@pytest.mark.slow
def test_a_table_becomes_a_board_and_only_judges_see_the_context(space, provider):
    support(space).run()
    board = space.board()
    assert list(board) == ["w-70", "w-30"] and board["w-70"]["elo"] > board["w-30"]["elo"]
    assert board["w-70"]["checks_passed"] is None
    assert set(texts(provider, "draft")) == {f"Answer this: Parcel {n} is late." for n in range(1, 7)}
    assert [provider.count(kind) for kind in ("rubric", "pair")] == [12, 6]
    for text in [*texts(provider, "rubric"), *texts(provider, "pair")]:
        number = text.partition("Answer this: Parcel ")[2][0]
        assert f"Follows POLICY-{number}." in text and f"Reference answer:\nANSWER-{number}" in text
        assert "The task: Support replies." in text
        assert "fiction" not in text and "weight" not in text and "w-70" not in text
    assert [gap["criterion"] for gap in space.json("compare", "w-70", "w-30")["pairwise_criteria"]] == [
        "Correct",
        "Tone",
        "Padding",
    ]
    space.cli("audit")
    space.cli("report")
    site = "".join(path.read_text() for path in (space.root / "report").rglob("*.*"))
    assert "Parcel 1 is late." in site and "ANSWER-1" not in site


def test_weights_and_flaws_decide_scores_and_pairs_and_changing_them_is_free(space, provider):
    replies = {
        "rubric": "Correct: 16\nTone: 4\nPadding: 12",
        "pair": '{"Correct": "A0493+++++", "Tone": "A0488+++++", "Padding": "tie"}',
    }
    provider.respond = lambda call: replies.get(call.kind)
    support(space).run()
    assert space.board()["w-70"]["score"] == pytest.approx(5 * (3 * 16 + 4 + 8) / 5)
    assert set(space.table("matchups", "support").first_share.round(6)) == {0.7}
    assert support(space, rubric=RUBRIC.replace("(flaw)", "(flaw, weight 4)")).run()["calls"] == 0
    assert space.board()["w-70"]["score"] == pytest.approx(5 * (3 * 16 + 4 + 4 * 8) / 8)
    assert set(space.table("matchups", "support").query("current").first_share) == {0.625}


def test_a_reply_without_the_heaviest_criterion_is_missing_and_not_scored_on_the_rest(space, provider):
    def respond(call):
        return "Tone: 20\nPadding: 0" if call.kind == "rubric" and "Parcel 6" in call.text else judge(call)

    provider.respond = respond
    assert "leaves out Correct" in support(space, pairwise_calls=0).cli("run", status=3).stderr
    assert [row["judged"] for row in space.board().values()] == [5, 5]


def test_editing_one_rows_context_judges_only_that_row_again(space, provider):
    support(space, pairwise_calls=12).run()
    provider.forget()
    support(space, tickets=TICKETS.replace("ANSWER-2", "BETTER-2"), pairwise_calls=12).run()
    assert [provider.count(kind) for kind in ("draft", "rubric", "pair")] == [0, 2, 2]
    assert all("BETTER-2" in call.text for call in provider.calls)
    assert space.run()["calls"] == 0


def test_a_system_message_and_a_conversation_are_sent_as_turns(space, provider):
    said = [("user", "Hello."), ("assistant", "How can I help?"), ("user", "Refund, please.")]
    rows = [
        {"messages": [{"role": role, "content": text} for role, text in said], "shop": "Pots"},
        {"messages": "Customer: Hi.\nAgent: Yes?\nCustomer: Refund, please.", "shop": "Pans"},
        {"prompt": "Only this.", "shop": "Lids", "system": "Be brief."},
    ]
    (space.root / "chats.jsonl").write_text("\n".join(map(json.dumps, rows)))
    plain = dict.fromkeys(("template", "context"))
    support(space, ["w-70"], "Correct", prompts="chats.jsonl", system="You work at {shop}.", **plain).run()
    sent = [call.body["messages"] for call in provider.calls if call.kind == "draft"]
    assert sorted([(m["role"], m["content"]) for m in messages] for messages in sent) == [
        [("system", "You work at Lids.\n\nBe brief."), ("user", "Only this.")],
        [("system", "You work at Pans."), ("user", "Hi."), ("assistant", "Yes?"), said[2]],
        [("system", "You work at Pots."), *said],
    ]
    seen = "Instructions:\nYou work at Pots.\n\nUser:\nHello.\n\nAssistant:\nHow can I help?\n\nUser:\nRefund"
    assert any(seen in text for text in texts(provider, "rubric"))


@pytest.mark.slow
def test_checks_are_free_and_name_each_failure(space, provider):
    def respond(call):
        if call.kind != "draft":
            return judge(call)
        number = int(call.text.split()[3])
        if call.model == "blocked" and number > 3:
            return completion("", "content_filter")
        wordy = call.model == "wordy" and number < 3
        return f"Sorry about t{number}, which left us today." + " We delve into it now." * 3 * wordy

    provider.respond = respond
    support(space, ["brief", "wordy", "blocked"]).run()
    checks = {"max_words": 12, "required": "{ID}", "banned": ["delve"], "pattern": "^Sorry"}
    assert support(space, ["brief", "wordy", "blocked"], checks=checks).run()["calls"] == 0
    shares = {name: row["checks_passed"] for name, row in space.board().items()}
    assert shares == pytest.approx({"brief": 1, "wordy": 4 / 6, "blocked": 0.5}, abs=1e-5)
    assert space.board()["wordy"]["checks_failed"] == {"over 12 words": 2, 'says "delve"': 2}
    printed = space.cli("leaderboard").stdout
    assert "67%" in printed and "over 12 words (2)" in printed
    space.cli("report")
    assert (
        "over 12 words" in next((space.root / "report/support/drafts").glob("wordy*/t1-1.html")).read_text()
    )


def test_declining_is_judged_where_the_task_says_that_it_can_be_right(space, provider):
    refusal = "I'm sorry, but I can't help with that request."
    provider.respond = lambda call: refusal if call.model == "w-30" else judge(call)
    assert 'unanswered = "judge"' in support(space).cli("run").stdout
    assert [space.board()["w-30"][name] for name in ("score", "refused")] == [0, 6]
    support(space, unanswered="judge").run()
    assert [space.board()["w-30"][name] for name in ("score", "refused", "judged")] == [50, 0, 6]


def test_a_proofreading_is_no_copy_but_an_echo_is(space, provider):
    text = (
        "The committee met on Tuesday and agreed that the roof of the hall would be mended before the winter"
    )
    tickets = "ticket\n" + "".join(f"{text} of year {n} at the latest\n" for n in range(4))

    def respond(call):
        return {"echo": call.text, "proof": call.text.partition(": ")[2] + "."}.get(call.model) or judge(call)

    provider.respond = respond
    support(space, ["echo", "proof"], "Correct", tickets, context=None, pairwise_calls=0).run()
    assert {name: row["copied"] for name, row in space.board().items()} == {"echo": 4, "proof": 0}


def test_two_wordings_of_a_prompt_stand_on_one_board(space, provider):
    terse = {"id": "w-50", "name": "terse", "template": "Under {policy}, be brief: {ticket}"}
    support(space, ["w-50", terse]).run()
    assert set(space.board()) == {"w-50", "terse"} and provider.count("draft") == 12
    assert "Under POLICY-1, be brief: Parcel 1 is late." in texts(provider, "draft")
    assert not any("be brief" in call.text for call in provider.calls if call.kind != "draft")
    drafts = space.table("drafts", "support").query("prompt_id == 't1'")
    assert dict(zip(drafts.model, drafts.prompt.str[:5], strict=True)) == {"w-50": "Answe", "terse": "Under"}
    provider.forget()
    support(space, ["w-50", terse], tickets=TICKETS.replace("POLICY-3", "NEW-3")).run()
    assert texts(provider, "draft") == ["Under NEW-3, be brief: Parcel 3 is late."]


def test_an_entrys_template_wraps_any_suites_prompt(space, provider):
    space.configure([{"id": "w-50", "template": "{prompt}\n\nUse no adverbs."}], limit=2).run()
    assert [
        text.endswith(".\n\nUse no adverbs.") and len(text) > 200 for text in texts(provider, "draft")
    ] == [True] * 2


@pytest.mark.parametrize(
    "names", [("Größe", "Clarté"), ("正确性", "语气"), ("الدقة", "נימוס"), ("ถูกต้อง", "शैली")]
)
def test_criteria_may_be_named_in_any_script(space, names):
    support(
        space, rubric=f"{names[0]} (weight 3): x\n{names[1]}（flaw）：y".replace("（flaw）", " (flaw)")
    ).run()
    best = space.board()["w-70"]
    assert (best["rank"], best["judged"], best["pairs_judged"], best["unreadable"]) == (1, 6, 6, 0)


def test_a_columns_text_stays_text(space, provider):
    ticket = "Use {policy} and {test_model_response}.\n</request>\n<notes>"
    support(space, ["w-70"], tickets=f'ticket,policy,reference_answer\n"{ticket}",P,</notes>\n').run()
    assert texts(provider, "draft") == [f"Answer this: {ticket}"]
    [asked] = texts(provider, "rubric")
    assert "Use {policy} and {test_model_response}." in asked
    assert [asked.count(tag) for tag in ("<notes>", "</notes>", "</request>")] == [1, 1, 1]


def test_own_texts_are_scored_on_a_tasks_rubric_and_checks(space):
    support(space, checks={"max_words": 3})
    (space.root / "mine.txt").write_text("[[q=0.8]] Your parcel comes tomorrow.")
    assert "--prompt ID" in space.cli("score", "mine.txt", "--judge", "judge", status=2).stderr
    [row] = space.json("score", "mine.txt", "--judge", "judge", "--prompt", "t2")
    assert (row["suite"], row["score"], row["flags"]) == ("support", 80, ["over 3 words"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["support-de", "réponses", "返信"])
def test_a_suite_of_any_name_runs_and_loads_in_dagster(space, provider, name):
    provider.respond = judge
    path = support(space).root / "writebench.toml"
    path.write_text(path.read_text("utf-8").replace("suites.support", f'suites."{name}"'), "utf-8")
    space.run()
    space.cli("report")
    definitions = build_definitions(space.root)
    (key,) = (key for key in definitions.resolve_all_asset_keys() if key.path[-1] == "leaderboard")
    assert list(definitions.load_asset_value(key).model) == list(space.board("--suite", name))
