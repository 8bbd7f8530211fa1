"""Measure the ratings against simulated truth and real verdicts: `python -m benchmarks.ratings [PART...]`.

Every part drives the product's own scheduler and solver. The exit status is 1 if a target is missed.
"""

import argparse
import resource
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.real_verdicts import REFERENCE, RealVerdicts
from benchmarks.simulator import REAL_JUDGE, Board, World, anchored_board
from writebench_dagster.rating.bradley_terry import ELO_PER_LOGIT, plain_fit
from writebench_dagster.rating.duel import duel, extra_batch, remedy
from writebench_dagster.rating.inputs import Floats, Method, Pieces, Protocol, Verdicts
from writebench_dagster.rating.matchups import matchups_by
from writebench_dagster.rating.solve import Ratings, rate

EARLIER, MEASURED = 30, 10
ANCHORS = {0: 1500.0, 1: 200.0}
THREE_DRAFTS = World(prompts=32, iterations=3)
MISLEADING = "misleading rubric"
CASES = {
    "judge noise 80": World(judge_noise=80),
    "judge noise 400": World(judge_noise=400),
    MISLEADING: World(rubric_bias=400, rubric_sees_drafts=False),
    "saturating margins": World(saturating=True),
    "top models only": World(strength_range=(1400, 1700), interaction=60, draft=120, rubric_draft_noise=120),
    "heavy tails, linear rubric": World(heavy_tails=True, linear_rubric=True, position=-150),
    "three unlike judges": World(judge_scales=(0.5, 1.0, 1.5)),
    "8 prompts": World(prompts=8, iterations=3),
}
Line = tuple[str, bool]  # what to print, and whether it meets its target


@dataclass
class Tally:
    """One entry per measured arrival."""

    errors: list[float] = field(default_factory=list)
    covered: list[bool] = field(default_factory=list)

    def add(self, elo: Floats, high: Floats, board: Board) -> None:
        """Judge the latest arrival under the best line from Elo to truth through the earlier models."""
        new = board.n_models - 1
        slope, intercept = np.polyfit(elo[:new], board.strengths[:new], 1)
        truth = (board.strengths[new] - intercept) / slope
        self.errors.append(slope * (elo[new] - truth))
        self.covered.append(bool(abs(elo[new] - truth) <= high[new] - elo[new]))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(np.square(self.errors))))

    @property
    def coverage(self) -> float:
        return float(np.mean(self.covered))

    def __str__(self) -> str:
        error = np.std(np.square(self.errors)) / np.sqrt(len(self.errors)) / (2 * self.rmse)
        return f"RMSE {self.rmse:5.1f} ± {error:.1f}, coverage {self.coverage:.1%}"


@dataclass
class Arrivals:
    rated: Tally = field(default_factory=Tally)
    controlled: Tally = field(default_factory=Tally)
    without_rubric: Tally = field(default_factory=Tally)  # the same verdicts
    calls: list[int] = field(default_factory=list)
    floor: list[float] = field(default_factory=list)  # the error of knowing every draft's true quality
    norm_covered: list[bool] = field(default_factory=list)


def solve(board: Board, method: Method, pieces: Pieces | None = None, styled: bool = False) -> Ratings:
    """Rate the board. Style changes nothing but `elo_controlled`, so it is left out unless `styled`."""
    shown, pieces = np.ones(board.n_models, dtype=bool), pieces or board.pieces
    pieces = pieces if styled else replace(pieces, style=None)
    return rate(board.n_models, pieces, board.verdicts, method, ANCHORS, shown)


