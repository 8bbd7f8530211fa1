"""From evidence to ratings, with intervals and rank ranges."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np

from writebench_dagster.rating.adaptive_fit import adaptive_fit
from writebench_dagster.rating.anchors import anchored
from writebench_dagster.rating.bradley_terry import ELO_PER_LOGIT, bounded, plain_fit
from writebench_dagster.rating.glicko import glicko_fixed_point
from writebench_dagster.rating.groups import groups
from writebench_dagster.rating.inputs import Bools, Floats, Ints, Method, Pieces, Verdicts
from writebench_dagster.rating.intervals import MIN_PROMPTS, around, critical_values
from writebench_dagster.rating.jackknife import Spread, adaptive_spread, plain_spread
from writebench_dagster.rating.matchups import Matchups, from_calls, matchups_by
from writebench_dagster.rating.rubric_signal import RubricSignal, read_rubric

TOO_FEW_PROMPTS = (
    f"Too few prompts for an interval on some ratings: it takes matchups on {MIN_PROMPTS} or more."
)
NEVER_MET = "Some groups of models never met, so Elo and ranks hold only within each group."
NO_MATCHUP = "A model with no matchup has no Elo: it takes another model with drafts of the same prompts."
_MATRICES = ("covariance", "judge_covariance")


@dataclass(frozen=True)
class Ratings:
    """One entry per model. NaN is unknown."""

    elo: Floats
    elo_low: Floats
    elo_high: Floats
    norm: Floats
    norm_low: Floats
    norm_high: Floats
    glicko: Floats
    rank_low: Floats  # the best rank within its group that the evidence allows
    rank_high: Floats
    group: Ints  # 0 is the largest connected group; -1 has no matchup, or is not shown
    prompts: Ints  # how many the interval rests on
    critical: Floats  # Student's t for that many
    covariance: Floats  # (models, models), of `elo`; NaN between groups
    judge_covariance: Floats  # the part of it that more calls would remove
    dispersion: Floats  # the variance of one matchup in the model's group, relative to a coin's
    notes: list[str] = field(default_factory=list)

    def difference(self, a: int, b: int) -> tuple[float, float, float]:
        """a's Elo less b's, with its paired 95% interval."""
        if self.group[a] < 0 or self.group[a] != self.group[b]:
            return np.nan, np.nan, np.nan
        value = float(self.elo[a] - self.elo[b])
        reach = float(np.maximum(self.critical[a], self.critical[b])) * self.standard_error(a, b)
        return value, value - reach, value + reach

    def standard_error(self, a: int, b: int) -> float:
        variance = self.covariance[a, a] + self.covariance[b, b] - 2 * self.covariance[a, b]
        return float(np.sqrt(np.maximum(variance, 0)))


def rate(
    n_models: int,
    pieces: Pieces,
    verdicts: Verdicts,
    method: Method,
    anchors: Mapping[int, float],
    shown: Bools,
) -> Ratings:
    """Rate each connected group. Models that are not `shown` link the others and get no rating."""
    rubric = read_rubric(n_models, pieces) if method == "adaptive" else None
    if rubric:
        matchups = from_calls(pieces, verdicts, rubric.surprise)
    else:
        matchups = matchups_by(method, n_models, pieces, verdicts)
    if method != "scores":
        matchups = replace(matchups, share=bounded(matchups.share))

    board = _unrated(n_models)
    for number, members in enumerate(groups(matchups.totals(n_models)[1] > 0, shown)):
        own_anchors = {
            place: anchors[model] for place, model in enumerate(members.tolist()) if model in anchors
        }
        fitted = _fit_group(matchups.among(members, n_models), members, method, rubric)
        _enter(board, _describe(*fitted, own_anchors, shown[members]), members, shown[members], number)

    rated = board.group >= 0
    applies = {
        NO_MATCHUP: (shown & ~rated).any(),
        NEVER_MET: (board.group > 0).any(),
        TOO_FEW_PROMPTS: np.isnan(board.elo_low[rated]).any(),
    }
    return replace(
        board, notes=[note for note in applies if applies[note]] + list(dict.fromkeys(board.notes))
    )


def _fit_group(
    matchups: Matchups, members: Ints, method: Method, rubric: RubricSignal | None
) -> tuple[Floats, Floats, Spread]:
    """Elo, Glicko, and the error of the former."""
    size = len(members)
    if method == "scores":
        matchups = _with_a_drawn_prompt(size, matchups)
    plain = plain_fit(size, matchups)
    glicko = glicko_fixed_point(*matchups.totals(size), ELO_PER_LOGIT * plain.strengths)
    if rubric:
        adaptive = adaptive_fit(size, matchups, rubric.level[members])
        return (
            ELO_PER_LOGIT * adaptive.fit.strengths,
            glicko,
            adaptive_spread(adaptive, rubric.without[members]),
        )
    spread = plain_spread(plain)
    return glicko, glicko, replace(spread, prompts=spread.prompts - (method == "scores"))


def _with_a_drawn_prompt(n_models: int, matchups: Matchups) -> Matchups:
    """Add one prompt on which all who met draw. Otherwise a short run of wins would look certain."""
    met = matchups.pooled(n_models)
    ones = np.ones(len(met.first))
    drawn = replace(met, prompt=met.prompt + matchups.prompt.max() + 1, share=ones / 2, weight=ones)
    return Matchups(
        *(np.concatenate([getattr(matchups, c.name), getattr(drawn, c.name)]) for c in fields(met))
    )


def _describe(
    elo: Floats, glicko: Floats, spread: Spread, anchors: Mapping[int, float], shown: Bools
) -> Ratings:
    """One group's ratings, centred on its shown models."""
    critical, covariance = critical_values(spread.prompts), ELO_PER_LOGIT**2 * spread.covariance
    with_mean = covariance[:, shown].mean(axis=1)
    covariance = covariance - with_mean - with_mean[:, None] + with_mean[shown].mean()
    variance = np.diag(covariance)
    centred = around(elo - elo[shown].mean() + 1500, variance, critical)

    gaps = around(
        elo[:, None] - elo,
        variance[:, None] + variance - 2 * covariance,
        np.maximum.outer(critical, critical),
    )
    no_interval = np.where(np.isnan(critical), np.nan, 0)
    ratings = replace(
        _unrated(len(elo)),
        elo=centred.value,
        elo_low=centred.low,
        elo_high=centred.high,
        glicko=glicko - glicko[shown].mean() + 1500,
        rank_low=1 + (gaps.high[:, shown] < 0).sum(axis=1) + no_interval,
        rank_high=shown.sum() - (gaps.low[:, shown] > 0).sum(axis=1) + no_interval,
        prompts=spread.prompts,
        critical=critical,
        covariance=covariance,
        judge_covariance=ELO_PER_LOGIT**2 * spread.judge_covariance,
        dispersion=np.full(len(elo), spread.dispersion),
    )
    if not anchors:
        return ratings
    norm, notes = anchored(elo, covariance, critical, anchors)
    return replace(ratings, norm=norm.value, norm_low=norm.low, norm_high=norm.high, notes=notes)


def _unrated(n_models: int) -> Ratings:
    columns = {column.name: np.full(n_models, np.nan) for column in fields(Ratings) if column.type is Floats}
    columns |= {name: np.full((n_models, n_models), np.nan) for name in _MATRICES}
    return Ratings(**columns, group=np.full(n_models, -1), prompts=np.zeros(n_models, np.int64), notes=[])


def _enter(board: Ratings, group: Ratings, members: Ints, shown: Bools, number: int) -> None:
    rows = members[shown]
    for column in fields(Ratings):
        if column.name in _MATRICES:
            getattr(board, column.name)[np.ix_(rows, rows)] = getattr(group, column.name)[
                np.ix_(shown, shown)
            ]
        elif column.name != "notes":
            getattr(board, column.name)[rows] = getattr(group, column.name)[shown]
    board.group[rows] = number
    board.notes.extend(group.notes)
