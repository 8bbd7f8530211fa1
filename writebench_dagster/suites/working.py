"""How a score is made: in words, and step by step for one draft."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from writebench_dagster.judging.formula import Formula
from writebench_dagster.text.wording import listed


class WorkedStep(NamedTuple):
    what: str
    value: float | None  # None, with no weight, makes a heading
    weight: float | None = None  # None for a result, which follows from the steps above it
    remark: str = ""


def formula_rules(formula: Formula, top: float, criteria: Collection[str], has_flaws: bool) -> list[str]:
    """Say in sentences how a formula turns the marks on these criteria into a score."""
    rules = []
    if has_flaws:
        cap = " It is then held to the mean of the qualities, so that a dull piece gains nothing by it."
        rules.append(f"The mark for a flaw is subtracted from {top:g}.{cap if formula.caps_flaws else ''}")
    uneven = [f"{name} ({weight:g})" for name in criteria if (weight := formula.weight(name)) != 1]
    but = f", except {listed(uneven, len(uneven))}" if uneven else ""
    rules.append(f"The mean of the marks is put on a scale of 0 to 100. Each has a weight of 1{but}.")
    return rules + ceiling_rules(formula, top, criteria)


def ceiling_rules(formula: Formula, top: float, criteria: Collection[str]) -> list[str]:
    return [
        f"A mark under {each.lifted_at * top / 100:g} for {name} puts a ceiling on the score, which falls to "
        f"{each.least:g} at a mark of 0. Only {each.kept:.0%} of any excess over the ceiling counts."
        for name, each in formula.ceilings.items()
        if name in criteria
    ]


def formula_steps(
    formula: Formula, upright: Mapping[str, float], top: float, flaws: Collection[str]
) -> list[WorkedStep]:
    """Lay out `formula.score`: the marks as they count, their mean, and any ceiling."""
    qualities = {name: mark for name, mark in upright.items() if name not in flaws}
    merit = Formula(formula.weights).score(qualities, 100) if formula.caps_flaws else None
    steps = []
    for name, mark in upright.items():
        step = WorkedStep(f"Avoids: {name}" if name in flaws else name, mark, formula.weight(name))
        if name in flaws and merit is not None and mark > merit:
            step = step._replace(value=merit, remark=f"held down from {mark:.3g}")
        steps.append(step)
    mean = replace(formula, ceilings={}).score(upright, top, flaws)
    steps.append(WorkedStep(f"Their weighted mean, times {100 / top:g}", mean))
    if formula.ceilings.keys() & upright.keys():
        steps.append(WorkedStep("After the ceiling", formula.score(upright, top, flaws)))
    return steps
