"""How often `pick` is right and what it spends, beside an even spread of the same calls.

python -m benchmarks.pick [real] [hardest] [others] [--seed N] [--trials N]
"""

import argparse
import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from writebench_dagster.rating.inputs import Floats
from writebench_dagster.rating.race import RaceResults, race_standing
from writebench_dagster.rating.race_pairs import MOST_PAIR_CALLS
from writebench_dagster.rating.schedule import expected_calls
from writebench_dagster.stats import present_mean

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
WITHIN, PROMPTS, PAIRWISE_CALLS = 2.0, 96, 96
JUST_OVER = WITHIN + 0.05
Chance = np.random.Generator


@dataclass(frozen=True)
class Trial:
    """A field's true mean scores, and the scores that a full run would find."""

    truth: Floats
    scores: Floats  # (models, iterations × prompts), in the order of the race
    prompts: int
    has_pairs: bool = True


@dataclass(frozen=True)
class Raced:
    spent: float  # as a share of a full run's calls
    is_settled: bool
    is_within: bool
    is_best: bool
    even_is_within: bool
    even_is_best: bool


def play(trial: Trial, chance: Chance) -> Raced:
    """Run the product's race. A draft takes two calls, one to write it and one to judge it."""
    (models, slots), scores = trial.scores.shape, trial.scores
    iterations = slots // trial.prompts
    results, full = RaceResults.blank(models, trial.prompts, iterations), 2 * scores.size
    is_written, is_sound = np.zeros(scores.shape, bool), scores > 0
    if trial.has_pairs:
        results.pair_calls = min(MOST_PAIR_CALLS, PAIRWISE_CALLS)
        size = (trial.prompts, iterations)
        full += sum(expected_calls("adaptive", PAIRWISE_CALLS, earlier, *size) for earlier in range(models))
    while (standing := race_standing(results, WITHIN)).drafts or standing.checks or standing.pairs:
        for place in standing.drafts:
            results.scores[place], results.is_open[place] = scores[place], False
        for place in standing.checks:
            is_written[place], results.is_checked[place] = True, is_sound[place]
            results.may_check[place[0]] &= is_sound[place]
        for pair in standing.pairs:
            lead = scores[pair.first, pair.prompt] - scores[pair.second, pair.prompt]
            # The position bias and the noise are those of real verdicts. A point is a hundredth of a share.
            results.shares[pair] = float(np.clip(0.5 + lead / 100 + chance.normal(0.088, 0.126), 0, 1))
        results.pair_calls -= len(standing.pairs)
        results.may_pair = results.scores[:, : trial.prompts] > 0
    calls = (is_written | ~results.is_open).sum() + (~results.is_open).sum() + len(results.shares)
    even = present_mean(scores[:, : -(-calls // (2 * models))], axis=1).argmax()
    short, even_short = trial.truth.max() - trial.truth[[standing.winner, even]]
    return Raced(
        calls / full, standing.is_settled, short <= WITHIN, not short, even_short <= WITHIN, not even_short
    )


@cache
def real_scores(source: str) -> Floats:
    """(models, prompts, iterations), by model name. A published 0 means unscored."""
    cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    column = "published_score" if source == "creative" else "published_chapter_avg"
    with gzip.open(REFERENCE / f"{source}.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            cells[row["model"]][row["prompt_id"]].append(row[column] or np.nan)
    return np.array([[own[prompt] for prompt in sorted(own)] for _, own in sorted(cells.items())])


def real(
    chance: Chance,
    models: int | None = None,
    has_pairs: bool = True,
    source: str = "creative",
    prompts: int = PROMPTS,
) -> Trial:
    """Draw some of the models, then prompts with replacement, then one of each model's drafts of each."""
    table = chance.permutation(real_scores(source))[:models]
    drawn = chance.integers(table.shape[1], size=prompts)
    drafts = chance.integers(table.shape[2], size=(len(table), prompts))
    scores = table[np.arange(len(table))[:, None], drawn, drafts]
    return Trial(np.nanmean(table, axis=(1, 2)), scores, prompts, has_pairs)


def real_hardest(chance: Chance) -> Trial:
    """Move ten real models' scores, with their own spreads and tails, to the hardest means."""
    drawn, truth = real(chance, 10), 70 + JUST_OVER * (np.arange(10) == 0)
    return Trial(truth, drawn.scores + (truth - drawn.truth)[:, None], PROMPTS)


def simulated(
    chance: Chance,
    gaps: list[float],
    deviation: float = 6.8,
    prompts: int = PROMPTS,
    iterations: int = 1,
    tails: float = np.inf,
    empty: list[float] | None = None,
    failure: float = 0,
) -> Trial:
    """Models that are `gaps` below 80. `empty` is each one's share of drafts that score `failure`."""
    truth, shape = 80 - np.array(gaps), (len(gaps), iterations, prompts)

    def noise(size: tuple[int, ...]) -> Floats:
        is_normal = np.isinf(tails)
        return (
            chance.normal(size=size) if is_normal else chance.standard_t(tails, size) * (1 - 2 / tails) ** 0.5
        )

    # A third of the variance stays with a model and a prompt in every iteration.
    own = deviation * (noise((len(gaps), 1, prompts)) / 3**0.5 + noise(shape) * (2 / 3) ** 0.5)
    rates = np.array(empty or [0.0] * len(gaps))[:, None, None]
    answered = (truth[:, None, None] - rates * failure) / (1 - rates) + chance.normal(0, 3.3, prompts) + own
    return Trial(
        truth, np.where(chance.random(shape) < rates, failure, answered).reshape(len(gaps), -1), prompts
    )


def one_above(equals: int, **world: object) -> Callable[[Chance], Trial]:
    return partial(simulated, gaps=[0] + [JUST_OVER] * equals, **world)


PARTS: dict[str, dict[str, Callable[[Chance], Trial]]] = {
    "real": {
        "16 real models": real,
        "The same, in a suite without pairs": partial(real, has_pairs=False),
        "Any 8 of them": partial(real, models=8),
        "Any 2 of them": partial(real, models=2),
        "Longform's 22 models, on 96 prompts": partial(real, source="longform", has_pairs=False),
        "The same on 12 prompts": partial(real, source="longform", has_pairs=False, prompts=12),
    },
    "hardest": {
        "One just over the margin above nine equals": one_above(9),
        "The same, with real models' spreads and tails": real_hardest,
        "The same, with steady drafts (SD 3.5)": one_above(9, deviation=3.5),
    },
    "others": {
        "One just over the margin above one": one_above(1),
        "Above 29 equals": one_above(29),
        "Above nine, with heavy tails": one_above(9, tails=3),
        "Above nine, on 12 prompts": one_above(9, prompts=12),
        "Above four, on 10 prompts × 5 drafts": one_above(4, prompts=10, iterations=5),
        "Above four; the best leaves 5% empty": one_above(4, empty=[0.05, 0, 0, 0, 0]),
        "Above four that leave 5% empty": one_above(4, empty=[0] + [0.05] * 4),
        "Above one that leaves 5% empty (SD 4)": one_above(1, empty=[0, 0.05], deviation=4),
        "The same on 24 prompts": one_above(1, empty=[0, 0.05], deviation=4, prompts=24),
        "Above one that leaves 10% empty, on 12 prompts": one_above(
            1, empty=[0, 0.1], deviation=4, prompts=12
        ),
        "Above one that leaves 15% empty (SD 4)": one_above(1, empty=[0, 0.15], deviation=4),
        "Above one that scores 20 on 10% (SD 4)": one_above(1, empty=[0, 0.1], deviation=4, failure=20),
        "30 models, each a point below the last": partial(simulated, gaps=list(range(30))),
    },
}


def races(draw: Callable[[Chance], Trial], seeds: range) -> list[Raced]:
    return [play(draw(chance), chance) for chance in map(np.random.default_rng, seeds)]


def table(part: str, seeds: range) -> Iterator[str]:
    yield "|Field|Calls|Settled|Settled and wrong|Within the margin|Even spread|The very best|Even spread|"
    yield "|-|-|-|-|-|-|-|-|"
    for name, draw in PARTS[part].items():
        rows = [
            (
                *(r.spent, r.is_settled, r.is_settled and not r.is_within),
                *(r.is_within, r.even_is_within, r.is_best, r.even_is_best),
            )
            for r in races(draw, seeds)
        ]
        yield f"|{name}|" + "|".join(f"{share:.1%}" for share in np.mean(rows, axis=0)) + "|"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}; all by default.")
    parser.add_argument("--seed", type=int, default=10_000, help="The race was tuned on seeds under 1,000.")
    parser.add_argument("--trials", type=int, default=1000)
    asked = parser.parse_args()
    for part in asked.parts or PARTS:
        print(f"\n{part}")
        for line in table(part, range(asked.seed, asked.seed + asked.trials)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
