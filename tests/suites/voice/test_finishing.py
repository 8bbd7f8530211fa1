"""The plain answer, the choice of ratings to show, a piece's files, and workspaces with earlier data."""

import io
import json
import random
import zipfile
from pathlib import Path
from types import SimpleNamespace

import docx
import pytest

import writebench_dagster as wb
from tests.store.test_format import FIXTURE
from tests.suites.voice.simulated import counts, job, reply, section
from tests.support.provider import completion, error, prose
from writebench_dagster.api.piece_files import as_docx, as_html
from writebench_dagster.audit.calibration_pairs import pairwise_change
from writebench_dagster.audit.inputs import HumanChoice, HumanRatings, HumanScore
from writebench_dagster.audit.teaching import to_show
from writebench_dagster.board.answer import plain_answer
from writebench_dagster.errors import InputError
from writebench_dagster.readers.past.markup import read_piece
from writebench_dagster.records import Piece
from writebench_dagster.store.board_records import ROW_COLUMNS, Board, BoardRow
from writebench_dagster.suites.personal import RatedPair
from writebench_dagster.suites.voice.suite import Voice, VoiceOptions

BRIEF = "Write 100 words on toast."


def board(*rows):
    """Each row is a name, a score, a price and any other fields."""
    usual = dict.fromkeys(ROW_COLUMNS, 0) | {"rank": 1, "judged": 20, "expected": 20}
    return Board(
        **dict.fromkeys(("suite", "method", "panel_fingerprint", "fingerprint"), ""),
        **{"missing": [], "notes": [], "prompts": 4, "iterations": 5},
        headings={"cost_per_draft_usd": ""},
        panel=["judge"],
        rows=[
            BoardRow(**usual | {"model": name, "score": score, "own": {"cost_per_draft_usd": usd}} | more)
            for name, score, usd, more in rows
        ],
        models={
            name: SimpleNamespace(id="voice/references", provider="folder" if name == "author" else "sim")
            for name, *_ in rows
        },
    )


TIED = {"tied_with_next": True}


@pytest.mark.parametrize(
    ("rows", "answer"),
    [
        (
            [("author", 88, 0, {}), ("a", 86, 0.02, {}), ("b", 70, 0.001, {})],
            "Use a: 86 against your own 88, at $0.02 a piece.",
        ),
        (
            [("a", 86, None, TIED), ("author", 85, 0, TIED), ("b", 85, 1, {})],
            "Use a: 86 against your own 85. The board cannot yet tell it from b.",
        ),
        (
            [("a", 86, 1, {"score_low": None}), ("b", 60, 1, {})],
            "Use a: 86 out of 100, at $1.00 a piece. There are too few tasks to be sure of that.",
        ),
        (
            [("lucky", 99, 1, {"judged": 2}), ("a", 86, 1, {"judged": 15}), ("b", 60, 1, {})],
            "Use a: 86 out of 100, at $1.00 a piece. It has only 15 of its 20 scores.",
        ),
        (
            [("a", 86, 0.018, {}), ("b", 82, 0.0018, {}), ("c", 80, 0.0001, {})],
            "Use a: 86 out of 100, at $0.018 a piece. For less, use b: 82, at $0.0018 a piece.",
        ),
        ([("a", 86, None, {})], "a has no rival on this board: 86 out of 100."),
        ([("author", 88, 0, {})], None),
    ],
)
def test_the_answer_names_a_model_and_says_how_sure_it_is(rows, answer):
    assert plain_answer(board(*rows)) == answer


def test_no_draft_that_is_kept_back_is_shown_in_a_pair():
    drafts = [f"d{number:02}" for number in range(40)]
    chance = random.Random(1)
    scores = tuple(HumanScore(draft, "me", "overall", chance.randint(1, 5), (1, 5)) for draft in drafts)
    pairs = {tuple(sorted(chance.sample(drafts, 2))) for _ in range(60)}
    choices = tuple(HumanChoice(*pair, "me", chance.choice([0, 0.5, 1])) for pair in sorted(pairs))
    shown, preferred = to_show(HumanRatings(scores, choices))
    assert len(shown) == 20 and len({scores[drafts.index(draft)].score for draft in shown[:5]}) == 5
    assert preferred and all({c.draft_a, c.draft_b} <= set(shown) and c.outcome != 0.5 for c in preferred)


def test_a_change_in_pairs_is_clear_only_with_enough_of_them():
    def change(count):
        choices = [HumanChoice(f"a{n}", f"b{n}", "me", 1.0) for n in range(count)]
        now = {f"{side}{n}": score for n in range(count) for side, score in (("a", 1), ("b", 0))}
        return pairwise_change(choices, {draft: -score for draft, score in now.items()}, now)[0]

    assert (change(3)["before"], change(3)["after"]) == (0, 1) and change(3)["low"] < 0 < change(20)["low"]


