"""The metrics and weights of a voice folder."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from writebench_dagster.errors import InputError
from writebench_dagster.suites.voice.levels import BANDS, letters
from writebench_dagster.suites.voice.tasks import tidy
from writebench_dagster.suites.voice.typed import VALUES

SLOP, LENGTH, BRIEF, SPOKEN, READING = "Slop", "Length", "Brief", "Spoken flow", "Reading flow"
FORMS = {"prose": READING, "script": SPOKEN}  # with the metric that is for that form alone
# All that judges may be asked. Earlier data has neither BRIEF nor READING.
JUDGED = (
    "Tone and voice",
    "Storytelling",
    "Opening",
    "Clarity",
    "Specificity",
    "Faithfulness",
    BRIEF,
    SPOKEN,
    READING,
    SLOP,
)
WEIGHTED = (*JUDGED, LENGTH)
_BRIEF_SHARE = 0.1  # of the other weights' sum, in a file that is older than that metric

_SECTION = re.compile(r"^#{1,6}[ \t]*[*_]*(level\s+\d+|typed\s+levels)[*_: \t#]*(.*)$", re.I | re.M)
_ITEM = re.compile(r"^[ \t]*(?:\d+[.)]|[-*+])\s+", re.M)
_WEIGHT = re.compile(r"(?:[-*+]\s|\d+[.)]\s)?[|\s*_]*([^|:=\d]+?)[\s*_]*[|:=\t]([^|]*)(?:\|.*)?")


@dataclass(frozen=True)
class Metric:
    name: str  # on the board
    title: str  # as judges are shown it
    question: str
    levels: tuple[str, ...]  # worst first
    typed_levels: tuple[str, ...]

    @property
    def key(self) -> str:
        return self.name.lower().replace(" ", "_")


def metric_named(spelling: str, among: tuple[str, ...]) -> str | None:
    return next((name for name in among if letters(name) == letters(spelling)), None)


def metrics_for(form: str, available: Collection[str]) -> list[str]:
    """Name the metrics that a form is judged on, among those that the suite's data has."""
    flow = FORMS[form] if FORMS[form] in available else SPOKEN
    return [name for name in JUDGED if name in available and (name == flow or name not in FORMS.values())]


def parse_form(text: str, source: str) -> str:
    if (form := letters(text)) not in FORMS:
        raise InputError(
            f"{source} should hold one word: prose if your pieces are read, or script if spoken."
        )
    return form


def parse_metric(name: str, text: str, source: str) -> Metric:
    head, *rest = _SECTION.split(tidy(text))
    title = re.match(r"#+[ \t]*(.+)", head)
    question = head[title.end() if title else 0 :].strip()
    if not question:
        raise InputError(f"{source} does not say what it measures. Put that above `## Level 1`.")
    wanted = [*(f"Level {number}" for number in range(1, len(BANDS) + 1)), "Typed levels"]
    sections: dict[str, str] = {}
    for written, label, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        heading = metric_named(written, tuple(wanted))
        if heading is None or heading in sections:
            raise InputError(f"{source}: `{written}` is one too many. Keep one each of {', '.join(wanted)}.")
        sections[heading] = f"{label}{body}".strip()
    if missing := [heading for heading in wanted if not sections.get(heading)]:
        raise InputError(f"{source} lacks `## {missing[0]}`, or has nothing under it. Describe it there.")
    typed = tuple(" ".join(item.split()) for item in _ITEM.split(sections["Typed levels"])[1:])
    if len(typed) != len(VALUES) or not all(typed):
        raise InputError(f"{source}: `## Typed levels` needs a list of {len(VALUES)} levels, worst first.")
    levels = tuple(sections[heading] for heading in wanted[:-1])
    return Metric(name, title[1].strip() if title else name, question, levels, typed)


def parse_weights(text: str, source: str, wanted: Sequence[str] = WEIGHTED) -> dict[str, float]:
    """From a table's rows or from `Name: number` lines. Other lines are the user's notes."""
    weights: dict[str, float] = {}
    for line in tidy(text).split("\n"):
        if not (row := _WEIGHT.fullmatch(line.strip())):
            continue
        name, value = metric_named(row[1], WEIGHTED), row[2].strip().strip("*_% \u00a0")
        # A comma before three digits could mark thousands or decimals.
        readable = re.fullmatch(r"\d{1,9}(?:\.\d+|,\d{1,2})?|\.\d+", value)
        if name is None and readable and letters(row[1]) != "total":
            raise InputError(f"{source}: {row[1]!r} is not a metric. They are: {', '.join(WEIGHTED)}.")
        if name is None:
            continue
        if name in weights:
            raise InputError(f"{source} gives {name} two weights. Keep one.")
        if not readable:
            raise InputError(f"{source}: {name} weighs {value[:30]!r}. Write a number such as 12.5, or 0.")
        weights[name] = float(value.replace(",", "."))
    if flows := [weights[name] for name in FORMS.values() if name in weights]:
        weights = dict.fromkeys(FORMS.values(), flows[0]) | weights
    weights.setdefault(BRIEF, _BRIEF_SHARE * sum(weights.get(name, 0) for name in wanted))
    if missing := [name for name in wanted if name not in weights]:
        raise InputError(
            f"{source} has no weight for {missing[0]}. Add `| {missing[0]} | 10 |`; 0 is allowed."
        )
    if not any(weights[name] for name in wanted):
        raise InputError(f"{source}: every weight is 0. Raise at least one.")
    return {name: weights[name] for name in wanted}
