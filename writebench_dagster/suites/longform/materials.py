"""What writers and judges are told: our files, or those of EQ-Bench's data folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from writebench_dagster.errors import InputError
from writebench_dagster.judging.formula import Formula
from writebench_dagster.judging.rubric import letters
from writebench_dagster.judging.template import fill
from writebench_dagster.readers.files import read_json
from writebench_dagster.suites.longform.formulas import EQBENCH_FORMULA
from writebench_dagster.suites.rubric_files import Criteria, parse_criteria, read_criteria, read_template

PLANNING = ("brainstorm", "plan", "critique", "revise", "profiles")
EQBENCH_PROMPTS = "longform_creative_writing_prompts_minimalist.json"
EQBENCH_FIRST_TURN = "prompt1.txt"
MAX_WEIGHT = 1000


@dataclass(frozen=True)
class Form:
    """One kind of question to a judge."""

    template: str
    criteria: Criteria

    @property
    def text(self) -> str:
        return fill(self.template, self.criteria.fields)


@dataclass(frozen=True)
class Materials:
    turns: tuple[str, ...]  # a template for each planning step and each chapter
    chapter: Form
    final: Form
    formula: Formula


def bundled_materials(files: Mapping[str, str], formula: Formula | None, chapters: int) -> Materials:
    def form(kind: str) -> Form:
        criteria = parse_criteria(files[f"{kind}_rubric.txt"], f"data/longform/{kind}_rubric.txt")
        return Form(files[f"{kind}_template.txt"].strip(), criteria)

    names = (*PLANNING, *_in_turn("first_chapter", "middle_chapter", "last_chapter", chapters))
    turns = tuple(files[f"turns/{name}.txt"].strip() for name in names)
    return Materials(turns, form("chapter"), form("final"), formula or EQBENCH_FORMULA)


def eqbench_materials(folder: Path, chapters: int) -> Materials:
    def form(kind: str, story_field: str) -> Form:
        template = read_template(folder / f"longform_creative_writing_judging_prompt_{kind}.txt", story_field)
        listed = folder / f"longform_creative_writing_criteria_{kind}.txt"
        return Form(template, read_criteria(listed, folder / f"longform_negative_criteria_{kind}.txt"))

    turns = (
        read_template(folder / EQBENCH_FIRST_TURN, "writing_prompt"),
        *(read_template(folder / f"prompt{number}.txt") for number in range(2, len(PLANNING) + 1)),
        *(
            read_template(folder / f"prompt_chapter_{name}.txt")
            for name in _in_turn("first", "intermediate", "last", chapters)
        ),
    )
    chapter, final = form("chapter", "chapter_text"), form("final", "full_story")
    path = folder / "criteria_weights.json"
    formula = Formula(_weights(path, chapter, final)) if path.exists() else EQBENCH_FORMULA
    return Materials(turns, chapter, final, formula)


def _in_turn(first: str, middle: str, last: str, chapters: int) -> list[str]:
    return [first, *[middle] * (chapters - 2), last][:chapters]


def _weights(path: Path, *forms: Form) -> dict[str, float]:
    stored = read_json(path)
    if not isinstance(stored, dict):
        raise InputError(f'{path} is not an object. Write it as {{"forced poetry or metaphor": 5}}.')
    weights: dict[str, float] = {}
    for name, weight in stored.items():
        if not any(form.criteria.rubric.named(name) for form in forms):
            raise InputError(f"{path}: {name!r} is in neither list of criteria. Correct it, or remove it.")
        if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight <= MAX_WEIGHT:
            raise InputError(f"{path}: the weight of {name!r} must be a number from 0 to {MAX_WEIGHT}.")
        if letters(name) in weights:
            raise InputError(f"{path}: {name!r} is weighted twice. Keep one.")
        weights[letters(name)] = float(weight)
    return weights
