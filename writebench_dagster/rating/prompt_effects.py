"""Let each prompt have its own position bias, and each model its own strength on it.

Both are random effects. They are integrated out of each prompt's evidence, as in generalised least squares,
so a prompt on which the judge favours the first draft, or a lucky draft that is used often, misleads less.
"""

from dataclasses import dataclass

import numpy as np

from writebench_dagster.rating import bradley_terry as bt
from writebench_dagster.rating.folds import FoldEvidence
from writebench_dagster.rating.inputs import Floats

_LEAST_NOISE = 0.2  # of the verdicts' variance. With less, a few repeated pairs would outweigh all the rest


@dataclass(frozen=True)
class PromptEffects:
    variances: Floats  # by parameter, in logits squared: how it varies from prompt to prompt
    noise: float  # the share of the verdicts' variance that this leaves


def prompt_effects(fit: bt.Fit, evidence: FoldEvidence, dispersion: float) -> PromptEffects:
    """Fitted the variances from how far the prompts' gradients scatter beyond independent verdicts'."""
    from scipy.optimize import nnls

    layout, matchups = fit.layout, fit.matchups
    blocks = (slice(layout.n_models), layout.positions)
    expected = bt.logistic(bt.predict(layout, matchups, fit.parameters))
    curvature = matchups.weight * expected * (1 - expected)
    # What a unit of each variance adds to a lone verdict's dispersion. A verdict has two models.
    alone = np.array([2, 1]) * (curvature @ curvature) / curvature.sum()
    independent = np.array([np.einsum("fii->", evidence.information[:, b, b]) for b in blocks])
    shared = np.array([[_squares(evidence.information[:, a, b]) for b in blocks] for a in blocks])
    excess = np.array([_squares(evidence.gradients[:, b]) for b in blocks]) - dispersion * independent
    found = nnls(shared - np.outer(independent, alone), excess)[0]
    explained = float(found @ alone) / dispersion
    if explained > 1 - _LEAST_NOISE:
        found, explained = found * (1 - _LEAST_NOISE) / explained, 1 - _LEAST_NOISE
    variances = np.zeros(layout.size)
    variances[blocks[0]], variances[blocks[1]] = found
    return PromptEffects(variances, 1 - explained)


def absorb(evidence: FoldEvidence, effects: PromptEffects, dispersion: float) -> None:
    """Take out of each prompt's evidence, in place, what its own effects could explain."""
    for gradient, information in zip(evidence.gradients, evidence.information, strict=True):
        varying = np.flatnonzero(effects.variances * information.diagonal() > 1e-9)
        crossed = information[varying]
        prior = np.diag(dispersion * effects.noise / effects.variances[varying])
        explained = np.linalg.inv(crossed[:, varying] + prior) @ crossed
        gradient -= gradient[varying] @ explained
        information -= crossed.T @ explained
    evidence.gradients[:] /= effects.noise
    evidence.information[:] /= effects.noise


def _squares(values: Floats) -> float:
    return float(sum(np.square(each).sum() for each in values))
