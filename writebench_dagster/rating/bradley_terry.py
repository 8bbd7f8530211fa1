"""A Bradley-Terry fit to fractional outcomes, by penalised Gauss-Newton.

The quasi-likelihood is that of Papke and Wooldridge's fractional logit. In the full model,

    logit(share) = scale[judge] * (strength[first] - strength[second] + covariates @ slopes) + position[judge]

The plain model has the strengths alone, and so has a forfeit. Strengths are in logits, with mean 0.
"""

from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.rating.inputs import NO_JUDGE, Floats, Ints
from writebench_dagster.rating.matchups import Matchups

ELO_PER_LOGIT = 400 / np.log(10)
SWEEP = 0.995  # the largest share that counts, so that winning everything gives a finite rating
# Verdicts come in whole pluses, so even a perfectly consistent judge is about one plus from the truth.
MIN_DISPERSION = 1e-3
EVERY_PARAMETER = slice(None)
_MAX_STEPS = 60
# A parameter that each matchup depends on, and the logit's derivative by it.
_Term = tuple[Ints | int, Floats | float]


@dataclass(frozen=True)
class Layout:
    """The parameters, in order: strengths; then, with judges, the slopes, positions, and scales less 1."""

    n_models: int
    n_judges: int = 0
    n_covariates: int = 0

    @property
    def size(self) -> int:
        return self.n_models + self.n_covariates + 2 * self.n_judges

    @property
    def slopes(self) -> slice:
        return slice(self.n_models, self.n_models + self.n_covariates)

    @property
    def positions(self) -> slice:
        return slice(self.slopes.stop, self.slopes.stop + self.n_judges)

    @property
    def scales(self) -> slice:
        return slice(self.positions.stop, self.size)


@dataclass(frozen=True)
class Fit:
    layout: Layout
    matchups: Matchups
    penalty: Floats  # the parameters' prior precision, in the units of `information`
    parameters: Floats
    information: Floats  # the data's alone
    gradient: Floats  # what is left of it, penalty included

    @property
    def strengths(self) -> Floats:
        return self.parameters[: self.layout.n_models]

    def response(self) -> Floats:
        """(models, models): the strengths' covariance if matchups were independent tosses of a coin."""
        n_models = self.layout.n_models
        return solve(self.information + self.penalty, np.eye(self.layout.size, n_models))[:n_models]


def plain_fit(n_models: int, matchups: Matchups) -> Fit:
    """The fit of one connected group, with no position term, rubric or prior."""
    layout = Layout(n_models)
    pooled = fit(layout, matchups.pooled(n_models), centring(layout), np.zeros(n_models))
    return replace(pooled, matchups=matchups)


def centring(layout: Layout) -> Floats:
    """The penalty that holds the mean strength at 0 and changes no difference."""
    penalty = np.zeros((layout.size, layout.size))
    penalty[: layout.n_models, : layout.n_models] = 1 / layout.n_models
    return penalty


def bounded(share: Floats) -> Floats:
    return np.clip(share, 1 - SWEEP, SWEEP)


