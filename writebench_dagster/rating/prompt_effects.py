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
_MOST_MODELS = 256  # beyond this, their own effects would take most of the time, for a few per cent of error


@dataclass(frozen=True)
class PromptEffects:
    variances: Floats  # by parameter, in logits squared: how it varies from prompt to prompt
    noise: float  # the share of the verdicts' variance that this leaves


def prompt_effects(fit: bt.Fit, evidence: FoldEvidence, dispersion: float) -> PromptEffects:
    """Estimate the variances from how alike the residuals on one prompt are, by the method of moments."""
    from scipy.optimize import nnls

    layout, matchups = fit.layout, fit.matchups
    blocks = (slice(layout.n_models), layout.positions)
    expected = bt.logistic(bt.predict(layout, matchups, fit.parameters))
    curvature = matchups.weight * expected * (1 - expected)
    # How much of each effect one verdict holds: two models', on its judge's scale, and one position's.
    scale = 1 + fit.parameters[layout.scales][matchups.judge]
    held = np.array([2 * scale**2, np.ones(len(scale))])
    # Each verdict's own square is taken off, which leaves the products of different verdicts on one prompt.
    products = np.array([_squares(evidence.gradients[:, b]) for b in blocks])
    products -= held @ (matchups.weight * (matchups.share - expected)) ** 2
    per_unit = np.array([[_squares(evidence.information[:, a, b]) for b in blocks] for a in blocks])
    lone = (held * curvature**2) @ held.T
    # The ridge gives zero where no two verdicts share a prompt.
    ridged = np.vstack([per_unit - lone, 1e-6 * np.diag(lone.diagonal())])
    found = nnls(ridged, np.append(products, [0, 0]))[0]
    found[0] *= layout.n_models <= _MOST_MODELS
    explained = float(found @ held @ curvature**2 / curvature.sum()) / dispersion
    if explained > 1 - _LEAST_NOISE:
        found, explained = found * (1 - _LEAST_NOISE) / explained, 1 - _LEAST_NOISE
    variances = np.zeros(layout.size)
    variances[blocks[0]], variances[blocks[1]] = found
    return PromptEffects(variances, 1 - explained)


def absorb(evidence: FoldEvidence, effects: PromptEffects, dispersion: float) -> None:
    """Take out of each prompt's evidence, in place, what its own effects could explain."""
    from scipy.linalg import solve_triangular

    for gradient, information in zip(evidence.gradients, evidence.information, strict=True):
        varying = np.flatnonzero(effects.variances * information.diagonal() > 1e-9)
        if not len(varying):
            continue
        crossed = information[varying]
        prior = np.diag(dispersion * effects.noise / effects.variances[varying])
        root = np.linalg.cholesky(crossed[:, varying] + prior)
        explained = solve_triangular(
            root, np.column_stack([gradient[varying], crossed]), lower=True, check_finite=False
        )
        taken = explained.T @ explained
        gradient -= taken[0, 1:]
        information -= taken[1:, 1:]
    evidence.gradients[:] /= effects.noise
    evidence.information[:] /= effects.noise


def _squares(values: Floats) -> float:
    return float(sum(np.square(each).sum() for each in values))
