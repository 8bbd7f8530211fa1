"""A user's own rubric and judge templates: weights, placeholders, and pairs on the same criteria."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from writebench_dagster.errors import InputError, Unreadable
from writebench_dagster.judging.pairwise import FIRST, SECOND, PairRubric, WeightedPairRubric
from writebench_dagster.judging.rubric import Rubric, letters
from writebench_dagster.judging.template import fill
from writebench_dagster.readers.files import place_of
from writebench_dagster.records import Answer
from writebench_dagster.suites.placeholders import TemplateError, bind, named_columns
from writebench_dagster.suites.rubric_files import Criteria, read_criteria

_COMMON = ("writing_prompt", "length_asked")
SCORE_FIELDS = (
    *_COMMON,
    *("test_model_response", "words_written"),
    *("creative_writing_criteria", "lower_is_better_criteria", "criteria_guidance"),
)
PAIR_FIELDS = (
    *_COMMON,
    "model_a_analysis",
    "model_b_analysis",
    "words_a",
    "words_b",
    "pair_criteria",
    "verdicts",
)
_KEY = re.compile(r'''"([^"\n{}]{1,100})"\s*:\s*"''')
_NO_CRITERION = re.compile(r"reasoning|thought|analysis|explanation|rationale|justification", re.I)

Columns = Callable[[], Collection[str]]  # asked for only where a text has a placeholder


def read_own_criteria(path: Path, columns: Columns) -> Criteria:
    """Read a rubric with weights, and refuse one on which no judge's reply could be scored."""
    criteria = read_criteria(path, has_weights=True)
    if not any(criteria.weights.values()):
        place = place_of(path, criteria.entries[0].name)
        raise InputError(f"{place}: every weight is 0, so no reply could have a score. Give one a weight.")
    marks = {entry.name: 1 + number % 19 for number, entry in enumerate(criteria.entries)}
    try:
        read = criteria.rubric.read(Answer("\n".join(f"{name}: {mark}" for name, mark in marks.items())))
    except Unreadable:
        read = {}
    for entry in criteria.entries:
        is_misread = read.get(entry.name) != marks[entry.name] if read else not _is_read_alone(entry.name)
        if is_misread or named_columns(entry.name) or letters(entry.name) == "chainofthoughtreasoning":
            raise InputError(
                f"{place_of(path, entry.name)}: a score for {entry.name!r} could not be told from the rest "
                "of a judge's reply. Give the criterion a plainer name."
            )
        bind_in_file(entry.guidance, path, columns)
    return criteria


def bind_in_file(text: str, path: Path, columns: Columns, fields: Collection[str] = ()) -> str:
    """Bind the placeholders of a text that comes from this file."""
    try:
        return bind(text, columns() if set(named_columns(text)) - set(fields) else (), fields)
    except TemplateError as error:
        raise InputError(f"{place_of(path, error.words)} {error}") from None


def with_criteria(template: str, criteria: Criteria, files: Mapping[str, str], columns: Columns) -> str:
    """Write the criteria into a template for scores or for pairs, with their placeholders bound."""
    compared = [entry for entry in criteria.entries if entry.weight]
    flaw = files["pair_flaw.txt"].strip()
    lines = (
        ". ".join(filter(None, [entry.name, flaw if entry.flaw else "", entry.guidance]))
        for entry in compared
    )
    keys = (f'  {json.dumps(entry.name, ensure_ascii=False)}: "verdict"' for entry in compared)
    fields = criteria.fields | {"pair_criteria": "\n".join(lines), "verdicts": ",\n".join(keys)}
    known = columns() if any(named_columns(entry.guidance) for entry in criteria.entries) else ()
    return fill(template, {name: bind(text, known) for name, text in fields.items()})


def verdict_keys(template: str) -> list[str]:
    """List the criteria in a pairwise template's sample of a JSON reply."""
    keys = {letters(key): key for key in _KEY.findall(template) if not _NO_CRITERION.search(key)}
    return [key for spelling, key in keys.items() if spelling]


def pair_rubric(template: str, path: Path | None, criteria: Criteria, like: PairRubric) -> PairRubric:
    """Find the criteria that a template asks about: the rubric's, or else those of its sample reply.

    The rest is as in `like`, whose weights also serve for criteria that the rubric lacks.
    """
    weights = {name: weight for name, weight in criteria.weights.items() if weight}
    if "{pair_criteria}" not in template and "{verdicts}" not in template:
        known = {**like.weights, **weights}
        names = Rubric(tuple(known))
        asked = {key: known.get(names.named(key) or "", 1) for key in verdict_keys(template)}
        weights = asked or {name: w for name, w in weights.items() if name.lower() in template.lower()}
    if not (weights and FIRST in template and SECOND in template):
        raise InputError(
            f"{path}: no reply to this template could be read. It must call the drafts {FIRST} and {SECOND}, "
            f'and show a JSON reply with a line for each criterion, such as "Clarity": "{FIRST}++".'
        )
    return WeightedPairRubric(weights, like.cut_at, like.gap, like.allows_ties)


def _is_read_alone(name: str) -> bool:
    try:
        return Rubric((name,)).read(Answer(f"{name}: 7")) == {name: 7}
    except Unreadable:
        return False