def arrivals(world: World, protocol: Protocol, quota: int, seeds: range, grown: bool = True) -> Arrivals:
    """The last ten models, each right after its own run. The earlier ones came one at a time if `grown`."""
    found = Arrivals()
    for seed in seeds:
        board = anchored_board(world, EARLIER + MEASURED, seed)
        for count in [1] * EARLIER if grown else [EARLIER]:
            board.arrive(count, protocol, quota)
        for new in range(EARLIER, EARLIER + MEASURED):
            before = len(board.recorded.first)
            board.arrive(1, protocol, quota)
            ratings, truth = solve(board, protocol, styled=bool(world.length_taste)), board.strengths[new]
            found.rated.add(ratings.elo, ratings.elo_high, board)
            if world.length_taste:
                found.controlled.add(ratings.controlled, ratings.controlled_high, board)
            found.calls.append(len(board.recorded.first) - before)
            found.floor.append(board.quality.reshape(board.shape)[new].mean() - truth)
            found.norm_covered.append(bool(ratings.norm_low[new] <= truth <= ratings.norm_high[new]))
            if not world.rubric_sees_drafts:
                blind = solve(board, protocol, replace(board.pieces, score=board.pieces.score * np.nan))
                found.without_rubric.add(blind.elo, blind.elo_high, board)
    return found


def accuracy(seeds: range) -> Iterator[Line]:
    """The error of a new model, by protocol and budget."""
    runs: list[tuple[Protocol, int, float]] = [
        ("eqbench", 0, np.inf),
        ("adaptive", 24, np.inf),
        ("adaptive", 48, 44),
        ("adaptive", 96, 39),
    ]
    for protocol, quota, limit in runs:
        found = arrivals(THREE_DRAFTS if protocol == "eqbench" else World(), protocol, quota, seeds)
        text = f"{protocol:8} {np.mean(found.calls):4.0f} calls: {found.rated}"
        yield f"{text} (elo_norm {np.mean(found.norm_covered):.1%})", found.rated.rmse <= limit
    yield f"floor with these drafts: RMSE {np.sqrt(np.mean(np.square(found.floor))):.1f}", True


def coverage(seeds: range) -> Iterator[Line]:
    """How often a new model's interval holds the truth, at 96 calls. Fewer than 100 boards cannot tell."""
    seeds = range(seeds.start, seeds.start + max(len(seeds), 100))
    for name, world in (
        ("96 prompts × 1", World()),
        ("32 prompts × 3", THREE_DRAFTS),
        ("real judge", REAL_JUDGE),
    ):
        found = arrivals(world, "adaptive", 96, seeds).rated
        yield f"{name:14} {len(found.errors):,} arrivals: {found}", 0.93 <= found.coverage <= 0.97


def cases(seeds: range) -> Iterator[Line]:
    """Other worlds, at 96 calls, on boards whose first 30 models came at once."""
    for name, world in CASES.items():
        found = arrivals(world, "adaptive", 96, seeds, grown=False)
        yield f"{name:27} {found.rated}", found.rated.coverage >= 0.9
        if name == MISLEADING:
            excess = np.square(found.rated.errors) - np.square(found.without_rubric.errors)
            within_noise = excess.mean() <= 2 * excess.std() / np.sqrt(len(excess))
            yield f"{'  the same, rubric ignored':27} {found.without_rubric}", bool(within_noise)


def duels(seeds: range) -> Iterator[Line]:
    """How often `compare` names a winner: at once, and after each of three unlimited budgets."""
    for others, gap in ((0, 0), (8, 0), (0, 200), (8, 200)):
        trials = range(seeds.start * 20, seeds.start * 20 + len(seeds) * (10 if gap else 20))
        winners = np.array([_winners(others, gap, seed, 1 if gap else 3) for seed in trials])
        rates = (winners == others if gap else winners >= 0).mean(axis=0)
        text = ", ".join(f"{share:.1%}" for share in rates)
        named = "the better one named" if gap else "a winner named"
        yield (
            f"{gap:3} apart, {others + 2:2} models, {len(trials)} trials: {named} in {text}",
            bool(rates.min() >= 0.8 if gap else rates.max() <= _five_percent(len(trials))),
        )


def _five_percent(trials: int) -> float:
    """The most that a true rate of 5% shows in so many trials, 19 times in 20."""
    return 0.05 + 1.645 * float(np.sqrt(0.05 * 0.95 / trials))


