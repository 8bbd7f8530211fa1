"""The other methods of `Workspace`: they give what their commands print, and raise only our errors."""

from pathlib import Path

import pandas as pd
import pytest

import writebench_dagster as wb
from tests.suites.voice.simulated import reply

TEXT = "[[q=0.6]] It was not a door, but a wall.\n\nShe took a deep breath."


@pytest.mark.slow
def test_compare_and_try_judge_give_their_commands_fields(space, provider):
    space.configure(judges=["judge", "judge-b"], judges_on_panel=["judge"], limit=6, pairwise_calls=12)
    workspace = wb.Workspace(space.root)
    workspace.run()
    provider.forget()
    comparison = workspace.compare("w-30", "w-70")
    assert (comparison.winner, comparison.to_json()) == ("w-70", space.json("compare", "w-30", "w-70"))
    priced = workspace.try_judge("judge-b", sample=5, dry_run=True)
    assert (priced.calls, priced.n, provider.count()) == (5, None, 0)
    trial = workspace.try_judge("judge-b", sample=5)
    assert (trial.calls, trial.n, trial.to_add.calls) == (5, 5, priced.to_add.calls - 5)


def test_texts_are_scored_as_their_files_would_be_and_paid_for_once(space, provider):
    workspace, path = wb.Workspace(space.root), space.root / "a.txt"
    path.write_text(TEXT)
    (free,) = workspace.score(TEXT)
    assert free.to_json() | {"file": "a.txt"} == space.json("score", "a.txt")[0]
    space.configure()
    assert (workspace.score(TEXT, judge="judge", dry_run=True).calls, provider.count()) == (1, 0)
    scores = workspace.score(pd.Series([TEXT, TEXT.replace("\n", "\r\n") + "\n", ""]), judge="judge")
    assert [row.file for row in scores] == ["1", "2", "3"]
    assert scores[0].score == scores[1].score == pytest.approx(60, abs=5) and scores[2].score is None
    assert workspace.score({"mine": TEXT}, judge=["judge"])[0].file == "mine"
    assert workspace.score([path], judge="judge")[0].score == scores[0].score
    assert scores.calls == provider.count() == 1


def test_each_text_that_is_given_gets_its_row_and_its_name(space, monkeypatch):
    monkeypatch.setenv("HOME", str(space.root))
    (path := space.root / "a.txt").write_text(TEXT)
    workspace = wb.Workspace("~")
    assert [row.file for row in workspace.score({"old": path, "new": Path("~/a.txt")})] == ["old", "new"]
    assert [row.file for row in workspace.score([path, "Fine.", path])] == [str(path), "2", str(path)]
    assert [row["file"] for row in space.json("score", "a.txt", ".")] == ["a.txt"]


def test_paths_may_start_at_the_home_folder(space, provider, tmp_path, monkeypatch):
    provider.respond = reply
    workspace = wb.Workspace(space.configure(["w-50"], suites={"voice": {}}).root)
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    home.mkdir()
    (home / "brief.md").write_text("Write 100 words on toast.")
    (home / "facts.md").write_text("Toast is bread.")
    result = workspace.write("~/brief.md", research="~/facts.md", drafts=1, out="~/toast")
    assert result.folder == home / "toast" and "Toast is bread." in provider.calls[0].text
    assert workspace.write("On toast \ud83d, in 100 words.", research=None, drafts=1).complete


def test_a_piece_is_written_in_the_workspace_wherever_python_is(space, provider, tmp_path, monkeypatch):
    provider.respond = reply
    workspace = wb.Workspace(space.configure(["w-50"], suites={"voice": {}}).root)
    monkeypatch.chdir(tmp_path)
    priced = workspace.write("Write 100 words on toast.", drafts=2, dry_run=True)
    result = workspace.write("Write 100 words on toast.", drafts=2)
    assert (priced.piece, priced.calls, result.calls, result.stage) == (None, 13, 13, "mended")
    assert result.folder.parent == space.root / "pieces"
    assert (result.folder / "piece.md").read_text().strip() == result.piece


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda w: wb.Workspace(w.path / "absent"), "is not a folder"),
        (lambda w: wb.Workspace(w.path.parent).run(), "writebench init"),
        (lambda w: w.run(budget_usd=-1), "zero or more"),
        (lambda w: w.run(budget_usd=float("nan")), "zero or more"),
        (lambda w: w.run(budget_usd="5"), "a number of dollars"),
        (lambda w: w.run(model="w-7"), "Did you mean 'w-70'"),
        (lambda w: w.run(model=7), "a name or a list"),
        (lambda w: w.run(model=[]), "model is an empty list"),
        (lambda w: w.run(suite=iter(())), "suite is an empty list"),
        (lambda w: wb.Workspace("~nobody-of-this-name/x"), "is not a folder"),
        (lambda w: w.report(3), "out takes a path"),
        (lambda w: w.write("On toast, please.", out=3), "out takes a path"),
        (lambda w: w.drafts("creativ"), "Did you mean 'creative'"),
        (lambda w: w.calls("creativ"), "Did you mean 'creative'"),
        (lambda w: w.leaderboard(), "no such board"),
        (lambda w: w.compare("w-30", None), "takes one text"),
        (lambda w: w.score(["Fine.", None]), "Text 2 is None"),
        (lambda w: w.score(Path("absent.txt")), "absent.txt"),
        (lambda w: w.score(pd.DataFrame({"text": ["Fine."]})), "one column"),
        (lambda w: w.try_judge("judge", sample=0), "1 or more"),
        (lambda w: w.write("On toast, please.", drafts=0), "drafts should be"),
        (lambda w: w.write("brief.md"), "brief.md"),
    ],
)
def test_bad_input_is_our_own_error_before_any_call(space, provider, use, message):
    space.configure(suites={"creative": {"limit": 2}, "voice": {}})
    with pytest.raises(wb.InputError, match=message) as raised:
        use(wb.Workspace(space.root))
    assert isinstance(raised.value, wb.WriteBenchError) and provider.count() == 0
