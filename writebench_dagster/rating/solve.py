"""From evidence to ratings, with intervals and rank ranges."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from writebench_dagster.rating.anchors import anchored
from writebench_dagster.rating.bradley_terry import ELO_PER_LOGIT
from writebench_dagster.rating.group_fit import GroupFit, GroupFitter
from writebench_dagster.rating.groups import groups
from writebench_dagster.rating.inputs import Bools, Floats, Ints, Method, Pieces, Verdicts
from writebench_dagster.rating.intervals import MIN_PROMPTS, Gaps, Intervals, around, critical_values
from writebench_dagster.rating.jackknife import Fitted
from writebench_dagster.rating.lopsided import outmatched
from writebench_dagster.rating.score_gaps import score_gaps

TOO_FEW_PROMPTS = (
    "Too few prompts to tell some models apart, or to give their ratings an interval: "
    f"it takes matchups on {MIN_PROMPTS} or more."
)
NEVER_MET = "Some groups of models never met, so Elo and ranks hold only within each group."
NO_MATCHUP = "A model with no matchup has no Elo: it takes another model with drafts of the same prompts."
_GULF = 20  # points of score: far more than a rubric's taste in models explains
_MATRICES = ("covariance", "judge_covariance")


@dataclass(frozen=True)
class Ratings:
    """One entry per model. NaN is unknown."""

    method: Method
    score_gaps: Gaps
    outmatched: Bools  # whether all its opponents were far from it, which leaves its Elo unsure
    elo: Floats
    elo_low: Floats
    elo_high: Floats
    norm: Floats
    norm_low: Floats
    norm_high: Floats
    controlled: Floats  # Elo without the judges' taste in style
    controlled_low: Floats
    controlled_high: Floats
    glicko: Floats
    group: Ints  # 0 is the largest connected group; -1 has no matchup, or is not shown
    prompts: Ints  # how many the interval rests on
    covariance: Floats  # (models, models), of `elo`; NaN between groups
    judge_covariance: Floats  # the part of it that more calls would remove
    dispersion: Floats  # the variance of one matchup in the model's group, relative to a coin's
    notes: list[str] = field(default_factory=list)

    @cached_property
    def elo_gaps(self) -> Gaps:
        own = self.covariance.diagonal()
        variance = own[:, None] + own - 2 * self.covariance
        return Gaps(
            np.where(np.isnan(variance), np.nan, self.elo[:, None] - self.elo),
            np.sqrt(np.maximum(variance, 0)),
            np.minimum.outer(self.prompts, self.prompts),
        )

    @property
    def gaps(self) -> Gaps:
        """The differences that ties and ranks rest on. Wins made from scores would lose the gaps' size."""
        return self.score_gaps if self.method == "scores" else self.elo_gaps

    @cached_property
    def beats(self) -> Bools:
        """(models, models): whether the row is surely above the column, within one group.

        A gulf in scores settles what the matchups leave open: their judge may not have seen the whole draft.
        """
        clear = self.gaps.is_clear
        return self.rivals & (clear | ((self.score_gaps.low > _GULF) & ~clear.T))

    @cached_property
    def rank_low(self) -> Floats:
        """The best rank within its group that the evidence allows."""
        return np.where(self._has_ranks, 1 + self.beats.sum(axis=0), np.nan)

    @cached_property
    def rank_high(self) -> Floats:
        return np.where(self._has_ranks, self.rivals.sum(axis=1) - self.beats.sum(axis=1), np.nan)

    @property
    def rivals(self) -> Bools:
        """(models, models): whether both are rated, in one group."""
        return (self.group[:, None] == self.group) & (self.group >= 0)

    @property
    def _has_ranks(self) -> Bools:
        return np.isfinite(self.gaps.low.diagonal()) & (self.group >= 0)

    def difference(self, a: int, b: int) -> tuple[float, float, float]:
        """a's Elo less b's, with its paired 95% interval."""
        gap = self.elo_gaps.between(a, b)
        return gap.difference, gap.low, gap.high


