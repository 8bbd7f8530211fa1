"""Which drafts, and which pairs of drafts, people are asked to rate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from writebench_dagster.records import fingerprint

_BANDS = 5


@dataclass(frozen=True)
class Candidate:
    draft: str
    model: str
    prompt: str
    score: float | None  # the panel's


def spread_order(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Every draft, so ordered that each run of five covers the five bands of quality, shuffled.

    The order comes from hashes of the ids. Raters then meet the same drafts, as alpha needs,
    and new drafts or new scores change it little.
    """
    distinct = {c.draft: c for c in sorted(candidates, key=lambda c: c.model)}.values()
    ranked = sorted((c for c in distinct if c.score is not None), key=lambda c: (c.score, c.draft))
    bands: dict[int, list[Candidate]] = defaultdict(list)
    for place, candidate in enumerate(ranked):
        bands[place * _BANDS // len(ranked)].append(candidate)
    turns = {
        candidate.draft: turn
        for band in bands.values()
        for turn, candidate in enumerate(sorted(band, key=lambda c: fingerprint("band", c.draft)))
    }
    return sorted(distinct, key=lambda c: (turns.get(c.draft, len(turns)), fingerprint("turn", c.draft)))


def spread_pairs(candidates: Sequence[Candidate]) -> list[tuple[Candidate, Candidate]]:
    """Pairs on one prompt, by two models where the prompt has them, near and far apart in quality."""
    order = spread_order(candidates)
    by_prompt: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in order:
        by_prompt[candidate.prompt].append(candidate)
    pairs: list[tuple[Candidate, Candidate]] = []
    used: set[str] = set()
    for first in order:
        rivals = by_prompt[first.prompt]
        if first.draft in used:
            continue
        others = [c for c in rivals if c.model != first.model] or [c for c in rivals if c is not first]
        if others:
            fresh = [c for c in others if c.draft not in used] or others
            second = fresh[int(fingerprint("rival", first.draft), 16) % len(fresh)]
            used |= {first.draft, second.draft}
            pairs.append((first, second))
    return pairs


def sides(first: str, second: str, rater: str) -> tuple[str, str]:
    """Left and right: a coin toss for each rater, which a reload does not change."""
    left, right = sorted(
        (first, second), key=lambda draft: fingerprint(rater, draft, sorted((first, second)))
    )
    return left, right
