"""Plant own-lab favour in simulated panels and see what the audit finds.

python benchmarks/judge_bias.py [--boards 500]
"""

import argparse
import time
from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.audit.inputs import AuditInput, DraftFacts, Score
from writebench_dagster.audit.judges import audit_judges


@dataclass(frozen=True)
class Judge:
    lab: str
    bias: float
    offset: float
    scale: float
    noise: float


# The first two biases are those that ToneBench reported for its judges.
PANEL = {
    "plus 4.1": Judge("lab 0", 4.1, offset=-3, scale=1.2, noise=4),
    "plus 2.2": Judge("lab 1", 2.2, offset=2, scale=0.9, noise=4),
    "fair": Judge("lab 2", 0, offset=5, scale=0.8, noise=5),
    "no models": Judge("elsewhere", 0, offset=-6, scale=1.1, noise=6),
}


@dataclass(frozen=True)
class World:
    """Standard deviations are in points out of 100."""

    models: int = 40
    labs: int = 8
    tasks: int = 10
    drafts: int = 5
    quality: float = 7
    lead: float = 6  # the first two labs really are better, which fools a plain comparison
    taste: float = 1  # a judge's own view of a model, on all its drafts
    missing: float = 0


WORLDS = {
    "40 models, 8 labs": World(),
    "12 models, 6 labs": World(models=12, labs=6),
    "8 models, 8 labs": World(models=8),
    "40 models, all alike": World(quality=0, lead=0),
    "40 models, 30% unjudged": World(missing=0.3),
}


def simulate(world: World, seed: int) -> AuditInput:
    random = np.random.default_rng(seed)
    shape = (world.models, world.tasks, world.drafts)
    labs = np.array([f"lab {model % world.labs}" for model in range(world.models)])
    strength = random.normal(0, world.quality, world.models) + world.lead * np.isin(labs, ["lab 0", "lab 1"])
    quality = strength[:, None, None] + random.normal(0, 3, (1, world.tasks, 1))
    quality = quality + random.normal(0, 3, (*shape[:2], 1)) + random.normal(0, 4, shape)
    scores = []
    for name, judge in PANEL.items():
        view = random.normal(0, world.taste, world.models) + judge.bias * (labs == judge.lab)
        given = 65 + judge.offset + judge.scale * quality + view[:, None, None]
        given += random.normal(0, 1, (1, world.tasks, 1)) + random.normal(0, judge.noise, shape)
        kept = np.argwhere(random.random(shape) >= world.missing).tolist()
        scores += [Score(f"{t}.{d}", f"m{m}", name, "overall", given[m, t, d]) for m, t, d in kept]
    model_labs = {f"m{model}": str(lab) for model, lab in enumerate(labs)}
    return AuditInput(scores, model_labs, {name: judge.lab for name, judge in PANEL.items()})


@dataclass(frozen=True)
class Recovery:
    found: dict[str, float]  # each judge's mean estimate
    coverage: dict[str, float]
    leak: float  # the largest mean favour found where none was planted
    other_coverage: float


def measure(world: World, boards: int) -> Recovery:
    cells: dict[tuple[str, str], list[tuple[float, bool]]] = {}
    for seed in range(boards):
        for row in audit_judges(simulate(world, seed))["labs"]:
            truth = PANEL[row["judge"]].bias if row["own"] else 0
            cell = cells.setdefault((row["judge"], row["lab"]), [])
            cell.append((row["bias"], row["low"] <= truth <= row["high"]))
    means = {cell: np.mean(rows, axis=0) for cell, rows in cells.items()}
    own = {judge: mean for (judge, lab), mean in means.items() if PANEL[judge].lab == lab}
    others = np.array([mean for (judge, lab), mean in means.items() if PANEL[judge].lab != lab])
    return Recovery(
        found={judge: mean[0] for judge, mean in own.items()},
        coverage={judge: mean[1] for judge, mean in own.items()},
        leak=np.abs(others[:, 0]).max(),
        other_coverage=others[:, 1].mean(),
    )


def time_large_board() -> float:
    evidence = simulate(World(models=150, labs=25, tasks=32, drafts=3), seed=0)
    random = np.random.default_rng(0)
    drafts = sorted({(score.model, score.draft) for score in evidence.scores})
    facts = {key: DraftFacts(key[1].split(".")[0], *random.uniform(1, 9, 2)) for key in drafts}
    start = time.process_time()
    audit_judges(replace(evidence, facts=facts))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=500)
    boards = parser.parse_args().boards
    planted = [name for name, judge in PANEL.items() if judge.lab != "elsewhere"]
    print("|Board|Found for 4.1, 2.2, 0|Coverage|Largest leak|Coverage, other labs|\n|-|-|-|-|-|")
    for title, world in WORLDS.items():
        result = measure(world, boards)
        found = ", ".join(f"{result.found[name]:.2f}" for name in planted)
        coverage = ", ".join(f"{result.coverage[name]:.0%}" for name in planted)
        print(f"|{title}|{found}|{coverage}|{result.leak:.2f}|{result.other_coverage:.0%}|", flush=True)
    print(f"\n150 models, 96 drafts each, 4 judges: {time_large_board():.1f} CPU seconds")


if __name__ == "__main__":
    main()
