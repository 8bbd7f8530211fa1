"""The style judge: a free estimate of the rubric score from the surface of a text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.text.codes import Codes, distinct_share, look_up, ngrams
from writebench_dagster.text.prose import read_prose
from writebench_dagster.text.style_features import count_dashes, style_features

STYLE_LIMITS = (
    "The style judge reads only the surface of English prose: it ignores meaning and the prompt, "
    "and favours length up to 1,200 words. It ranks models over many stories, but cannot rank one "
    "writer's own drafts, and is unvalidated on tiny models and on people."
)
FEWEST_WORDS = 5


@dataclass(frozen=True)
class Guard:
    """Scales the estimate by 1 at `best`, falling in a line to `least` at `worst`."""

    best: float
    worst: float
    least: float  # above zero, so that a bad text can still be made worse

    def __call__(self, value: float) -> float:
        return 1 - (1 - self.least) * min(max((self.best - value) / (self.best - self.worst), 0.0), 1.0)


_WORD_ORDER = Guard(best=0, worst=-0.3, least=0.01)
_FRESH_PHRASES = Guard(best=0.9, worst=0.2, least=0.15)
_LENGTH = Guard(best=50, worst=0, least=0.01)
_DASHES_A_WORD = Guard(best=0, worst=1, least=0.01)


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

    def fluency(self, codes: Codes) -> float:
        """Mean pointwise mutual information of neighbours: above 0 for prose, below for shuffled words."""
        ids = look_up(codes, self.common)
        return float(self._table[ids[:-1], ids[1:]].mean())

    @cached_property
    def _table(self) -> NDArray[np.float64]:
        return np.array(self.log_ratios)


@dataclass(frozen=True)
class StyleModel:
    intercept: float
    terms: Mapping[str, Term]
    word_order: WordOrder

    def estimate(self, features: Mapping[str, float]) -> float:
        weights, low, high = self._columns
        values = np.fromiter(map(features.__getitem__, self.terms), float)
        return self.intercept + float(weights @ np.minimum(np.maximum(values, low), high))

    @cached_property
    def _columns(self) -> NDArray[np.float64]:
        return np.array([(term.weight, term.low, term.high) for term in self.terms.values()]).T


def style_score(text: str, model: StyleModel) -> float | None:
    """On 0–100, or None under five words. Show `STYLE_LIMITS` wherever this is shown."""
    found = style_factors(text, model)
    return found and found[0] * math.prod(found[1].values())


def style_factors(text: str, model: StyleModel) -> tuple[float, dict[str, float]] | None:
    """Give the regression's estimate, and what each guard multiplies it by."""
    prose = read_prose(text)
    codes = prose.words.codes
    if len(codes) < FEWEST_WORDS:
        return None
    features = style_features(prose)
    estimate = model.estimate(features)
    # The regression saw only prose, so it would take word salad for variety.
    guards = {
        "word order": _WORD_ORDER(model.word_order.fluency(codes)),
        "loops": _FRESH_PHRASES(distinct_share(ngrams(codes, 4), 3000)),
        "length": _LENGTH(len(codes)),
        "dashes": _DASHES_A_WORD(count_dashes(text) / len(codes)),
    }
    return min(max(estimate, 0.0), 100.0), guards
