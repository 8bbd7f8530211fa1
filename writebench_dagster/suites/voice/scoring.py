"""The Writing Score: length and slop in code, and the weighted mean of the metrics."""

from collections.abc import Mapping

from writebench_dagster.text.slop import TRIGRAM_WEIGHT, SlopLists, count_contrasts, slop_score
from writebench_dagster.text.words import tokens

LENGTH_GRACE = 0.1  # a miss of this share of the target is free
LENGTH_LIMIT = 0.6  # and a miss of this share scores 0
SLOP_LIMIT = 150.0  # the index that scores 0; few model-written stories pass it


def length_score(words: int, target: int) -> float:
    miss = abs(words - target) / target
    return 100 * min(1.0, max(0.0, (LENGTH_LIMIT - miss) / (LENGTH_LIMIT - LENGTH_GRACE)))


def counted_slop_score(text: str, lists: SlopLists) -> float | None:
    """100 for no slop. A "not X but Y" construction weighs as much as a listed trigram."""
    index = slop_score([text], lists)
    if index is None:
        return None
    index += 1000 * TRIGRAM_WEIGHT * count_contrasts(text) / len(tokens(text))
    return 100 * max(0.0, 1 - index / SLOP_LIMIT)


def writing_score(metrics: Mapping[str, float], weights: Mapping[str, float]) -> float | None:
    """The weighted mean of the metrics that have a score; None if they carry no weight."""
    total = sum(weights[name] for name in metrics)
    return sum(weights[name] * score for name, score in metrics.items()) / total if total else None
