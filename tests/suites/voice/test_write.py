"""From past pieces to a board and a new piece, through the command line and over HTTP."""

import random
from functools import partial

import docx
import pytest

from tests.suites.voice.simulated import counts, job, reply, section, verdicts
from tests.support.provider import HANG, completion, error, prose
from tests.support.workspace import wait_until
from writebench_dagster.text.overlap import runs

PRICED = [
    {"id": "w-70", "price": {"input": 9, "output": 9}},
    {"id": "w-50", "price": {"input": 1, "output": 1}},
]
BRIEF = "Write 100 words on toast."


@pytest.fixture
def past(tmp_path):
    """Six pieces in four formats, a copy of one, and a stub."""
    folder = tmp_path / "past pieces"
    (folder / "2024").mkdir(parents=True)
    texts = [prose(random.Random(number), 100) for number in range(6)]
    for name, text in zip(("a.md", "b.txt", "2024/a.md", "Café notes.md"), texts, strict=False):
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "e.html").write_text(f"<html><nav>Home</nav><article>{texts[4]}</article></html>")
    document = docx.Document()
    document.add_paragraph(texts[5])
    document.save(folder / "f.docx")
    (folder / "a copy.txt").write_text(texts[0])
    (folder / "stub.md").write_text("To do.")
    return folder


@pytest.fixture
def desk(space, provider):
    provider.respond = reply
    return space.configure(["w-50"], suites={"voice": {}})


@pytest.mark.slow
def test_past_pieces_lead_to_a_board_and_to_a_piece_that_survives_a_kill(space, provider, past):
    provider.respond = reply
    space.configure(
        PRICED, [{"id": "judge", "price": {"input": 20, "output": 20}}], {"voice": {"iterations": 2}}
    )
    assert "About 6 calls, for about $" in space.cli("init", "--voice", "--from", past, "--dry-run").stdout
    assert provider.count() == 0 and not (space.root / "voice").exists()

    started = space.cli("init", "--voice", "--from", past)
    assert "stub.md is left out" in started.stderr and "much the same" in started.stderr
    assert counts(provider) == {"guide": 2, "task": 4, "reword": 4}
    voice = space.root / "voice"
    held_out = [path.read_text() for path in (voice / "references").glob("*.md") if path.stem != "README"]
    assert len(held_out) == 4

    space.run()
    board = space.board()
    assert list(board) == ["author", "w-70", "w-50"]
    assert (board["author"]["judged"], board["author"]["expected"]) == (4, 4)
    shown = [call.text for call in provider.calls if job(call) in ("guide", "draft")]
    shown += [call.text.split("<draft>")[0] for call in provider.calls if job(call) == "judge"]
    assert not any(runs(text) & runs(piece) for text in shown for piece in held_out)

    (space.root / "toast.md").write_text("Length: 100 words\n\nOn toast.\n\n## Research\n\nBread browns.")
    write = ("write", "toast.md", "--drafter", "w-50", "--editor", "judge")
    provider.forget()
    assert space.json("write", "toast.md", "--dry-run")["calls"] == 29 and provider.count() == 0
    provider.respond = lambda call: HANG if job(call) == "rewrite" else reply(call)
    with space.start(*write) as process:
        wait_until(lambda: "rewrite" in counts(provider))
        process.kill()
    assert counts(provider) == {"judge": 11, "merge": 1, "rewrite": 1, "draft": 10}
    assert provider.count(model="w-50") == 10  # as the flag asks, though it came last

    provider.forget()
    provider.respond = reply
    done = space.json(*write)
    assert counts(provider) == {"judge": 2, "rewrite": 1, "claims": 2, "mend": 1, "titles": 1}
    review = section(provider.calls[0], "review")
    assert "Opening: 80/100" in review and "Start later." in review and "It earns" not in review
    assert (done["stage"], done["criteria"]["Opening"]) == ("mended", 90)
    assert done["best_draft"]["criteria"]["Opening"] == 68
    assert done["unsupported_claims"] == [] and "wall" not in done["piece"]
    assert done["mended_claims"] == [
        {"quote": "but a wall", "reason": "The research has no wall.", "verbatim": True}
    ]
    assert any("not a door" in hit["phrase"] for hit in done["slop"])
    # Every reply is 300 tokens: ten at $1 a million and nineteen at $20.
    assert (done["piece_cost_usd"], done["cost_usd"]) == pytest.approx((0.117, 0.042))
    folder = space.root / "pieces" / "toast"
    assert (folder / "piece.md").read_text().strip() == done["piece"]
    assert len(list((folder / "stages").iterdir())) == 14
    assert "The research has no wall." in (folder / "handover.md").read_text()

    (folder / "piece.md").write_text("My own edit.")
    again = space.json(*write)
    assert (again["calls"], again["folder"]) == (0, "pieces/toast-2")
    assert (folder / "piece.md").read_text() == "My own edit."


