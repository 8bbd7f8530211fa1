"""`writebench leaderboard --verdicts`, in a folder with no workspace."""

import gzip

import openpyxl
import pytest

SHARES = "model_a,model_b,prompt,share"
WINNERS = "model_a,model_b,prompt,winner"


def saved(space, *lines):
    (space.root / "v.csv").write_text("\n".join(lines), encoding="utf-8")
    return "v.csv"


def both_orders(a, b, share, prompts=range(6)):
    return [line for p in prompts for line in (f"{a},{b},{p},{share}", f"{b},{a},{p},{1 - share:.2f}")]


def test_shares_give_the_usual_rows_and_leave_nothing_behind(space):
    board = space.board("--verdicts", saved(space, SHARES, *both_orders("old", "new", 0.3)))
    assert list(board) == ["new", "old"] and [path.name for path in space.root.iterdir()] == ["v.csv"]
    new = board["new"]
    assert new["elo"] - board["old"]["elo"] == pytest.approx(147.2, abs=0.1)
    assert (new["rank_high"], new["tied_with_next"], new["pairs_judged"]) == (1, False, 12)
    assert new["score"] is new["elo_controlled"] is new["cost_usd"] is None
    text = space.cli("leaderboard", "--verdicts", "v.csv").stdout
    assert "verdicts on 6 prompts" in text and "Cost" not in text


def test_every_spelling_of_a_winner_gives_the_same_board(space):
    pairs = [f"{a},{b},p{n}" for n in range(5) for a, b in ("xy", "yx", "xz", "zy", "zx")]
    boards = [
        space.board("--verdicts", saved(space, header, *map(",".join, zip(pairs, results * 5, strict=True))))
        for header, results in (
            (SHARES, ["1", "0", "0.5", "1", "0"]),
            (WINNERS, ["x", "X", "tie", "z", "x"]),
            (WINNERS, ["A", "b", "Draw", "a", "B"]),
            (WINNERS, ["model_a", "model_b", "tie (bothbad)", "Model A", "model_b"]),
        )
    ]
    assert list(boards[0]) == ["x", "z", "y"] and all(board == boards[0] for board in boards)


def test_a_workbook_and_a_gzip_file_read_as_the_text_does(space):
    lines = [SHARES, *both_orders("a", "b", 0.7), *both_orders("b", "c", 0.6)]
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line.split(","))
    book.save(space.root / "v.xlsx")
    (space.root / "v.csv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    text, *others = (space.board("--verdicts", name) for name in (saved(space, *lines), "v.xlsx", "v.csv.gz"))
    assert others == [text, text]


def test_lengths_give_elo_controlled(space):
    def line(a, b, prompt):
        first, second = ((400 + 100 * (prompt * len(m) % 5)) * (2 if m == "wordy" else 1) for m in (a, b))
        first, second = (n + 150 * (prompt % 3) * (m == "wordy") for n, m in ((first, a), (second, b)))
        return f"{a},{b},{prompt},{1 / (1 + (second / first) ** 0.7):.3f},{first},{second}"

    lines = [line(a, b, p) for p in range(30) for a, b in (("wordy", "dry"), ("dry", "wordy"))]
    board = space.board("--verdicts", saved(space, f"{SHARES},length_a,length_b", *lines))
    gain, controlled = (board["wordy"][key] - board["dry"][key] for key in ("elo", "elo_controlled"))
    assert gain > 50 and abs(controlled) < 15


def test_thousands_of_people_with_a_vote_each_are_rated(space):
    votes = [f"{'xy'[n % 2]},{'yx'[n % 2]},{n},{'y' if n % 5 == 0 else 'x'},person {n}" for n in range(3000)]
    board = space.board("--verdicts", saved(space, f"{WINNERS},judge", *votes))
    assert board["x"]["elo_low"] < 1500 + 200 * 0.602 < board["x"]["elo_high"] < 1650


@pytest.mark.parametrize(
    ("lines", "note"),
    [
        ([*both_orders("a", "b", 0.7), "a,b,9,"], "1 row with no result"),
        (both_orders("a", "b", 0.9), "No close opponent for a and b"),
        (both_orders("a", "b", 0.7, range(3)), "Too few prompts"),
        (both_orders("a", "b", 0.7) + both_orders("c", "d", 0.7), "not connected"),
        (both_orders("a", "b", 0.7)[::2], "position cannot be"),
        (["a,b,1,1", "b,c,2,1", "c,a,3,1"], "position cannot be"),
    ],
)
def test_what_the_table_cannot_show_is_said(space, lines, note):
    assert (
        note in space.cli("leaderboard", "--verdicts", saved(space, SHARES, *lines), "--format", "csv").stderr
    )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["model_a,model_b,share", "x,y,1"], "line 1: the header lacks prompt"),
        ([SHARES], "holds no verdicts"),
        ([SHARES, "x,y,1,0.5", "x,y,2,70"], "line 3: share is 70"),
        ([SHARES, "x,y,1,most"], "line 2: share is 'most'"),
        ([SHARES, "x,X,1,0.5"], "line 2: model_a and model_b are both x"),
        ([SHARES, "x,y,,0.5"], "line 2: prompt is empty"),
        ([WINNERS, "x,y,1,z"], "line 2: winner is 'z'"),
        ([WINNERS, "b,a,1,a"], "could be a side or a name"),
        ([f"{SHARES},winner", "x,y,1,0.9,y"], "winner names the other"),
        ([f"{SHARES},length_a", "x,y,1,0.9,10"], "only one of length_a and length_b"),
        ([f"{SHARES},length_a,length_b", "x,y,1,0.9,10,-1"], "a length is negative"),
    ],
)
def test_bad_input_is_named(space, lines, message):
    assert message in space.cli("leaderboard", "--verdicts", saved(space, *lines), status=2).stderr


def test_a_damaged_file_and_a_workspaces_flags_are_refused(space):
    (space.root / "v.csv.gz").write_bytes(gzip.compress(SHARES.encode())[:-12])
    assert "is damaged" in space.cli("leaderboard", "--verdicts", "v.csv.gz", status=2).stderr
    assert "only --format" in space.cli("leaderboard", "--verdicts", "v.csv.gz", "--history", status=2).stderr


def test_a_sheet_in_one_order_still_tells_its_models_apart(space):
    rows = [
        f"{a},{b},{n},{'b' if n % 5 == 0 else 'a'}"
        for n in range(60)
        for a, b in (("new", "old"), ("old", "first"))
    ]
    (space.root / "votes.csv").write_text("\n".join(["model_a,model_b,prompt,winner", *rows]))
    board = space.board("--verdicts", "votes.csv")
    assert [(name, row["tied_with_next"]) for name, row in board.items()] == [
        ("new", False),
        ("old", False),
        ("first", False),
    ]
