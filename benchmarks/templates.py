"""Put the creative suite's real requests, old and new, before a judge, and compare it with others.

python -m benchmarks.templates --url URL [--model ID] [--key-env NAME] [--dir FOLDER]

The old requests are those of the first data version. Each version takes 102 calls: 30 stories that have
published scores, and 36 pairs that experts rated, in both orders. `{version}` in the URL becomes old or new.
"""

import argparse
import gzip
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from writebench_dagster.api.spending import report
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.config.load import settings_from
from writebench_dagster.records import Piece, Prompt, fingerprint
from writebench_dagster.stats import Floats, Indices
from writebench_dagster.workspace.opened import OpenWorkspace

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
VERSIONS: dict[str, dict[str, int]] = {"old": {"data_version": 1}, "new": {}}
STORIES = 30
STORY_WORDS = 1000  # what every reference prompt asks for
PLOT_TASK = "Write a literary short story with this plot: {}"  # the pairs come with a plot and no task
RESAMPLES = 2000


@dataclass(frozen=True)
class Story:
    piece: Piece
    published: float


@dataclass(frozen=True)
class ExpertPair:
    prompt: Prompt
    texts: tuple[str, str]
    vote: float  # the experts' mean, 1 being for the first text


@dataclass(frozen=True)
class Judged:
    """NaN stands for a reply that could not be read."""

    scores: Floats  # by story
    shares: Floats  # (pairs, 2): the first text's share when it is shown first, and when second


@dataclass(frozen=True)
class Figure:
    title: str
    units: Sequence[object]  # for each row, what it is resampled with
    of: Callable[[Judged, Indices], float]
    digits: int = 2