def test_a_preference_reaches_both_kinds_of_judge_and_is_known_by_its_text(folder, voice):
    before = voice(folder="voice")
    better, worse, other = (Piece(before.prompts[0], 1, prose(random.Random(n), 1500)) for n in range(3))
    (text,) = before.scored_examples([], [RatedPair(better, worse, "Drier.")]).values()
    (folder / "scored").mkdir()
    (folder / "scored" / "renamed.md").write_text(text)
    after = voice(folder="voice")
    assert [after.is_scored_example(piece) for piece in (better, worse, other)] == [True, True, False]
    for typed in (False, True):
        asked = after.questions(other, typed)[0].messages[0]
        assert f"<preferred_draft>\n{better.text[:200]}" in asked.content[: asked.shared]
        assert "Drier." in asked.content and better.text[-200:] not in asked.content
    assert after.script(other.prompt, 1) == before.script(other.prompt, 1) and after.rubric != before.rubric


def test_a_pieces_text_stays_text_in_a_page_and_in_word():
    text = (
        "# Tides\n\n<script>x</script> *two* ![a](https://example.com/a.png) [b](javascript:x)\x01\n\n3. Ebb"
    )
    page = as_html(text).decode()
    assert "<em>two</em>" in page and not any(tag in page for tag in ("<script", "<img", 'href="javascript'))
    heading, line, item = docx.Document(io.BytesIO(as_docx(text))).paragraphs
    assert (heading.style.name, item.text) == ("Heading 1", "3. Ebb") and "<script>x</script>" in line.text
    assert [run.text for run in line.runs if run.italic] == ["two"]


@pytest.mark.parametrize(("suffix", "save"), [("html", as_html), ("docx", as_docx)])
def test_a_saved_piece_reads_back_as_it_was(suffix, save):
    text = "# Tides\n\nIt was *low*, and **late**.\n\n## Then\n\n- Ebb\n- Flow\n\n> Wait.\n\nThe end & more."
    assert read_piece(save(text), Path(f"piece.{suffix}")).text == text


@pytest.mark.parametrize("mend", [error(400, "no"), completion("Half", finish="length"), "Cut it all."])
def test_a_mending_that_fails_leaves_the_piece_with_its_claims_listed(space, provider, mend):
    provider.respond = lambda call: mend if job(call) == "mend" else reply(call)
    workspace = wb.Workspace(space.configure(["w-50"], suites={"voice": {}}).root)
    done = workspace.write(BRIEF, drafts=1, also="docx")
    assert (done.stage, done.mended_claims, len(done.unsupported_claims)) == ("rewrite-1", (), 1)
    assert done.stages[-1].stage == "mended" and done.stages[-1].fault
    assert workspace.write(BRIEF, drafts=1, also="docx").folder == done.folder


def test_a_piece_from_elsewhere_is_revised_and_a_refusal_is_no_revision(space, provider):
    provider.respond = reply
    workspace = wb.Workspace(space.configure(["w-50"], suites={"voice": {}}).root)
    (mine := space.root / "mine.txt").write_text("Toast is bread, twice.\n\nI like it burnt.")
    done = workspace.write(revise=mine, note="Drop the end.", words=4)
    assert (done.piece, done.score, done.folder.name) == ("Toast is bread, twice.", None, "mine-revised")
    assert section(provider.calls[0], "note") == "Drop the end.\nThe target is 4 words."
    (page := space.root / "mine.html").write_text('<p>See <a href="https://example.com/t">toast</a>.<p>Bye.')
    assert workspace.write(revise=page, note="Drop the end.").piece == "See [toast](https://example.com/t)."
    with pytest.raises(InputError, match="drop --drafts"):
        workspace.write(revise=mine, note="Drop the end.", drafts=3)
    provider.respond = lambda call: "I'm sorry, but I can't help with that request."
    refused = workspace.write(revise=mine, note="Ruder.")
    assert refused.piece is None and not refused.complete


def test_earlier_data_keeps_its_recipe_and_its_metrics_until_an_upgrade(space, provider, folder, voice):
    with zipfile.ZipFile(FIXTURE) as archive:
        archive.extractall(space.root)
    pinned = json.loads((space.root / ".writebench" / "data" / "voice.json").read_text())
    space.env["SIM_URL"], provider.respond = space.url, reply
    done = space.json("write", BRIEF, "--drafts", 1)
    assert (done["drafter"], done["stage"], done["titles"]) == ("w-30", "rewrite-1", [])
    assert set(counts(provider)) == {"draft", "judge", "rewrite", "claims"}
    assert not any("Start later." in call.text for call in provider.calls)
    revise = ("write", "--revise", f"{done['folder']}/piece.md", "--note", "Shorter.")
    assert "--upgrade-data" in space.cli(*revise, status=2).stderr

    (folder / "form.md").unlink()
    (folder / "weights.md").write_text(
        pinned["weights.md"].replace("| Spoken flow | 8", "| Spoken flow | 18")
    )
    earlier = Voice(VoiceOptions(folder="voice"), pinned, folder.parent).voice.weights
    upgraded = voice(folder="voice").voice.weights
    assert earlier.keys() - upgraded.keys() == {"Spoken flow"}
    assert {name: upgraded[name] for name in upgraded.keys() - earlier.keys()} == {
        "Reading flow": 18,
        "Brief": 11,
    }