def _winners(others: int, gap: float, seed: int, budgets: int) -> list[int]:
    """The model named so far (-1 for none), before any budget and after each."""
    strengths = np.random.default_rng([seed, 1]).uniform(500, 1700, others + 2)
    a, b = others, others + 1
    strengths[a] = strengths[b] + gap
    board = Board(World(), strengths, seed, twins=not gap)
    board.arrive(others + 2, "adaptive")
    usable = np.ones(len(board.quality), dtype=bool)
    for purchases in range(budgets + 1):
        ratings = solve(board, "adaptive")
        found = duel(ratings, a, b, purchases)
        if found.winner is not None:
            return [-1] * purchases + [found.winner] * (budgets + 1 - purchases)
        if found.is_conflict:
            break
        if purchases < budgets and (plan := remedy(ratings, a, b, purchases)):
            batch = extra_batch(
                "adaptive", board.n_models, board.pieces, board.recorded, usable, a, b, plan.calls
            )
            if not batch.pairs:
                break
            board.play([batch])
    return [-1] * (budgets + 1)


def scores(seeds: range) -> Iterator[Line]:
    """Ratings from scores alone: how often one of two equal models is named, on 10 prompts with 5 drafts."""
    world = World(prompts=10, iterations=5, rubric_bias=0)
    for others in (0, 8):
        named = []
        for seed in range(seeds.start * 20, seeds.stop * 20):
            strengths = np.random.default_rng([seed, 1]).uniform(500, 1700, others + 1)
            board = Board(world, np.append(strengths, strengths[-1]), seed, twins=True)
            board.n_models = others + 2
            named.append(duel(solve(board, "scores"), others, others + 1).winner is not None)
        share = float(np.mean(named))
        text = f"{others + 2:2} models, {len(named)} trials: a winner named in {share:.1%}"
        yield text, share <= _five_percent(len(named))


def lopsided(seeds: range) -> Iterator[Line]:
    """Two models on 12 prompts, one far behind: does the interval hold the gap that endless prompts give?"""
    world, trials = World(prompts=12, rubric_bias=0), range(seeds.start * 20, seeds.stop * 20)
    for method, gap in (("adaptive", 700), ("adaptive", 1000), ("scores", 400), ("scores", 600)):
        held, warned = [], []
        for seed in trials:
            board = Board(world, np.array([1000.0 + gap, 1000.0]), seed)
            board.arrive(2, "adaptive", 24 * (method == "adaptive"))
            ratings, share = solve(board, method), _true_share(board, method, seed)
            _, low, high = ratings.difference(0, 1)
            held.append(low <= ELO_PER_LOGIT * np.log(share / max(1 - share, 1e-4)) <= high)
            warned.append(ratings.outmatched[1])
        either = float(np.mean(np.logical_or(held, warned)))
        text = f"{method:8} {gap:4} apart, {len(trials)} trials: holds in {np.mean(held):.1%}"
        yield f"{text}; holds or warns in {either:.1%}", either >= 0.93


def _true_share(board: Board, method: Method, seed: int) -> float:
    """The better model's share over 4,000 prompts. The same seed gives the same two writers."""
    endless = Board(replace(board.world, prompts=4000), board.strengths, seed)
    better, worse = np.arange(8000).reshape(2, -1)
    if method == "scores":
        return float(np.mean(endless.score[better] > endless.score[worse]))
    taste = endless.rng.normal(0, board.world.judge_noise * np.sqrt(board.world.lasting_share), 4000)
    return float(
        np.mean(endless.outcomes(better, worse, taste) + 1 - endless.outcomes(worse, better, -taste)) / 2
    )


def style(seeds: range) -> Iterator[Line]:
    """A judge that gives 130 points for twice the length and 60 for twice the Markdown, and a fair one."""
    swayed = World(length_taste=130, markdown_taste=60)
    found = arrivals(swayed, "adaptive", 96, seeds, grown=False)
    yield f"elo            {found.rated}", True
    yield f"elo_controlled {found.controlled}", found.controlled.coverage >= 0.9
    for name, world in (("swayed", swayed), ("unswayed", World())):
        gains, moves = [], []
        for seed in range(seeds.start * 5, seeds.stop * 5):
            board = anchored_board(world, 12, seed)
            board.pad(10, 11)
            board.arrive(12, "adaptive")
            ratings = solve(board, "adaptive", styled=True)
            gains.append([figure[11] - figure[10] for figure in (ratings.elo, ratings.controlled)])
            moves += list(ratings.controlled - ratings.elo)
        (plain, controlled), error = np.mean(gains, axis=0), np.std(gains, axis=0)[1] / np.sqrt(len(gains))
        text = f"{name}, {len(gains)} boards: a padded copy gains {plain:.1f} in elo"
        text += f" and {controlled:.1f} ± {error:.1f}"
        moved = np.sqrt(np.mean(np.square(moves)))
        yield f"{text} controlled; the two columns differ by {moved:.1f} (RMS)", abs(controlled) < 15


