"""writebench backup"""

import zipfile

import pytest

from tests.support.workspace import Space, wait_until

KEY = "sk-test-0123456789abcdef"


def restored(archive, folder):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
        content = b"".join(map(opened.read, opened.namelist()))
    return Space(folder), content


@pytest.mark.slow
def test_unpacked_anywhere_it_has_the_same_boards_and_history_and_no_key(tmp_path, space, provider):
    (space.root / ".env").write_text(f"SIM_KEY={KEY}\n")
    (space.root / "prompts.csv").write_text("prompt\nA ferry.\nAn orchard.\n")
    options = {
        "endpoint": {"api_key_env": "SIM_KEY", "headers": {"X-Api-Key": KEY[::-1]}},
        "prompts": "prompts.csv",
    }
    space.configure(["w-30"], **options).run()
    space.configure(**options).run()
    assert ".env" in space.cli("backup", tmp_path / "board.zip").stdout
    assert "no zip archive" in space.cli("backup", "prompts.csv", status=2).stderr
    provider.forget()

    copy, content = restored(tmp_path / "board.zip", tmp_path / "elsewhere")
    assert KEY.encode() not in content and KEY[::-1].encode() not in content
    copy.env["SIM_KEY"] = KEY
    assert copy.run()["calls"] == provider.count() == 0
    for command in (["leaderboard"], ["leaderboard", "--history"], ["calls"]):
        assert copy.json(*command) == space.json(*command)


@pytest.mark.slow
def test_one_that_is_made_during_a_run_goes_on_from_there(tmp_path, space, provider):
    provider.latency = 0.5
    run = space.configure(endpoint={"concurrency": 2}, limit=12).start("run")
    wait_until(lambda: provider.count() > 6)
    space.cli("backup", tmp_path / "board.zip")
    assert run.poll() is None
    provider.latency = 0
    run.communicate()
    whole = provider.count()

    copy, _ = restored(tmp_path / "board.zip", tmp_path / "elsewhere")
    kept = len(copy.ledger("id"))
    assert kept >= 4 and copy.run()["calls"] == whole - kept
    assert copy.board() == space.board()
