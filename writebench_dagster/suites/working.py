"""How a score is made: in words, and step by step for one draft."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from writebench_dagster.judging.formula import Formula
from writebench_dagster.judging.rubric import letters


class WorkedStep(NamedTuple):
    what: str
    value: float | None
    weight: float | None = None  # None for a result, which follows from the steps above it


def formula_rules(formula: Formula, top: float, has_flaws: bool) -> list[str]:
    """Say in sentences how a formula turns marks into a score."""
    rules = []
    if has_flaws:
        cap = ", but never as more than the qualities' mean, so that a dull piece gains nothing by it"
        rules.append(f"A flaw counts as {top:g} less its mark{cap if formula.caps_flaws else ''}.")
    rules.append("The weighted mean of the marks is put on a scale of 0 to 100.")
    return rules + ceiling_rules(formula, top)


def ceiling_rules(formula: Formula, top: float) -> list[str]:
    return [
        f"The mark for {name} sets a ceiling, which rises from {each.least:g} at a mark of 0 to 100 at a mark "
        f"of {each.lifted_at * top / 100:g}. Only {each.kept:.0%} of any excess over it counts."
        for name, each in formula.ceilings.items()
    ]


def formula_steps(
    formula: Formula, upright: Mapping[str, float], top: float, flaws: Collection[str]
) -> list[WorkedStep]:
    """Lay out `formula.score`: the marks as they count, their mean, and any ceiling."""
    weights = {letters(name): weight for name, weight in formula.weights.items()}
    qualities = {name: mark for name, mark in upright.items() if name not in flaws}
    merit = Formula(formula.weights).score(qualities, 100) if formula.caps_flaws else None
    steps = []
    for name, mark in upright.items():
        label = f"Avoids: {name}" if name in flaws else name
        if name in flaws and merit is not None and mark > merit:
            label, mark = f"{label} ({mark:.3g}, held to the qualities' mean)", merit
        steps.append(WorkedStep(label, mark, weights.get(letters(name), 1.0)))
    mean = replace(formula, ceilings={}).score(upright, top, flaws)
    steps.append(WorkedStep(f"Their weighted mean, times {100 / top:g}", mean))
    if formula.ceilings:
        steps.append(WorkedStep("After the ceiling", formula.score(upright, top, flaws)))
    return steps
