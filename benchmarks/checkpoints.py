"""Measure the gate, or the cost of a long series: `python -m benchmarks.checkpoints gate|series`."""

import argparse
import resource
import tempfile
from functools import cache

import numpy as np

from benchmarks.ratings import solve
from benchmarks.simulator import Board, World
from tests.support.provider import Provider, simulated
from tests.support.workspace import Space
from writebench_dagster.rating.duel import duel
from writebench_dagster.rating.gate import fails_more_often, worse_by

# What A loses in true Elo, and the share of drafts that fail for A and for B.
CASES = {
    "equal": (0, 0, 0),
    "equal, both failing on 10%": (0, 0.1, 0.1),
    "100 Elo worse": (100, 0, 0),
    "200 Elo worse": (200, 0, 0),
    "failing on 10%, against 1%": (0, 0.1, 0.01),
    "failing on 25%, against 1%": (0, 0.25, 0.01),
}


def gate(trials: int) -> None:
    for case, (loss, *rates) in CASES.items():
        shares = [
            np.mean([_fails(prompts, loss, rates, seed) for seed in range(trials)]) for prompts in (24, 96)
        ]
        print(f"{case:28} fails on 24 prompts in {shares[0]:6.1%}, and on 96 in {shares[1]:6.1%}", flush=True)


def _fails(prompts: int, loss: float, rates: list[float], seed: int) -> bool:
    """The failures are of the kind that is judged as any draft is, so only their own test sees them."""
    failed = np.random.default_rng([seed, 3]).random((2, prompts)) < np.array(rates)[:, None]
    return _is_worse(prompts, loss, seed) or fails_more_often(failed[0].astype(float) - failed[1])


@cache
def _is_worse(prompts: int, loss: float, seed: int) -> bool:
    board = Board(World(prompts=prompts), np.array([1100.0, 1100.0 - loss]), seed, twins=True)
    board.arrive(2, "adaptive")
    return bool(worse_by(duel(solve(board, "adaptive"), 1, 0), False, 0))


def series(length: int) -> None:
    """Serve checkpoints one after another, through the real command line."""
    provider = Provider()
    with tempfile.TemporaryDirectory() as folder:
        space = Space(folder, provider.url).configure(["w-50", "w-60"], limit=12, pairwise_calls=12)
        space.run("--model", "w-50")
        for step in range(1, length + 1):
            provider.forget()
            # The same text twice would be judged only once.
            provider.respond = lambda call, n=step: (
                f"{simulated(call)} {n}." if call.kind == "draft" else None
            )
            before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            space.run("--model", "w-60", "--revision", f"step-{100 * step}")
            seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
            print(f"checkpoint {step:3}: {provider.count()} calls, {seconds:.1f} CPU s", flush=True)
    provider.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("gate", "series"))
    parser.add_argument("--size", type=int, help="Trials of each case (1,000), or checkpoints (40).")
    asked = parser.parse_args()
    {"gate": gate, "series": series}[asked.part](asked.size or {"gate": 1000, "series": 40}[asked.part])