def rate(
    n_models: int,
    pieces: Pieces,
    verdicts: Verdicts,
    method: Method,
    anchors: Mapping[int, float],
    shown: Bools,
) -> Ratings:
    """Rate each connected group. Models that are not `shown` link the others and get no rating."""
    fitter = GroupFitter(n_models, pieces, verdicts, method)
    won, played = fitter.matchups.totals(n_models)
    board = _unrated(method, score_gaps(n_models, pieces), outmatched(won, played) & shown)
    for number, members in enumerate(groups(played > 0, shown)):
        own_anchors = {
            place: anchors[model] for place, model in enumerate(members.tolist()) if model in anchors
        }
        columns, notes = _describe(fitter.fit(members), own_anchors, shown[members])
        _enter(board, columns, members, shown[members])
        board.group[members[shown[members]]] = number
        board.notes.extend(notes)

    rated = board.group >= 0
    applies = {
        NO_MATCHUP: (shown & ~rated).any(),
        NEVER_MET: (board.group > 0).any(),
        TOO_FEW_PROMPTS: (board.gaps.prompts[board.rivals] < MIN_PROMPTS).any(),
    }
    return replace(
        board,
        outmatched=board.outmatched & np.isfinite(board.elo_low),
        notes=[note for note in applies if applies[note]] + list(dict.fromkeys(board.notes)),
    )


def _describe(
    fit: GroupFit, anchors: Mapping[int, float], shown: Bools
) -> tuple[dict[str, Floats | Ints], list[str]]:
    """Make one group's columns of `Ratings`, centred on its shown models, and its notes."""
    critical = critical_values(fit.prompts)
    elo, covariance = _centred(fit.strengths, critical, shown)
    intervals, notes = {"elo": elo}, list[str]()
    if fit.controlled:
        intervals["controlled"] = _centred(fit.controlled, critical, shown)[0]
    if anchors:
        intervals["norm"], notes = anchored(elo.value, covariance, critical, anchors)
    columns: dict[str, Floats | Ints] = {
        "glicko": fit.glicko - fit.glicko[shown].mean() + 1500,
        "prompts": fit.prompts,
        "covariance": covariance,
        "judge_covariance": ELO_PER_LOGIT**2 * fit.judge_covariance,
        "dispersion": np.full(len(critical), fit.dispersion),
    }
    for name, each in intervals.items():
        columns |= {name: each.value, f"{name}_low": each.low, f"{name}_high": each.high}
    return columns, notes


def _centred(strengths: Fitted, critical: Floats, shown: Bools) -> tuple[Intervals, Floats]:
    """Turn logits into Elo whose mean over the shown models is 1500, and give its covariance."""
    elo, covariance = ELO_PER_LOGIT * strengths.value, ELO_PER_LOGIT**2 * strengths.covariance
    with_mean = covariance[:, shown].mean(axis=1)
    covariance = covariance - with_mean - with_mean[:, None] + with_mean[shown].mean()
    return around(elo - elo[shown].mean() + 1500, covariance.diagonal(), critical), covariance


def _unrated(method: Method, by_score: Gaps, far: Bools) -> Ratings:
    size = len(far)
    columns = {column.name: np.full(size, np.nan) for column in fields(Ratings) if column.type is Floats}
    columns |= {name: np.full((size, size), np.nan) for name in _MATRICES}
    group, prompts = np.full(size, -1), np.zeros(size, np.int64)
    return Ratings(method, by_score, far, **columns, group=group, prompts=prompts, notes=[])


def _enter(board: Ratings, columns: Mapping[str, Floats | Ints], members: Ints, shown: Bools) -> None:
    rows = members[shown]
    for name, values in columns.items():
        if name in _MATRICES:
            getattr(board, name)[np.ix_(rows, rows)] = values[np.ix_(shown, shown)]
        else:
            getattr(board, name)[rows] = values[shown]