def test_a_failed_start_makes_no_folder_and_borrowed_phrasing_is_dropped(space, provider, past):
    space.configure(["w-50"])
    provider.respond = lambda call: error(500, "down") if job(call) == "guide" else reply(call)
    space.cli("init", "--voice", "--from", past, "--tasks", 1, status=3)
    assert not (space.root / "voice").exists()

    def stubborn(call):
        return call.body["messages"][1]["content"] if job(call) == "reword" else reply(call)

    provider.forget()
    provider.respond = stubborn
    started = space.cli("init", "--voice", "--from", past, "--tasks", 2)
    assert counts(provider) == {"guide": 2, "task": 1, "reword": 1}
    assert "lost 1 sentence" in started.stderr
    tasks = [path for path in (space.root / "voice" / "tasks").iterdir() if path.stem != "_template"]
    assert [task.read_text().split("## Research")[1].strip() for task in tasks] == [
        "- Kettles hold water."
    ] * 2
    assert space.run("--suite", "creative", "--dry-run")["calls"] == 8
    assert "is there already" in space.cli("init", "--voice", "--from", past, status=2).stderr


def test_the_best_stage_is_handed_over_even_if_it_is_a_single_draft(desk, provider):
    provider.respond = partial(reply, merged=0.3, rewritten=0.1)
    done = desk.json("write", BRIEF, "--drafts", 2, "--rounds", 2)
    assert done["stage"] == done["best_draft"]["stage"]
    assert [stage["stage"] for stage in done["stages"]][2:] == ["merged", "rewrite-1", "rewrite-2"]
    rewritten = [section(call, "draft")[:10] for call in provider.calls if job(call) == "rewrite"]
    assert rewritten == ["[[q=0.30]]"] * 2


def test_a_stage_gains_nothing_by_a_harsh_judges_absence(desk, provider):
    def respond(call):
        if call.model != "harsh":
            return reply(call, merged=0.3)
        return (
            "No comment."
            if "q=0.30" in call.text
            else verdicts(section(call, "draft").replace("q=0.5", "q=0.0"))
        )

    provider.respond = respond
    desk.configure(["w-50"], ["judge", "harsh"], {"voice": {}})
    done = desk.json("write", BRIEF, "--drafts", 2, "--rounds", 0, status=3)
    assert done["stage"].startswith("draft") and done["stages"][-1]["judged"] == 1


def test_a_cut_off_merge_is_not_handed_over_and_a_failed_check_is_not_a_pass(desk, provider):
    faults = {"merge": completion("[[q=0.99]] Half a", finish="length"), "claims": "Looks fine to me."}
    provider.respond = lambda call: faults.get(job(call)) or reply(call)
    done = desk.json("write", BRIEF, "--drafts", 2, status=3)
    assert (done["stage"], done["unsupported_claims"]) == ("rewrite-1", None)
    assert done["stages"][2] == {"stage": "merged", "score": None, "judged": 0, "fault": "cut off"}
    assert "claims are unchecked" in (desk.root / done["folder"] / "handover.md").read_text()


def test_the_budget_stops_a_piece_and_the_next_run_goes_on(desk, provider):
    desk.configure(["w-50"], [{"id": "judge", "price": {"input": 1, "output": 1}}], {"voice": {}})
    stopped = desk.json("write", BRIEF, "--drafts", 2, "--budget", 0.001, status=3)
    assert stopped["piece"] is None and set(counts(provider)) == {"draft"}
    assert desk.json("write", BRIEF, "--drafts", 2)["stage"] == "mended"
    assert counts(provider)["draft"] == 2
    assert desk.json("write", BRIEF, "--drafts", 2, "--take", 2)["calls"] == 13


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["my tost.md"], "does not exist"),
        ([], "Say what to write"),
        ([BRIEF, "--note", "shorter"], "go together"),
        (["--revise", "gone.md", "--note", "shorter"], "does not exist"),
        ([BRIEF, "--rounds", 4], "--rounds"),
        ([BRIEF, "--editor", "jugde"], "Did you mean 'judge'"),
    ],
)
def test_bad_input_costs_nothing(desk, provider, arguments, message):
    assert message in desk.cli("write", *arguments, status=2).stderr
    assert provider.count() == 0
