from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulator import Board, World
from tests.rating.small_boards import rated, simulated
from tests.support.provider import QUALITY
from tests.support.provider import simulated as usual
from writebench_dagster.rating.inputs import style_of
from writebench_dagster.text.markdown import markdown_marks

STEADY = World(prompts=48, judge_noise=60, criterion_noise=60, interaction=60, draft=60)


def judged(world, seed, protocol="adaptive", prepare=lambda board: None):
    board = Board(world, np.linspace(800, 1200, 8), seed)
    prepare(board)
    board.arrive(8, protocol)
    return board, rated(board.pieces, board.verdicts, protocol)


def error(elo, board):
    slope, intercept = np.polyfit(elo, board.strengths, 1)
    return np.std(slope * elo + intercept - board.strengths)


@pytest.mark.parametrize("protocol", ["adaptive", "eqbench"])
@pytest.mark.parametrize("taste", [{"length_taste": 200}, {"markdown_taste": 100}])
def test_a_planted_taste_is_taken_out(taste, protocol):
    board, ratings = judged(replace(STEADY, **taste), 0, protocol)
    assert error(ratings.controlled, board) < error(ratings.elo, board) / 2


def test_a_padded_copy_gains_only_in_plain_elo():
    world = replace(STEADY, length_taste=130)
    boards = [judged(world, seed, prepare=lambda board: board.pad(3, 7))[1] for seed in range(5)]
    assert np.mean([r.elo[7] - r.elo[3] for r in boards]) > 45
    assert abs(np.mean([r.controlled[7] - r.controlled[3] for r in boards])) < 15


def test_a_taste_that_the_rubrics_judge_shares_is_taken_out_too():
    def prepare(board):
        board.pad(3, 7)
        board.score += 15 * (board.style[:, 0] - 8.5)

    boards = [judged(replace(STEADY, length_taste=200), seed, prepare=prepare)[1] for seed in range(5)]
    assert abs(np.mean([r.controlled[7] - r.controlled[3] for r in boards])) < 15


def test_better_models_that_write_more_are_no_taste():
    def prepare(board):
        board.style[:, 0] += board.strengths[board.index[0]] / 400

    _, ratings = judged(replace(STEADY, length_by_model=0), 0, prepare=prepare)
    assert np.ptp(ratings.controlled) == pytest.approx(np.ptp(ratings.elo), rel=0.15)
    assert ((ratings.controlled_low < ratings.elo) & (ratings.elo < ratings.controlled_high)).all()


def test_lengths_that_never_vary_within_a_model_leave_the_taste_unknown():
    board = simulated(6)
    length = 1000.0 * (1 + board.pieces.model)
    ratings = rated(replace(board.pieces, style=style_of(length, 0 * length)), board.verdicts)
    assert ratings.controlled == pytest.approx(ratings.elo, abs=0.1)
    assert ratings.controlled_high[0] - ratings.controlled[0] > 2 * (ratings.elo_high[0] - ratings.elo[0])


def test_style_changes_no_other_figure_and_scores_alone_have_no_control():
    board = simulated(6, length_taste=200)
    plain = rated(replace(board.pieces, style=None), board.verdicts)
    assert plain.elo_low == pytest.approx(rated(board.pieces, board.verdicts).elo_low)
    assert (
        np.isnan(plain.controlled).all() and np.isnan(rated(board.pieces, method="scores").controlled).all()
    )


def test_markdown_is_headings_list_items_and_bold():
    assert markdown_marks("# Title\n\n- **one** thing\n2. two\n") == 4
    assert markdown_marks("She thought *never*.\n-Go, he said.\n#1 was 3 * 4.\n1984. A year.") == 0


@pytest.mark.slow
def test_a_board_takes_out_a_judges_taste_for_length(space, provider):
    def respond(call):
        if call.kind == "draft":
            words = (40 + int(call.identity[:4], 16) % 80) * (2 if "padded" in call.model else 1)
            return f"{usual(call, words)} [[end]]"
        if call.kind == "pair":
            text = call.text
            for draft in [part.partition("[[end]]")[0] for part in text.split("[[q=")[1:]]:
                liked = 0.5 + 0.15 * np.log2(len(draft) / 600)
                text = text.replace(f"[[q={draft}", QUALITY.sub(f"[[q={liked:.4f}]]", f"[[q={draft}"))
            call.body["messages"][-1]["content"] = text

    provider.respond = respond
    space.configure(("w-50", "w-50-padded", "w-50-other"), limit=20, pairwise_calls=40).run()
    plain, padded = (space.board()[name] for name in ("w-50", "w-50-padded"))
    gain, controlled = (padded[key] - plain[key] for key in ("elo", "elo_controlled"))
    assert gain > 60 and abs(controlled) < gain / 3
    assert padded["elo_controlled_low"] < 1500 < padded["elo_controlled_high"]
