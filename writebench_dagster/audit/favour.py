"""The points that a judge adds to a lab's drafts.

On model means, one joint fit of `score = offset[j] + scale[j] * quality[m] + bias[j] * own_lab`.
Comparing a judge with the others' plain mean would blame it for their favours and for its own scale.
Gauss-Newton steps move the judges' terms, with each model's quality projected out (Kaufman 1975).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from writebench_dagster.stats import Floats, Interval, Mask, t_interval

# Scales are pulled gently towards equal: when the models are all alike, nothing else fixes them.
_SCALE_PRIOR_SD = 0.3
_SMALLEST_SCALE = 0.05
_MAX_STEPS = 100


@dataclass(frozen=True)
class _Solution:
    step: Floats  # (terms,)
    covariance: Floats  # (terms, terms)
    freedom: float


@dataclass(frozen=True)
class FavourFit:
    """Terms are in units of each judge's spread; the methods answer in the judge's own points."""

    means: Floats  # (models, judges), standardised, 0 where unseen
    seen: Mask
    spreads: Floats
    own: Mask  # (models, judges)
    favoured: list[int]  # the judges that have a bias term
    offsets: Floats
    scales: Floats
    biases: Floats  # (judges,)

    def own_favour(self, judge: int) -> Interval:
        """Empty where the data cannot tell this judge's favour from the other judges' or from quality."""
        others = [other for other in range(len(self.scales)) if other != judge]
        if not _is_new(self.seen, _indicators(self.own, others), _indicators(self.own, [judge])):
            return Interval()
        term = 2 * len(self.scales) + self.favoured.index(judge)
        return self._in_points(judge, self.biases[judge], self._solution, term)

    def lab_favour(self, judge: int, members: Mask) -> Interval:
        """Favour to another lab's models. That lab's own judge has its own term, so it is no witness."""
        extra = _indicators(np.broadcast_to(members[:, None], self.seen.shape), [judge])
        if not _is_new(self.seen, self._own_columns, extra):
            return Interval()
        solution = self._solve(np.concatenate([self._design, self._projector @ extra], axis=2))
        return self._in_points(judge, solution.step[-1], solution, -1)

    def relative_scale(self, judge: int) -> Interval:
        """The points by which this judge parts two models that the others part by one."""
        count = len(self.scales)
        if count < 2 or self._solution.freedom < 1 or len(self.means) < 3:
            return Interval()
        weights = np.where(np.arange(count) == judge, 0, self.spreads) / (count - 1)
        reference = weights @ self.scales
        gradient = -weights / reference
        gradient[judge] = 1 / self.scales[judge]
        variance = gradient @ self._solution.covariance[count : 2 * count, count : 2 * count] @ gradient
        ratio = self.scales[judge] * self.spreads[judge] / reference
        estimate = t_interval(math.log(ratio), float(variance), self._solution.freedom)
        return estimate.map(lambda log: math.exp(min(log, 30)))

    def _in_points(self, judge: int, value: float, solution: _Solution, term: int) -> Interval:
        estimate = t_interval(value, solution.covariance[term, term], solution.freedom)
        return estimate.map(lambda units: units * self.spreads[judge])

    @cached_property
    def _own_columns(self) -> Floats:
        return _indicators(self.own, self.favoured)

    @cached_property
    def _projector(self) -> Floats:
        return _projector(self.seen, self.scales)

    @cached_property
    def _adjusted(self) -> Floats:
        return (self.means - self.offsets - self.own * self.biases) * self.seen

    @cached_property
    def _residuals(self) -> Floats:
        return np.einsum("mjk,mk->mj", self._projector, self._adjusted)

    @cached_property
    def _design(self) -> Floats:
        """(models, judges, terms): offsets, then scales, then biases."""
        quality = self._adjusted @ self.scales / np.maximum(self.seen @ self.scales**2, 1e-12)
        projector = self._projector
        parts = [projector, projector * quality[:, None, None], projector @ self._own_columns]
        return np.concatenate(parts, axis=2)

    def _spare(self, terms: int) -> int:
        """Residual degrees of freedom. One offset and one scale only set the units of quality."""
        return int(np.maximum(self.seen.sum(axis=1) - 1, 0).sum()) - (terms - 2)

    def _step(self, design: Floats) -> tuple[Floats, Floats]:
        count, terms = len(self.scales), design.shape[2]
        noise = (self._residuals**2).sum() / max(self._spare(terms), 1)
        ridge, pull = np.zeros(terms), np.zeros(terms)
        ridge[count : 2 * count] = max(noise, 1e-7) / _SCALE_PRIOR_SD**2
        pull[count : 2 * count] = 1 - self.scales
        flat = design.reshape(-1, terms)
        inverse = np.linalg.pinv(flat.T @ flat + np.diag(ridge), 1e-11, hermitian=True).astype(float)
        return inverse @ (flat.T @ self._residuals.ravel() + ridge * pull), inverse

    @cached_property
    def _solution(self) -> _Solution:
        return self._solve(self._design)

    def _solve(self, design: Floats) -> _Solution:
        """The covariance is the mean of two estimates, both of which treat models as the sample.

        The jackknife sees a lab whose models are judged unevenly, but is erratic for a lab with two
        or three models and undefined for a lab with one. The pooled residuals are steady.
        """
        step, inverse = self._step(design)
        count, terms = len(self.scales), design.shape[2]
        spare = self._spare(terms)
        if spare < 1:
            return _Solution(step, np.full((terms, terms), np.nan), 0)
        residuals = self._residuals - design @ step
        influence = design @ inverse
        typical = residuals / np.sqrt(np.maximum(self.seen.sum(axis=0), 1))
        noise = typical.T @ typical * (spare + terms - 2) / spare
        pooled = influence.reshape(-1, terms).T @ (noise @ influence).reshape(-1, terms)

        # Leaving out each model, in closed form for the linearised fit.
        room, axes = np.linalg.eigh(np.eye(count) - influence @ design.transpose(0, 2, 1))
        along = axes.transpose(0, 2, 1) @ influence
        alone = room < 1e-6
        moves = np.einsum("mjt,mj->mt", along, np.einsum("mkj,mk->mj", axes, residuals) / (room + alone))
        jackknife = moves.T @ moves * (len(moves) - 1) / len(moves)
        rests_on_one_model = (np.abs(along[alone]) > 1e-6).any(axis=0)
        undefined = rests_on_one_model[:, None] | rests_on_one_model
        covariance = np.where(undefined, pooled, (pooled + jackknife) / 2)
        return _Solution(step, covariance, max(spare / max(count - 1, 1), 1))


def fit_favour(means: Floats, spreads: Floats, own: Mask) -> FavourFit:
    """`means` and `own` are (models, judges), NaN where unjudged; `spreads` are positive."""
    seen, count = ~np.isnan(means), means.shape[1]
    standard = np.nan_to_num((means - np.nanmean(means, axis=0)) / spreads)
    favoured: list[int] = []
    for judge in range(count):
        if _is_new(seen, _indicators(own, favoured), _indicators(own, [judge])):
            favoured.append(judge)
    fit = FavourFit(standard, seen, spreads, own, favoured, np.zeros(count), np.ones(count), np.zeros(count))
    for number in range(_MAX_STEPS):
        # Offsets and biases settle first, so that the scales do not start by chasing them.
        design = fit._design.copy()
        design[:, :, count : 2 * count] *= number > 0
        step = fit._step(design)[0]
        scales = np.maximum(fit.scales + step[count : 2 * count].clip(-0.25, 0.25), _SMALLEST_SCALE)
        scales /= scales.mean()
        biases = fit.biases.copy()
        biases[favoured] += step[2 * count :]
        moved = max(np.abs(scales - fit.scales).max(), np.abs(biases - fit.biases).max())
        fit = FavourFit(standard, seen, spreads, own, favoured, fit.offsets + step[:count], scales, biases)
        if number and moved < 1e-8:
            break
    return fit


def _indicators(members: Mask, judges: list[int]) -> Floats:
    """(models, judges, terms): a term for each judge named, on the models that it marks."""
    return members[:, :, None] * np.eye(members.shape[1])[:, judges]


def _projector(seen: Mask, scales: Floats) -> Floats:
    """(models, judges, judges): removes from a model's scores all that its quality could explain."""
    loading = seen * scales
    unit = loading / np.maximum(np.linalg.norm(loading, axis=1, keepdims=True), 1e-12)
    return seen[:, :, None] * np.eye(len(scales)) - unit[:, :, None] * unit[:, None, :]


def _is_new(seen: Mask, known: Floats, term: Floats) -> bool:
    """Whether quality, offsets and the known terms leave something for this term to explain.

    Scales are held equal here: a term that only their differences reveal is not really measured.
    """
    projector = _projector(seen, np.ones(seen.shape[1]))
    others = np.concatenate([projector, projector @ known], axis=2).reshape(seen.size, -1)
    target = (projector @ term).ravel()
    gram = others.T @ others
    weights = np.linalg.lstsq(gram, others.T @ target, 1e-10)[0] if gram.max() > 1e-9 else np.zeros(len(gram))
    return bool(np.linalg.norm(target - others @ weights) > 1e-6)
