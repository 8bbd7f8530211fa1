"""Fit one connected group of models by its method."""

from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.rating import bradley_terry as bt
from writebench_dagster.rating.adaptive_fit import adaptive_fit
from writebench_dagster.rating.folds import folds_of
from writebench_dagster.rating.glicko import glicko_fixed_point
from writebench_dagster.rating.inputs import NO_JUDGE, Floats, Ints, Method, Pieces, Verdicts
from writebench_dagster.rating.jackknife import Fitted, adaptive_estimate, plain_estimate
from writebench_dagster.rating.matchups import Matchups, from_calls, joined, matchups_by
from writebench_dagster.rating.signals import read_rubric, read_styles
from writebench_dagster.rating.style import without_taste

_MOST_FOR_TASTE = 200_000  # verdicts. A sample of this many fixes two slopes well enough


@dataclass(frozen=True)
class GroupFit:
    """In logits, but for `glicko`."""

    strengths: Fitted
    controlled: Fitted | None  # without the judges' taste in style; None if that cannot be measured
    glicko: Floats
    prompts: Ints  # by model: how many its strength rests on
    dispersion: float
    judge_covariance: Floats  # the part of the error that more matchups on the same prompts would remove


class GroupFitter:
    """Holds what the groups of one board share."""

    def __init__(self, n_models: int, pieces: Pieces, verdicts: Verdicts, method: Method) -> None:
        self.n_models, self.n_prompts, self.method = n_models, pieces.n_prompts, method
        self.rubric = read_rubric(n_models, pieces, verdicts) if method == "adaptive" else None
        if self.rubric:
            self.matchups = from_calls(pieces, verdicts, self.rubric.surprise)
        else:
            self.matchups = matchups_by(method, n_models, pieces, verdicts)
        given = verdicts.outcome[(verdicts.judge != NO_JUDGE) & np.isfinite(verdicts.outcome)]
        self.has_bare_wins = bool(np.isin(given, (0, 0.5, 1)).all() and (given != 0.5).any())
        self.styles = [] if method == "scores" else read_styles(n_models, pieces, verdicts)
        if self.styles:
            surprises = np.column_stack([style.surprise for style in self.styles])
            rows = np.flatnonzero(verdicts.judge != NO_JUDGE)
            if len(rows) > _MOST_FOR_TASTE:
                rows = np.random.default_rng(0).choice(rows, _MOST_FOR_TASTE, replace=False)
            self.styled = from_calls(pieces, verdicts.select(rows), surprises)

    def fit(self, members: Ints) -> GroupFit:
        size, real = len(members), self.matchups.among(members, self.n_models)
        matchups = self._tempered(size, real)
        plain = bt.plain_fit(size, matchups)
        glicko = glicko_fixed_point(*matchups.totals(size), bt.ELO_PER_LOGIT * plain.strengths)
        rubric = self.rubric.among(members) if self.rubric and (real.judge != NO_JUDGE).any() else None
        used = np.bincount(matchups.prompt, minlength=self.n_prompts + 1) > 0
        if rubric:
            used[:-1] |= rubric.without.any(axis=0)
        folds = folds_of(size, used)
        if rubric:
            adaptive = adaptive_fit(size, matchups, rubric.level)
            strengths = adaptive_estimate(adaptive, folds, rubric.without).part(slice(size))
            fit, dispersion = adaptive.fit, adaptive.dispersion
        else:
            strengths = plain_estimate(plain, folds, from_margins=self.method != "scores")
            strengths = replace(strengths, value=(glicko - 1500) / bt.ELO_PER_LOGIT)
            fit, dispersion = plain, bt.dispersion(plain)

        controlled = None
        if self.styles and len((styled := self.styled.among(members, self.n_models)).share):
            styles = [style.among(members) for style in self.styles]
            controlled = without_taste(strengths, self._tempered(size, styled), styles, folds)
        prompts = folds.behind(size, real)
        return GroupFit(strengths, controlled, glicko, prompts, dispersion, dispersion * fit.response())

    def _tempered(self, size: int, matchups: Matchups) -> Matchups:
        """Keep a run of wins from looking certain: bound the shares, and give bare wins a drawn prompt."""
        met = matchups.pooled(size)
        drawn = replace(
            met,
            prompt=met.prompt + self.n_prompts,
            share=np.full(len(met.share), 0.5),
            weight=np.ones(len(met.share)),
            covariates=np.zeros((len(met.share), matchups.covariates.shape[1])),
        )
        if self.method == "scores":
            return joined(matchups, drawn)
        is_judged = matchups.judge != NO_JUDGE
        tempered = replace(matchups, share=bt.bounded(matchups.share))
        if not self.has_bare_wins or not is_judged.any():
            return tempered
        # Half in each order, and no more than one draw for a model, however many opponents it has.
        opponents = np.bincount(np.concatenate([met.first, met.second]))
        weight = 0.5 / np.maximum(opponents[met.first], opponents[met.second])
        drawn = replace(
            drawn, weight=weight, judge=met.judge + np.bincount(matchups.judge[is_judged]).argmax()
        )
        return joined(tempered, drawn, replace(drawn, first=drawn.second, second=drawn.first))