def logistic(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def fit(
    layout: Layout,
    matchups: Matchups,
    penalty: Floats,
    start: Floats,
    tolerance: float = 1e-6,
    free: slice = EVERY_PARAMETER,
) -> Fit:
    """Step until none of the `free` parameters would move by more than `tolerance`."""

    def loss(parameters: Floats) -> float:
        total = parameters @ penalty @ parameters / 2
        for chunk in matchups.chunks():
            logits = predict(layout, chunk, parameters)
            softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
            total += chunk.weight @ (softplus - chunk.share * logits)
        return float(total)

    parameters, current = start, loss(start)
    for steps_left in reversed(range(_MAX_STEPS)):
        gradient, information = derivatives(layout, matchups, parameters)
        gradient -= penalty @ parameters
        step = newton_step(information + penalty, gradient, free)
        # A full step can overshoot far from the answer.
        while np.abs(step).max() > tolerance and (after := loss(parameters + step)) > current:
            step = step / 2
        if np.abs(step).max() <= tolerance or not steps_left:
            break
        parameters, current = parameters + step, after
    return Fit(layout, matchups, penalty, parameters, information, gradient)


def dispersion(fit: Fit) -> float:
    """The variance of a matchup of weight 1 around its expected share, relative to a coin's."""
    matchups = fit.matchups
    spare = len(matchups.share) - fit.layout.size
    if spare <= 0:
        return 1.0
    expected = logistic(predict(fit.layout, matchups, fit.parameters))
    squares = matchups.weight @ (matchups.share - expected) ** 2
    return max(float(squares / (expected * (1 - expected)).mean() / spare), MIN_DISPERSION)


def predict(layout: Layout, matchups: Matchups, parameters: Floats) -> Floats:
    """The logit of each matchup's expected share."""
    gap = _gap(layout, matchups, parameters)
    if not layout.n_judges:
        return gap
    scale, position = (_by_judge(parameters[habit], matchups) for habit in (layout.scales, layout.positions))
    return (1 + scale) * gap + position


def derivatives(layout: Layout, matchups: Matchups, parameters: Floats) -> tuple[Floats, Floats]:
    """The gradient of the log quasi-likelihood, and the expected information."""
    size = layout.size
    gradient, diagonal, crossed = np.zeros(size), np.zeros(size), np.zeros(size * size)
    for chunk in matchups.chunks():
        expected = logistic(predict(layout, chunk, parameters))
        residual = chunk.weight * (chunk.share - expected)
        curvature = chunk.weight * np.maximum(expected * (1 - expected), 1e-9)
        terms = _jacobian(layout, chunk, parameters)
        for index, (row, value) in enumerate(terms):
            weighted = curvature * value
            _add(gradient, row, residual * value)
            _add(diagonal, row, weighted * value)
            for column, other in terms[index + 1 :]:
                _add(crossed, row * size + column, weighted * other)
    square = crossed.reshape(size, size)
    information = square + square.T
    information.flat[:: size + 1] += diagonal
    return gradient, information


def newton_step(precision: Floats, gradient: Floats, free: slice) -> Floats:
    step = np.zeros(len(gradient))
    step[free] = solve(precision[free, free], gradient[free])
    return step


def solve(precision: Floats, right: Floats) -> Floats:
    """With a trace of damping, since leaving a prompt out can cut a model loose."""
    damped = precision.copy()
    damped.flat[:: len(damped) + 1] += 1e-9
    return np.asarray(np.linalg.solve(damped, right), dtype=float)


def _by_judge(habit: Floats, matchups: Matchups) -> Floats:
    return np.append(habit, 0)[matchups.judge]  # NO_JUDGE picks the 0


def _gap(layout: Layout, matchups: Matchups, parameters: Floats) -> Floats:
    gap = parameters[matchups.first] - parameters[matchups.second]
    return gap + matchups.covariates @ parameters[layout.slopes] if layout.n_judges else gap


def _jacobian(layout: Layout, matchups: Matchups, parameters: Floats) -> list[_Term]:
    if not layout.n_judges:
        return [(matchups.first, 1.0), (matchups.second, -1.0)]
    panel, judged = layout.n_judges > 1, (matchups.judge != NO_JUDGE).astype(float)
    scale = 1 + _by_judge(parameters[layout.scales], matchups) if panel else 1.0
    terms: list[_Term] = [
        (matchups.first, scale),
        (matchups.second, -scale),
        *((layout.slopes.start + n, scale * values) for n, values in enumerate(matchups.covariates.T)),
        (layout.positions.start + (matchups.judge if panel else 0), judged),
    ]
    if panel:
        terms.append((layout.scales.start + matchups.judge, judged * _gap(layout, matchups, parameters)))
    return terms


def _add(totals: Floats, at: Ints | int, values: Floats) -> None:
    if isinstance(at, int):
        totals[at] += values.sum()
    else:
        np.add.at(totals, at, values)
