"""Judges set against people, as JSON values."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from writebench_dagster.audit.calibration_findings import calibration_findings
from writebench_dagster.audit.calibration_pairs import choosers, pairwise, pairwise_change
from writebench_dagster.audit.correlation import levels, midranks, ordinal_alpha, spearman, spearman_change
from writebench_dagster.audit.grid import filled, overall_grid
from writebench_dagster.audit.inputs import (
    OVERALL,
    PANEL,
    HumanRatings,
    HumanScore,
    Scale,
    Score,
)
from writebench_dagster.errors import InputError
from writebench_dagster.stats import Floats, Interval, number, t_interval
from writebench_dagster.text.wording import listed

Row = dict[str, Any]
Opinions = dict[str, dict[str, float]]  # by judge, then by draft

_LARGEST_DIFFERENCES = 10


def metric_key(metric: str) -> str:
    return "".join(filter(str.isalnum, metric.casefold())) or metric


def calibrate(
    scores: Sequence[Score],
    people: HumanRatings,
    judge_scales: Mapping[str, Scale] | None = None,
    earlier: Sequence[Score] = (),
) -> Row:
    """`judge_scales` is by metric; `earlier` holds the scores from before a change to the rubric or panel."""
    if not people.scores and not people.choices:
        raise InputError("There are no human ratings yet. Collect some with `writebench rate`.")
    writers = _writers(scores)
    rated = people.drafts
    if not rated & writers.keys():
        example = f", such as {min(writers)!r}" if writers else ""
        raise InputError(
            f"The ratings and the judges' scores have no drafts in common. People rated ids such as "
            f"{min(rated)!r}; the judges scored {len(writers):,} drafts{example}. Use the same ids in both."
        )
    judges, before = _opinions(scores), _opinions(earlier)
    scales = {metric_key(metric): scale for metric, scale in (judge_scales or {}).items()}
    by_metric: dict[str, list[HumanScore]] = defaultdict(list)
    for rating in people.scores:
        by_metric[metric_key(rating.metric)].append(rating)
    metrics = [
        _Metric.of(ratings, judges.get(key, {}), scales.get(key))
        for key, ratings in sorted(by_metric.items())
    ]
    if not people.choices and not any(metric.judges for metric in metrics):
        raise InputError(
            f"The ratings and the judges' scores have no metric in common. People rated "
            f"{listed(metric.name for metric in metrics)}; the judges scored "
            f"{listed(sorted({score.metric for score in scores}))}. Use the same names in both."
        )
    differences: list[Row] = [
        row | {"model": writers[row["draft"]]} for m in metrics for row in m.differences()
    ]
    change = [row for m in metrics for row in m.change(before.get(metric_key(m.name), {}))]
    if before:
        change += pairwise_change(
            people.choices, *([*each[OVERALL].values()][-1] for each in (before, judges))
        )
    result = {
        "drafts": len(rated & writers.keys()),
        "unjudged_drafts": len(rated - writers.keys()),
        "agreement": [row for metric in metrics for row in metric.agreement()],
        "raters": [metric.raters() for metric in metrics] + choosers(people.choices),
        "pairwise": pairwise(people.choices, judges[OVERALL]),
        "differences": sorted(differences, key=lambda row: -abs(row["gap"]))[:_LARGEST_DIFFERENCES],
        "change": change,
    }
    cautions = [caution for metric in metrics for caution in metric.cautions()]
    return result | {"findings": [*people.notes, *calibration_findings(result, cautions)]}


def _writers(scores: Sequence[Score]) -> dict[str, str]:
    writers: dict[str, str] = {}
    for score in scores:
        if (first := writers.setdefault(score.draft, score.model)) != score.model:
            raise InputError(
                f"The scores have a draft {score.draft!r} by {first} and another by {score.model}, "
                "so a rating of it could mean either. Give each draft its own id."
            )
    return writers


def _opinions(scores: Sequence[Score]) -> dict[str, Opinions]:
    """By metric. With several judges, the panel comes last."""
    if not scores:
        return {}
    opinions: dict[str, Opinions] = defaultdict(lambda: defaultdict(dict))
    keys = {metric: metric_key(metric) for metric in {score.metric for score in scores}}
    for score in scores:
        opinions[keys[score.metric]][score.judge][score.draft] = score.score
    grid = overall_grid(scores)
    opinions[OVERALL] = {
        judge: {draft: v for (_, draft), v in zip(grid.drafts, column, strict=True) if not np.isnan(v)}
        for judge, column in zip(grid.judges, grid.scores.T, strict=True)
    }
    panel = PANEL if PANEL not in grid.judges else "all judges"
    return {metric: _with_panel(judges, panel) for metric, judges in opinions.items()}


def _with_panel(judges: Opinions, panel: str) -> Opinions:
    judges = dict(sorted(judges.items()))
    if len(judges) < 2:
        return judges
    drafts = sorted({draft for scores in judges.values() for draft in scores})
    matrix = np.array([[scores.get(draft, np.nan) for scores in judges.values()] for draft in drafts])
    return judges | {panel: dict(zip(drafts, filled(matrix).mean(axis=1), strict=True))}


def rescaled(value: float, source: Scale, target: Scale) -> float:
    return target[0] + (value - source[0]) / (source[1] - source[0]) * (target[1] - target[0])


@dataclass(frozen=True)
class _Metric:
    name: str
    ratings: Sequence[HumanScore]
    people: Mapping[str, float]  # each draft's mean rating
    judges: Opinions  # on the people's scale, where both scales are known
    rescaled: bool

    @classmethod
    def of(cls, ratings: Sequence[HumanScore], judges: Opinions, judge_scale: Scale | None) -> "_Metric":
        scale = min((rating.scale for rating in ratings if rating.scale), default=None)
        by_draft: dict[str, list[float]] = defaultdict(list)
        if scale:
            ratings = [replace(r, score=rescaled(r.score, r.scale or scale, scale)) for r in ratings]
        for rating in ratings:
            by_draft[rating.draft].append(rating.score)
        if scale and judge_scale:
            judges = {
                judge: {draft: rescaled(value, judge_scale, scale) for draft, value in scores.items()}
                for judge, scores in judges.items()
            }
        people = {draft: float(np.mean(values)) for draft, values in sorted(by_draft.items())}
        return cls(ratings[0].metric, ratings, people, judges, bool(scale and judge_scale))

    def _paired(self, *others: Mapping[str, float]) -> tuple[list[str], list[Floats]]:
        drafts = [draft for draft in self.people if all(draft in scores for scores in others)]
        return drafts, [np.array([scores[draft] for draft in drafts]) for scores in (self.people, *others)]

    def _scales_differ(self, scores: Mapping[str, float]) -> bool:
        """Out of 100 against out of 5: an offset would only measure the scales."""
        tops = max(rating.score for rating in self.ratings), max(scores.values())
        stated = max((rating.scale[1] for rating in self.ratings if rating.scale), default=np.inf)
        return not self.rescaled and (tops[1] > stated or max(tops) > 2.6 * min(tops) > 0)

    def agreement(self) -> Iterator[Row]:
        for judge, scores in self.judges.items():
            drafts, (human, given) = self._paired(scores)
            offset, count = Interval(), len(drafts)
            if count and not self._scales_differ(scores):
                variance = (given - human).var(ddof=1) / count if count > 1 else np.nan
                offset = t_interval(float((given - human).mean()), float(variance), count - 1)
            figures = spearman(given, human).fields("spearman") | offset.prefixed("offset")
            yield {"judge": judge, "metric": self.name, "n": count} | figures

    def raters(self) -> Row:
        units: dict[str, list[float]] = defaultdict(list)
        for rating in self.ratings:
            units[rating.draft].append(rating.score)
        return {
            "metric": self.name,
            "alpha": number(ordinal_alpha(units.values())),
            "raters": len({rating.rater for rating in self.ratings}),
            "shared": sum(len(unit) > 1 for unit in units.values()),
        }

    def differences(self) -> Iterator[Row]:
        """Gaps are in percentiles, so that harshness and scale do not count."""
        if not self.judges:
            return
        drafts, (human, given) = self._paired([*self.judges.values()][-1])
        if spearman(human, given).value is None:
            return
        gaps = 100 * (midranks(levels(given)) - midranks(levels(human))) / (len(drafts) - 1)
        for draft, person, judge, gap in zip(drafts, human, given, gaps, strict=True):
            if gap:
                figures = {"people": number(person), "judges": number(judge), "gap": number(gap)}
                yield {"draft": draft, "metric": self.name} | figures

    def change(self, earlier: Opinions) -> Iterator[Row]:
        """The whole panel now against the whole panel before, on the same drafts and ratings."""
        if not earlier or not self.judges:
            return
        drafts, (human, old, new) = self._paired([*earlier.values()][-1], [*self.judges.values()][-1])
        if (change := spearman_change(human, old, new)).value is not None:
            before, after = (number(spearman(human, side).value) for side in (old, new))
            row = {"metric": self.name, "n": len(drafts), "before": before, "after": after}
            yield row | change.fields("change")

    def cautions(self) -> Iterator[tuple[str, str]]:
        """Why a figure is missing: a sentence with `{}` for the metrics, and this metric."""
        if not self.judges:
            yield "No judge scored {}.", self.name
        for judge, scores in self.judges.items():
            drafts, (human, given) = self._paired(scores)
            if len(drafts) < 3:
                yield "A correlation takes three drafts in common, and {} had fewer.", self.name
            elif not levels(human).any():
                yield (
                    "People gave every draft the same score for {}, so there is no order to match.",
                    self.name,
                )
            elif not levels(given).any():
                yield f"{judge} gave every rated draft the same score for {{}}: no correlation.", self.name
            if self._scales_differ(scores):
                sentence = "People and judges seem to use different scales for {}, so no offset is given."
                yield f"{sentence} State them with --human-scale and --judge-scale.", self.name
