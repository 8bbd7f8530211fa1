"""How ratings would vary with other prompts: leave each out in turn, and take one Newton step."""

from dataclasses import dataclass

import numpy as np

from writebench_dagster.rating import bradley_terry as bt
from writebench_dagster.rating.adaptive_fit import AdaptiveFit
from writebench_dagster.rating.folds import FoldEvidence, Folds
from writebench_dagster.rating.inputs import Floats
from writebench_dagster.rating.lopsided import lopsided_covariance
from writebench_dagster.rating.prompt_effects import absorb, prompt_effects

# In logits for a unit of a covariate. It is about what a real judge gives for length in role-play.
_LIKELY_SLOPE = 0.5


@dataclass(frozen=True)
class Fitted:
    """Some parameters with their error, in logits."""

    value: Floats
    moves: Floats  # (folds, parameters): how they change when the fold is left out
    unseen: Floats  # the covariance of the errors that no choice of prompts reveals

    @property
    def covariance(self) -> Floats:
        moves = self.moves - self.moves.mean(axis=0)
        return (len(moves) - 1) / len(moves) * moves.T @ moves + self.unseen

    def part(self, these: slice) -> "Fitted":
        return Fitted(self.value[these], self.moves[:, these], self.unseen[these, these])


def plain_estimate(fit: bt.Fit, folds: Folds, from_margins: bool) -> Fitted:
    """Estimate the strengths. Only a judge's margins can stray from the logistic curve."""
    evidence, response = folds.evidence(fit), fit.response()
    moves = _moves(fit.information + fit.penalty, fit.gradient, evidence)
    unseen = bt.MIN_DISPERSION * response + (lopsided_covariance(fit, response) if from_margins else 0)
    return Fitted(fit.strengths, moves, unseen)


def adaptive_estimate(adaptive: AdaptiveFit, folds: Folds, without: Floats | None = None) -> Fitted:
    """Estimate every parameter, with each prompt's own effects allowed for.

    `without` is the rubric's (`Signal.without`). Its surprise ties a strength to the model's rubric mean, so
    that mean is worked out again in each replicate, and its error is part of the strength's.
    """
    fit, dispersion, layout = adaptive.fit, adaptive.dispersion, adaptive.fit.layout
    strengths, has_forfeits = slice(layout.n_models), fit is not adaptive.judged
    evidence = folds.evidence(adaptive.judged)
    effects = prompt_effects(adaptive.judged, evidence, dispersion)
    evidence = folds.evidence(fit) if has_forfeits else evidence
    absorb(evidence, effects, dispersion)

    precision = evidence.information.sum(axis=0) + fit.penalty
    gradient = evidence.gradients.sum(axis=0) - fit.penalty @ fit.parameters
    step = bt.newton_step(precision, gradient, strengths if has_forfeits else bt.EVERY_PARAMETER)
    evidence.gradients[:] -= evidence.information @ step

    shift = np.zeros((folds.count, layout.size))
    if without is not None:
        levels, slope = folds.totals(without), fit.parameters[layout.slopes.start]
        shift[:, strengths] = slope * levels
        evidence.gradients[:, strengths] -= (adaptive.level_slope - slope) * levels @ adaptive.pull
    moves = shift + _moves(precision, np.zeros(layout.size), evidence)

    # No choice of prompts reveals how far the rubric misjudges a model, so add what the prior may cost.
    response = bt.solve(precision, np.eye(layout.size))
    unseen = dispersion * response[:, strengths] @ adaptive.pull @ response[strengths]
    # Likewise for a slope that is set by its prior, because its covariate hardly varies within models.
    shrunk = _LIKELY_SLOPE * response[:, layout.slopes] @ fit.penalty[layout.slopes, layout.slopes]
    unseen += shrunk @ shrunk.T + bt.MIN_DISPERSION * response
    unseen[strengths, strengths] += lopsided_covariance(fit, fit.response())
    return Fitted(fit.parameters + step, moves, unseen)


def _moves(precision: Floats, gradient: Floats, evidence: FoldEvidence) -> Floats:
    """Take a step from the estimate without each fold's evidence."""
    return np.array(
        [
            bt.solve(precision - information, gradient - left_out)
            for left_out, information in zip(evidence.gradients, evidence.information, strict=True)
        ]
    )