def verdicts(seeds: range) -> Iterator[Line]:
    """Real verdicts: how often boards from disjoint halves of the prompts agree within their intervals."""
    if not REFERENCE.is_file():
        yield f"skipped: needs {REFERENCE}", True
        return
    real = RealVerdicts(REFERENCE)
    yield f"{len(real.rows):,} verdicts, {len(real.models)} models, {len(real.prompts)} prompts", True
    for name, share in real.agreement(seeds).items():
        yield f"{name:14} agree in {share:.1%}, over {len(seeds)} splits", 0.92 <= share <= 0.98
    for calls in (24, 48, 96):
        margin, share = real.newcomers(calls, seeds[::5])
        yield (
            f"a model left {calls} verdicts: ±{margin:.0f} Elo; on half, agrees in {share:.1%}",
            share >= 0.92,
        )
    yield f"with all, {2 * len(real.rows) / len(real.models):.0f} on average: ±{real.margin():.0f} Elo", True


def speed(seeds: range) -> Iterator[Line]:
    """CPU time of `rate`, intervals, Glicko and style included, beside one plain fit of the same matchups."""
    small = anchored_board(THREE_DRAFTS, 3, seeds.start)
    small.arrive(3, "adaptive")
    solve(small, "adaptive")  # so that no import is timed
    for n_models, calls in ((150, 150 * 96), (500, 1_000_000)):
        board = anchored_board(THREE_DRAFTS, n_models, seeds.start)
        board.n_models, rng = n_models, board.rng
        model = rng.integers(n_models, size=calls)
        other = (model + rng.integers(1, n_models, size=calls)) % n_models
        prompt = rng.integers(32, size=calls)
        first, second = ((m * 32 + prompt) * 3 + rng.integers(3, size=calls) for m in (model, other))
        parts = [
            board.outcomes(first[rows], second[rows], rng.normal(0, 200 / np.sqrt(2), len(rows)))
            for rows in np.array_split(np.arange(calls), 20)
        ]
        board.verdicts = Verdicts(first, second, np.zeros(calls, dtype=np.int64), np.concatenate(parts))
        yield from _timed(board, ("adaptive", "eqbench"), f"{n_models} models, {calls:,} verdicts")
    board = anchored_board(World(prompts=100, iterations=5), 150, seeds.start)
    board.n_models = 150
    yield from _timed(board, ("scores",), "150 models, 100 prompts, 5 drafts")


def _timed(board: Board, methods: tuple[Method, ...], title: str) -> Iterator[Line]:
    for method in methods:
        start = time.process_time()
        solve(board, method, styled=True)
        took = time.process_time() - start
        plain_fit(board.n_models, matchups_by(method, board.n_models, board.pieces, board.verdicts))
        baseline = time.process_time() - start - took
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            2**20 if sys.platform == "darwin" else 2**10
        )
        text = f"{title}, {method}: {took:.2f} s, {took / baseline:.0f} times a plain fit"
        yield f"{text}; peak so far {peak:.0f} MB", took < 5 and peak < 1024


PARTS = {
    part.__name__: part
    for part in (speed, accuracy, coverage, cases, duels, scores, lopsided, style, verdicts)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--boards", type=int, default=30, help="simulated boards for each figure")
    parser.add_argument("--seed", type=int, default=0, help="the first board's")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(sorted(unknown))}")
    all_met = True
    for name in options.parts or PARTS:
        print(f"\n{PARTS[name].__doc__}")
        for text, met in PARTS[name](range(options.seed, options.seed + options.boards)):
            print(f"  {text}{'' if met else '  MISSED'}", flush=True)
            all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