def _rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def reference_stories(reference: Path, sample: int = 0) -> list[Story]:
    """Take the middle story of each thirtieth of the published ranking, worst first.

    Each further `sample` takes the next story up.
    """
    rows = [row for row in _rows(reference / "creative.jsonl.gz") if row["story"] and row["published_score"]]
    rows.sort(key=lambda row: (row["published_score"], fingerprint(row["story"])))
    stories = []
    for row in (rows[(2 * n + 1) * len(rows) // (2 * STORIES) + sample] for n in range(STORIES)):
        prompt = Prompt(str(row["prompt_id"]), row["prompt"], details={"words": STORY_WORDS})
        stories.append(Story(Piece(prompt, 1, row["story"]), row["published_score"]))
    return stories


def expert_pairs(reference: Path) -> list[ExpertPair]:
    return [
        ExpertPair(
            Prompt(row["prompt"], PLOT_TASK.format(row["instruction"])),
            (row["text_a"], row["text_b"]),
            fmean(row["votes_a"]),
        )
        for row in _rows(reference / "expert_pairs.jsonl.gz")
    ]


def judge_all(
    version: str, given: argparse.Namespace, root: Path, stories: list[Story], pairs: list[ExpertPair]
) -> Judged:
    """Send all of one version's requests at once, through a workspace whose ledger keeps the replies."""
    endpoint = {"base_url": given.url.replace("{version}", version), "api_key_env": given.key_env}
    table = {
        "providers": {"judge": endpoint | {"concurrency": given.concurrency, "timeout": given.timeout}},
        "judges": [{"id": given.model, "provider": "judge"}],
        "suites": {"creative": VERSIONS[version]},
    }
    (root / version).mkdir(parents=True, exist_ok=True)
    judged = Judged(np.full(len(stories), np.nan), np.full((len(pairs), 2), np.nan))
    with OpenWorkspace(settings_from(table, root / version)) as workspace:
        setup, caller = workspace.setup(), Caller(workspace.store, workspace.budget("templates"), True)
        (judge,), pairing, purpose = setup.roster.pair_judges, setup.pairing, Purpose(setup.name, "score")
        assert pairing

        async def score(number: int) -> None:
            if found := (await judge.judge(caller, stories[number].piece, purpose)).assessment:
                judged.scores[number] = found.score

        async def compare(number: int, order: int) -> None:
            pair = pairs[number]
            shown = pair.texts[order], pair.texts[1 - order]
            if margins := (await judge.compare(caller, pairing, pair.prompt, shown, purpose)).value:
                share = pairing.rubric.first_share(margins)
                judged.shares[number, order] = 1 - share if order else share

        jobs = [*map(score, range(len(stories))), *(compare(*at) for at in np.ndindex(len(pairs), 2))]
        # The order in which requests arrive must not give the published ranking away.
        caller.run(caller.together(jobs[n] for n in np.random.default_rng(0).permutation(len(jobs))))
    spending = report([caller])
    print(f"{version}:", spending.summary, *spending.stopped, *spending.missing, file=sys.stderr)
    return judged


def figures(stories: list[Story], pairs: list[ExpertPair]) -> list[Figure]:
    """List what is measured. Pairs on one plot share their stories, and so are resampled together."""
    published, votes = np.array([s.published for s in stories]), np.array([p.vote for p in pairs])
    each, plots = range(len(stories)), [pair.prompt.id for pair in pairs]
    third = len(stories) // 3

    def scored(judged: Judged, rows: Indices) -> Indices:
        return rows[np.isfinite(judged.scores[rows])]

    def rank_agreement(judged: Judged, rows: Indices) -> float:
        scores, theirs = judged.scores[scored(judged, rows)], published[scored(judged, rows)]
        return spearmanr(scores, theirs)[0] if len(set(scores)) > 1 < len(set(theirs)) else np.nan

    def best(judged: Judged, rows: Indices) -> Floats:
        return judged.scores[scored(judged, rows + len(stories) - third)]

    def spread(scores: Floats) -> float:
        return scores.std(ddof=1) if len(scores) > 1 else np.nan

    def relative_spread(judged: Judged, rows: Indices) -> float:
        whole = spread(judged.scores[np.isfinite(judged.scores)])
        return spread(best(judged, rows)) / whole if whole else np.nan

    def expert_agreement(shares: Floats, rows: Indices) -> float:
        """Count a tie as half. Pairs on which the experts are level are left out."""
        hits = 0.5 + _sides(shares[rows]) * _sides(votes[rows])[:, None] / 2
        return _mean(hits[_sides(votes[rows]) != 0])

    def flips(judged: Judged, rows: Indices) -> float:
        return _mean(np.maximum(-_sides(judged.shares[rows]).prod(axis=1), 0))

    return [
        Figure("Spearman with the published scores", each, rank_agreement),
        Figure("Mean score", each, lambda j, rows: _mean(j.scores[rows]), 1),
        Figure("Best third by published score: mean", range(third), lambda j, rows: _mean(best(j, rows)), 1),
        Figure("Best third: standard deviation", range(third), lambda j, rows: spread(best(j, rows)), 1),
        Figure("Best third: that, over the deviation of all", range(third), relative_spread),
        Figure("Agreement with the experts, one call", plots, lambda j, r: expert_agreement(j.shares, r)),
        Figure(
            "Agreement with the experts, both orders averaged",
            plots,
            lambda j, rows: expert_agreement(j.shares.mean(axis=1, keepdims=True), rows),
        ),
        Figure("Pairs whose winner flips with the order", plots, flips),
    ]


def _sides(shares: Floats) -> Floats:
    return np.sign(np.round(shares - 0.5, 9))


def _mean(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return known.mean() if known.size else np.nan


def table_row(figure: Figure, old: Judged, new: Judged) -> str:
    """Give the figure for old, new and their difference, with 95% intervals from one paired bootstrap."""
    units = np.array(figure.units)
    groups = [np.flatnonzero(units == unit) for unit in np.unique(units)]
    draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    samples = [np.arange(len(units)), *(np.concatenate([groups[n] for n in draw]) for draw in draws)]
    before, after = (np.array([figure.of(judged, rows) for rows in samples]) for judged in (old, new))
    cells = []
    for values in (before, after, after - before):
        if np.isnan(values[0]):
            cells.append("unknown")
        else:
            ends = (values[0], *np.nanpercentile(values[1:], [2.5, 97.5]))
            cells.append("{} ({} to {})".format(*(f"{end:z.{figure.digits}f}" for end in ends)))
    return f"|{figure.title}|{'|'.join(cells)}|"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url", required=True, help="such as http://127.0.0.1:8765/{version}/v1")
    parser.add_argument("--model", default="judge")
    parser.add_argument("--key-env", help="the variable that holds the endpoint's key")
    parser.add_argument("--dir", type=Path, help="keeps the replies, so that a rerun pays for none again")
    parser.add_argument("--sample", type=int, choices=range(20), default=0, metavar="N", help="other stories")
    parser.add_argument("--concurrency", type=int, default=128)
    parser.add_argument("--timeout", type=float, default=4 * 3600, help="seconds to wait for one reply")
    parser.add_argument("--reference", type=Path, default=REFERENCE)
    given = parser.parse_args(arguments)
    if not given.reference.is_dir():
        parser.error(f"{given.reference} is not a folder. Give --reference the reference data.")
    stories, pairs = reference_stories(given.reference, given.sample), expert_pairs(given.reference)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(VERSIONS)) as pool:
        root = (given.dir or Path(scratch)).resolve()
        old, new = pool.map(lambda version: judge_all(version, given, root, stories, pairs), VERSIONS)
    print("||Old|New|New less old|\n|-|-|-|-|")
    for title, part in (("Stories scored", "scores"), ("Verdicts read", "shares")):
        found = (np.isfinite(getattr(judged, part)) for judged in (old, new))
        print(f"|{title}|{'|'.join(f'{each.sum()} of {each.size}' for each in found)}||")
    for figure in figures(stories, pairs):
        print(table_row(figure, old, new))
    decided = sum(pair.vote != 0.5 for pair in pairs)
    print(f"\nIntervals are 95%. The experts lean one way on {decided} of the {len(pairs)} pairs.")


if __name__ == "__main__":
    main()
