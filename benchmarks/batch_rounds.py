"""What choosing a model's pairs in fewer rounds does to its rating: `python -m benchmarks.batch_rounds`.

The batch tier uses one round, and other tiers three. The boards are simulated, as in `benchmarks.ratings`.
"""

import argparse

import numpy as np

from benchmarks.ratings import CASES, MISLEADING, Tally, solve
from benchmarks.simulator import REAL_JUDGE, Board, World, anchored_board
from writebench_dagster.rating.schedule import next_batches

EARLIER, MEASURED, QUOTA = 20, 10, 48
WORLDS = {"default": World(), "real judge": REAL_JUDGE, MISLEADING: CASES[MISLEADING]}


def arrive(board: Board, count: int, rounds: int) -> None:
    board.n_models += count
    wanted = dict.fromkeys(range(board.n_models - count, board.n_models), QUOTA)
    pieces = board.pieces
    usable = np.ones(len(pieces.model), dtype=bool)
    while batches := next_batches(
        "adaptive", board.n_models, pieces, board.verdicts, board.recorded, wanted, usable, rounds
    ):
        board.play(batches)


def measure(world: World, rounds: int, seeds: range) -> Tally:
    tally = Tally()
    for seed in seeds:
        board = anchored_board(world, EARLIER + MEASURED, seed)
        arrive(board, EARLIER, rounds)
        for _ in range(MEASURED):
            arrive(board, 1, rounds)
            ratings = solve(board, "adaptive")
            tally.add(ratings.elo, ratings.elo_high, board)
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=20)
    boards = range(parser.parse_args().boards)
    for name, each in WORLDS.items():
        for number in (1, 2, 3):
            print(f"{name:18} {number} rounds: {measure(each, number, boards)}", flush=True)
