"""A first reading of EQ-Bench's files: it finds every fault, and keeps only what identifies each story."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from writebench_dagster.eqbench import elo_file
from writebench_dagster.eqbench.creative_runs import CREATIVE
from writebench_dagster.eqbench.entries import JsonEntry, JsonFile
from writebench_dagster.eqbench.fields import Fields
from writebench_dagster.eqbench.history import OUR_FORMULA, Place, Run
from writebench_dagster.eqbench.longform_runs import LONGFORM
from writebench_dagster.eqbench.runs_file import Json, RunsFormat
from writebench_dagster.readers.prompts import prompts_from_json
from writebench_dagster.records import Prompt
from writebench_dagster.store.imports import text_fingerprint

JUDGE_PROMPT = "judge_prompt_fingerprint"  # a key of our own, in exported entries
FORMATS: dict[str, RunsFormat] = {each.suite: each for each in (CREATIVE, LONGFORM)}


class Sketch(NamedTuple):
    """A story without its text."""

    iteration: int
    prompt_id: str
    prompt: str  # its fingerprint; "" until it is known
    opening: str  # the fingerprint of its first reply


@dataclass
class Outline:
    """A run, or a model's entry in an Elo file."""

    model: str
    run_id: str
    judges: list[str]
    stories: list[Sketch]
    started: str = ""
    best_iteration: int | None = None
    is_finished: bool = True

    @property
    def slots(self) -> dict[tuple[int, str], str]:
        """By iteration and prompt fingerprint: one model has one story in each."""
        return {(story.iteration, story.prompt): story.opening for story in self.stories if story.prompt}

    @property
    def openings(self) -> dict[Place, str]:
        return {(story.iteration, story.prompt_id): story.opening for story in self.stories}


Origin = tuple[JsonFile, str]  # a file and a key in it


@dataclass
class Survey:
    runs: dict[str, dict[Origin, Outline]] = field(default_factory=lambda: defaultdict(dict))  # by suite
    rated: dict[Origin, Outline] = field(default_factory=dict)  # the Elo files' entries
    norms: dict[str, float | None] = field(default_factory=dict)  # their elo_norm, by model
    verdict_judges: Counter[str] = field(default_factory=Counter)  # where comparisons name their judge
    prompts: dict[str, Prompt] = field(default_factory=dict)  # by fingerprint
    modifiers: dict[tuple[str, int], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    given_prompts: list[Prompt] = field(default_factory=list)  # from prompts files
    judge_prompts: dict[Origin, str] = field(default_factory=dict)  # where an export names one
    by_our_formula: set[str] = field(default_factory=set)  # suites whose files are marked so
    known_files: set[JsonFile] = field(default_factory=set)

    @property
    def suites(self) -> list[str]:
        return [suite for suite in FORMATS if self.outlines(suite)]

    def outlines(self, suite: str) -> list[Outline]:
        found = [*self.runs[suite].values(), *(self.rated.values() if suite == CREATIVE.suite else ())]
        return [outline for outline in found if outline.stories]

    def remember(self, prompt: Prompt) -> str:
        self.prompts.setdefault(fingerprint := text_fingerprint(prompt.text), prompt)
        return fingerprint


def survey(files: Iterable[JsonFile], own: RunsFormat | None = None) -> Survey:
    """Outline the files. `own` reads the runs of its kind, in place of the usual format."""
    found = Survey()
    for file in files:
        prompts = {}
        for entry in file.entries():
            if not isinstance(entry.value, dict):
                continue
            if runs_format := format_of(entry, own):
                run = runs_format.read(entry.key, fields_of(file, entry))
                found.runs[runs_format.suite][file, entry.key] = _outline_run(found, run, entry.value)
            elif elo_file.is_elo_entry(entry.value):
                found.rated[file, entry.key] = _outline_rated(found, entry.key, fields_of(file, entry))
            elif "writing_prompt" in entry.value:
                prompts[entry.key] = entry.value
            elif "test_model" not in entry.value:
                continue
            found.known_files.add(file)
            if isinstance(judge_prompt := entry.value.get(JUDGE_PROMPT), str):
                found.judge_prompts[file, entry.key] = judge_prompt
            if entry.value.get(OUR_FORMULA):
                found.by_our_formula.add((runs_format or CREATIVE).suite)
        found.given_prompts += prompts_from_json(prompts, str(file)) if prompts else []
    return found


def format_of(entry: JsonEntry, own: RunsFormat | None = None) -> RunsFormat | None:
    keys = entry.value if isinstance(entry.value, dict) else ()
    return next((each for each in (own, *FORMATS.values()) if each and each.tasks_key in keys), None)


def fields_of(file: JsonFile, entry: JsonEntry) -> Fields:
    return Fields(entry.value, f"{file}: {entry.key[:80]}")


def _outline_run(found: Survey, run: Run, stored: Json) -> Outline:
    sketches = []
    for story in run.stories:
        fingerprint = found.remember(story.prompt)
        found.modifiers[fingerprint, story.iteration][story.modifier or ""] += 1
        sketches.append(
            Sketch(story.iteration, story.prompt.id, fingerprint, text_fingerprint(story.replies[0]))
        )
    judges = list(dict.fromkeys(judge for story in run.stories for judge, _ in story.judgments))
    return Outline(
        run.model,
        run.run_id,
        judges or run.judges,
        sketches,
        run.started,
        None,
        stored.get("status") == "completed",
    )


def _outline_rated(found: Survey, model: str, fields: Fields) -> Outline:
    entry = elo_file.read_entry(fields)
    found.verdict_judges.update(c.judge for c in elo_file.read_comparisons(fields, {}, Counter()) if c.judge)
    norm = fields.values.get("elo_norm")
    found.norms[model] = norm if isinstance(norm, int | float) else None
    fingerprints = {
        id_: found.remember(Prompt(id_, text)) for id_, text in entry.prompts.items() if text.strip()
    }
    sketches = [
        Sketch(i, id_, fingerprints.get(id_, ""), text_fingerprint(text))
        for (i, id_), text in entry.texts.items()
    ]
    return Outline(model, "elo", [entry.judge] if entry.judge else [], sketches, "", entry.best_iteration)
