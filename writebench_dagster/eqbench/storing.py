"""Turn stories and comparisons into imported records."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from writebench_dagster.eqbench import elo_file
from writebench_dagster.eqbench.entries import JsonFile
from writebench_dagster.eqbench.history import FiledComparison, Story
from writebench_dagster.eqbench.survey import Outline, fields_of
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.imported_pairs import ImportedSide, add_imported_pairs
from writebench_dagster.records import Prompt
from writebench_dagster.store.imports import (
    ImportedDraft,
    ImportedJudgment,
    ImportedVerdict,
    RecordT,
    draft_key,
    judgment_key,
    story_fingerprint,
    text_fingerprint,
    verdict_key,
)
from writebench_dagster.suites.creative import EQBENCH_PAIR_RUBRIC
from writebench_dagster.suites.rubric_suite import PART
from writebench_dagster.workspace.setup import SuiteSetup


class Importer:
    """One import into one suite. Where the files say two things about one story, the first counts."""

    def __init__(self, setup: SuiteSetup) -> None:
        self.setup = setup
        self.held: Counter[str] = Counter()  # stories, judgments and verdicts
        self.new: Counter[str] = Counter()
        self.left_out: Counter[str] = Counter()
        self._seen: set[str] = set()

    def add_stories(self, model: Writer, stories: Iterable[Story], unnamed_judge: str = "") -> None:
        drafts, judgments = {}, {}
        for story in stories:
            prompt = text_fingerprint(story.prompt.text)
            key = draft_key(model.key, prompt, story.iteration)
            drafts[key] = ImportedDraft(list(story.replies), story.modifier)
            fingerprint = story_fingerprint(prompt, map(text_fingerprint, story.replies))
            for (judge, part), judgment in story.judgments.items():
                judgments[judgment_key(judge or unnamed_judge, fingerprint, part)] = judgment
        self._add("stories", drafts)
        self._add("judgments", judgments)

    def add_ladder(
        self,
        file: JsonFile,
        placed: Mapping[str, tuple[Outline, Writer]],
        prompts: Mapping[str, Prompt],
        only_judge: str = "",
    ) -> None:
        """An Elo file's stories, bare scores and comparisons. `only_judge` stands for all their judges."""
        best = {name: outline.best_iteration for name, (outline, _) in placed.items()}
        rubric = self.setup.pairing.rubric if self.setup.pairing else EQBENCH_PAIR_RUBRIC
        sides = {
            (name, iteration, prompt_id): ImportedSide(
                model.key, iteration, story_fingerprint(prompt, [opening])
            )
            for name, (outline, model) in placed.items()
            for iteration, prompt_id, prompt, opening in outline.stories
            if prompt
        }
        for entry in file.entries():
            if entry.key in placed:
                (outline, model), fields = placed[entry.key], fields_of(file, entry)
                judge = only_judge or outline.judges[0]
                self.add_stories(model, _rated(outline, elo_file.read_entry(fields), prompts, judge))
                comparisons = elo_file.read_comparisons(fields, best, self.left_out, rubric)
                self._add_comparisons(
                    [replace(c, judge=only_judge or c.judge or judge) for c in comparisons], sides
                )

    def _add_comparisons(
        self, comparisons: Iterable[FiledComparison], sides: Mapping[tuple[str, int, str], ImportedSide]
    ) -> None:
        verdicts: dict[str, ImportedVerdict] = {}
        pairs = []
        for each in comparisons:
            first, second = (sides.get((*side, each.prompt_id)) for side in each.shown)
            if not (first and second) or first.model_key == second.model_key:
                self.left_out["comparisons of stories that the file does not hold"] += 1
                continue
            pairs.append((first, second))
            record = ImportedVerdict(json.dumps(each.response), dict(each.margins))
            verdicts.setdefault(verdict_key(each.judge, first.story, second.story), record)
        self._add("verdicts", verdicts)
        add_imported_pairs(self.setup.store, pairs)

    def _add(self, kind: str, records: Mapping[str, RecordT]) -> None:
        unseen = {key: record for key, record in records.items() if key not in self._seen}
        self._seen.update(unseen)
        self.held[kind] += len(unseen)
        self.new[kind] += self.setup.store.imports.add(unseen)
        if kind == "stories":  # two runs may hold the same story, one of them unfinished
            self.setup.store.imports.add({key: records[key] for key in records.keys() - unseen.keys()})


def _rated(
    outline: Outline, entry: elo_file.EloEntry, prompts: Mapping[str, Prompt], judge: str
) -> Iterator[Story]:
    for iteration, prompt_id, fingerprint, _ in outline.stories:
        if fingerprint:
            score = entry.scores.get((iteration, prompt_id))
            judgments = {} if score is None else {(judge, PART): ImportedJudgment(overall=score)}
            yield Story(
                prompts[fingerprint], iteration, (entry.texts[iteration, prompt_id],), None, judgments
            )
