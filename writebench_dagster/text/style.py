"""The style judge: a free estimate of the rubric score from the surface of a text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.text.style_features import distinct_share, style_features
from writebench_dagster.text.words import ngrams, words

STYLE_LIMITS = (
    "The style judge reads only the surface of English prose and ignores meaning and the prompt. "
    "It ranks models over many stories, is weak among one writer's own drafts, "
    "and is unvalidated on tiny models and on people."
)
FEWEST_WORDS = 5
# Each guard scales the estimate from nothing, at its first figure, to all of it, at its second.
_WORD_ORDER = (-0.5, 0.05)
_FRESH_PHRASES = (0.2, 0.9)
_LENGTH = (0, 50)


@dataclass(frozen=True)
class Term:
    """One feature's share of the estimate. Values beyond those seen in fitting earn nothing more."""

    weight: float
    low: float
    high: float


@dataclass(frozen=True)
class WordOrder:
    """How much likelier than chance each common word is to follow each other one."""

    common: tuple[str, ...]
    log_ratios: tuple[tuple[float, ...], ...]  # a row and a column for each, then one for all other words

    def fluency(self, found: Sequence[str]) -> float:
        """Mean pointwise mutual information of neighbours: above 0 for prose, below for shuffled words."""
        ids = np.fromiter(map(self._ids.get, found, repeat(len(self.common))), int, len(found))
        return float(self._table[ids[:-1], ids[1:]].mean())

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.common)}

    @cached_property
    def _table(self) -> NDArray[np.float64]:
        return np.array(self.log_ratios)


@dataclass(frozen=True)
class StyleModel:
    intercept: float
    terms: Mapping[str, Term]
    word_order: WordOrder


def style_score(text: str, model: StyleModel) -> float | None:
    """On 0–100, or None under five words. Show `STYLE_LIMITS` wherever this is shown."""
    found = words(text)
    if len(found) < FEWEST_WORDS:
        return None
    features = style_features(text, found)
    estimate = model.intercept + sum(
        term.weight * min(max(features[name], term.low), term.high) for name, term in model.terms.items()
    )
    # The regression saw only prose, so it would take word salad for variety.
    guards = (
        _ramp(model.word_order.fluency(found), *_WORD_ORDER)
        * _ramp(distinct_share(list(ngrams(found, 4)), 1000), *_FRESH_PHRASES)
        * _ramp(len(found), *_LENGTH)
    )
    return min(max(estimate, 0.0), 100.0) * guards


def _ramp(value: float, nothing: float, whole: float) -> float:
    return min(max((value - nothing) / (whole - nothing), 0.0), 1.0)
