"""The whole audit of a panel, as JSON values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from writebench_dagster.audit import habits
from writebench_dagster.audit.correlation import clustered_spearman
from writebench_dagster.audit.favour import FavourFit, fit_favour
from writebench_dagster.audit.findings import findings
from writebench_dagster.audit.grid import Combine, Grid, coded, overall_grid, plain_mean
from writebench_dagster.audit.inputs import AuditInput, DraftFacts
from writebench_dagster.audit.left_out import board_change, panel_scores
from writebench_dagster.audit.pairs import pair_favours, position_bias
from writebench_dagster.stats import Floats, Indices, Interval, Mask, number, wilson

Row = dict[str, Any]

_TABLES = ("judges", "own_lab", "own_lab_pairs", "labs", "agreement", "left_out", "favour")


def audit_judges(given: AuditInput, combine: Combine = plain_mean, left_out: Sequence[Row] = ()) -> Row:
    """`left_out` holds rows for boards that do not come from the scores, such as judged pairs."""
    audit: Row = {"drafts": 0, "models": 0}
    audit |= {name: [] for name in _TABLES}
    if given.scores:
        panel = _Panel(overall_grid(given.scores), given, combine)
        audit = {
            "drafts": len(panel.grid.drafts),
            "models": len(panel.grid.models),
            "judges": [panel.judge_row(judge) for judge in range(len(panel.grid.judges))],
            "own_lab": panel.own_lab_rows(),
            "own_lab_pairs": _pair_favour_rows(given),
            "labs": panel.lab_rows(),
            "agreement": panel.agreement_rows(),
            "left_out": [*left_out, *panel.left_out_rows()],
            "favour": panel.favour_rows(),
        }
    return audit | {"findings": [*given.notes, *findings(audit)]}


def _pair_favour_rows(given: AuditInput) -> list[Row]:
    favours = pair_favours(given.pairs, given.model_labs, given.judge_labs)
    return [
        {"judge": j, "lab": given.judge_labs[j], **favour.fields("bias")} for j, favour in favours.items()
    ]


@dataclass(frozen=True)
class _Panel:
    grid: Grid
    given: AuditInput
    combine: Combine

    @cached_property
    def varied(self) -> list[int]:
        """The judges in the joint fit: one that gives every draft the same score predicts nothing."""
        return [int(judge) for judge in np.flatnonzero(self.grid.spreads)]

    @cached_property
    def labs(self) -> list[str | None]:
        return [self.given.judge_labs.get(judge) for judge in self.grid.judges]

    @cached_property
    def members(self) -> Mapping[str, Mask]:
        labs = [self.given.model_labs.get(model) for model in self.grid.models]
        return {lab: np.array([of == lab for of in labs]) for lab in sorted(set(filter(None, labs)))}

    @cached_property
    def own(self) -> Mask:
        nobody = np.zeros(len(self.grid.models), bool)
        return np.column_stack([self.members.get(lab or "", nobody) for lab in self.labs])

    @cached_property
    def fit(self) -> FavourFit:
        grid, varied = self.grid, self.varied
        return fit_favour(grid.model_means[:, varied], grid.spreads[varied], self.own[:, varied])

    def in_fit(self, judge: int) -> bool:
        return judge in self.varied and len(self.varied) > 1

    @cached_property
    def own_favours(self) -> list[Interval]:
        return [
            self.fit.own_favour(self.varied.index(judge)) if self.in_fit(judge) else Interval()
            for judge in range(len(self.grid.judges))
        ]

    @cached_property
    def corrected(self) -> Floats:
        """The scores with each judge's favour to its own lab taken off."""
        biases = np.array([favour.value or 0.0 for favour in self.own_favours])
        return self.grid.scores - self.own[self.grid.writer] * biases

    @cached_property
    def facts(self) -> list[DraftFacts]:
        return [self.given.facts.get(draft, DraftFacts()) for draft in self.grid.drafts]

    @cached_property
    def prompts(self) -> Indices:
        return coded(facts.prompt or "" for facts in self.facts)[1]

    @cached_property
    def traits(self) -> Floats:
        """Length in doublings, and slop in standard deviations."""
        lengths = np.array([facts.length or None for facts in self.facts], dtype=float)
        slop = np.array([facts.slop for facts in self.facts], dtype=float)
        spread = 0 if np.isnan(slop).all() else np.nanstd(slop)
        return np.column_stack([np.log2(lengths), slop / (spread if spread > 1e-9 else np.nan)])

    def surplus(self, judge: int) -> Floats:
        """For each draft, the judge's points beyond what the other judges predict."""
        if not self.in_fit(judge):
            return np.full(len(self.grid.drafts), np.nan)
        place, spreads = self.varied.index(judge), self.fit.spreads
        # Each witness counts by its loading, so one that hardly tracks the others adds little noise.
        witness = np.delete(self.fit.scales, place).mean()
        standard = self.corrected[:, self.varied] / spreads
        standard[:, place] *= witness / self.fit.scales[place]
        return habits.excess(standard, place) * spreads[place] * self.fit.scales[place] / witness

    def judge_row(self, judge: int) -> Row:
        grid, name = self.grid, self.grid.judges[judge]
        scores = grid.scores[:, judge]
        scale = self.fit.relative_scale(self.varied.index(judge)) if self.in_fit(judge) else Interval()
        length, slop = habits.tastes(self.surplus(judge), self.traits, grid, self.prompts)
        tasks = self.prompts if self.prompts.max() >= 4 else np.arange(len(scores))
        pairs = [pair for pair in self.given.pairs if pair.judge == name]
        calls = self.given.calls.get(name)
        unreadable = wilson(calls.unreadable / max(calls.replies, 1), calls.replies) if calls else Interval()
        return {
            "judge": name,
            "lab": self.labs[judge],
            "own_models": int((self.own[:, judge] & ~np.isnan(grid.model_means[:, judge])).sum()),
            "drafts": int((~np.isnan(scores)).sum()),
            "mean": number(float(np.nanmean(scores))),
            "spread": number(grid.spreads[judge]),
            **habits.mean_excess(habits.excess(self.corrected, judge), grid.units).prefixed("offset"),
            **scale.prefixed("scale"),
            **habits.separation(scores, grid.writer, tasks).prefixed("separation"),
            **length.prefixed("length"),
            **slop.prefixed("slop"),
            "pairs": len(pairs),
            **position_bias(pairs).prefixed("position"),
            "replies": calls and calls.replies,
            **unreadable.prefixed("unreadable"),
            "cost_usd": number(calls.cost_usd) if calls else None,
        }

    def _favour_row(self, judge: int, lab: str, favour: Interval) -> Row:
        models = int((self.members[lab] & ~np.isnan(self.grid.model_means[:, judge])).sum())
        return {"judge": self.grid.judges[judge], "lab": lab, **favour.fields("bias"), "models": models}

    def own_lab_rows(self) -> list[Row]:
        return [
            self._favour_row(judge, lab, favour)
            for judge, (lab, favour) in enumerate(zip(self.labs, self.own_favours, strict=True))
            if lab and favour.value is not None
        ]

    def lab_rows(self) -> list[Row]:
        """Every judge's favour to every lab, its own first."""
        rows = []
        for judge in filter(self.in_fit, self.varied):
            own = self.labs[judge]
            for lab in sorted(self.members, key=lambda lab: lab != own):
                if lab == own:
                    favour = self.own_favours[judge]
                else:
                    favour = self.fit.lab_favour(self.varied.index(judge), self.members[lab])
                if favour.value is not None:
                    rows.append(self._favour_row(judge, lab, favour) | {"own": lab == own})
        return rows

    def agreement_rows(self) -> list[Row]:
        grid, rows = self.grid, []
        for first, second in combinations(range(len(grid.judges)), 2):
            both = ~np.isnan(grid.scores[:, [first, second]]).any(axis=1)
            x, y = grid.scores[both, first], grid.scores[both, second]
            names = {"judge": grid.judges[first], "other": grid.judges[second], "n": int(both.sum())}
            rows.append(names | clustered_spearman(x, y, grid.units[both]).fields("spearman"))
        return rows

    def left_out_rows(self) -> list[Row]:
        grid = self.grid
        if len(grid.judges) < 2 or len(grid.models) < 2:
            return []
        whole = panel_scores(grid, grid.scores, self.combine)
        return [
            {"judge": name, "board": "score"}
            | board_change(whole, panel_scores(grid, np.delete(grid.scores, judge, axis=1), self.combine))
            for judge, name in enumerate(grid.judges)
        ]

    def favour_rows(self) -> list[Row]:
        """The points of each model's panel score that came from favour which is clear of zero."""
        grid = self.grid
        clear = np.array([favour.is_clear for favour in self.own_favours])
        given = panel_scores(grid, grid.scores, self.combine)
        corrected = np.maximum(np.where(clear, self.corrected, grid.scores), min(np.nanmin(grid.scores), 0))
        fair = panel_scores(grid, corrected, self.combine)
        return [
            {"model": model, "points": number(given[model] - fair[model])}
            for model, own in zip(grid.models, self.own, strict=True)
            if (own & clear).any() and model in given and model in fair
        ]
