"""Match one run against the stories in elo_results.json, and rate everyone again."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from writebench_dagster.board.build import build_board
from writebench_dagster.calls.caller import Caller
from writebench_dagster.eqbench import attribution, elo_file, placement
from writebench_dagster.eqbench.drop_in.invocation import Invocation, Listener
from writebench_dagster.eqbench.drop_in.scoring import Scored
from writebench_dagster.eqbench.drop_in.scratch import entry_for, open_scratch, scratch_folder
from writebench_dagster.eqbench.entries import JsonFile
from writebench_dagster.eqbench.history import FiledComparison, Place
from writebench_dagster.eqbench.offline import settle
from writebench_dagster.eqbench.rewriting import encoded, locked, stored_entries, write_entries
from writebench_dagster.eqbench.starter import write_prompts
from writebench_dagster.eqbench.stored import comparisons_of
from writebench_dagster.eqbench.storing import Importer
from writebench_dagster.eqbench.survey import Outline, Survey, fields_of, survey
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.stages import run_stage
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.board_records import BoardRow
from writebench_dagster.store.imports import text_fingerprint
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup

UNFINISHED = "matchups_unfinished"  # our own key in a model's entry


@dataclass(frozen=True)
class Rated:
    row: BoardRow | None  # the model's row of the board, if it has an Elo
    is_complete: bool
    caller: Caller | None


def rate_run(asked: Invocation, scored: Scored, runs: Survey, ledger: Path, listener: Listener) -> Rated:
    """Holds the Elo file's lock throughout, so that a command that overlaps this one meets its model."""
    path = asked.elo_file
    assert path
    waiting = f"Waiting for another command to finish with {path}."
    with locked(path, lambda: listener.inform(waiting)), scratch_folder(ledger) as folder:
        ladder = _Ladder(asked, scored, folder, ledger, listener)
        if not ladder.stories:
            return Rated(None, True, None)
        ladder.draft(path, runs)
        ladder.load(runs)
        return ladder.match(path)


class _Ladder:
    """A copy of the Elo file with the run's stories in it, and the workspace that is built from that copy."""

    def __init__(
        self, asked: Invocation, scored: Scored, folder: Path, ledger: Path, listener: Listener
    ) -> None:
        self.asked, self.scored, self.listener = asked, scored, listener
        self.folder, self.ledger = folder, ledger
        self.stories = [s for s in scored.run.stories if s.replies and s.prompt.id not in scored.unpaired]
        self.copy = JsonFile(folder / elo_file.ELO_FILE)
        self.judge = scored.run.judges[0]
        self.name = asked.model  # of the run's entry
        self.is_matched = False  # whether the file has all of this run's matchups already
        self.options: dict[str, Any] = {}
        self.names: dict[str, str] = {}  # the file's, by model key
        self.compared: set[object] = set()  # the stored comparisons that this model is in
        self.lengths: dict[tuple[str, Place], int] = {}
        self.scores: dict[tuple[str, Place], float] = {}

    def draft(self, path: Path, runs: Survey) -> None:
        """Write the copy. An entry with other stories makes way under another name, comparisons and all."""
        stored = {key: o for (_, key), o in survey([JsonFile(path)] * path.exists()).rated.items()}
        model = self.asked.model
        own = {story.place: text_fingerprint(story.replies[0]) for story in self.stories}
        kin = (key for key in stored if model in (key, key.rpartition("@")[0]))
        self.name = next((key for key in kin if attribution.agrees(own, stored[key].openings)), model)
        moved = None
        if self.name in stored and attribution.clashes(own, stored[self.name].openings):
            behind = attribution.runs_behind(stored[model], runs.runs[self.asked.runs_format.suite].values())
            base = f"{model}@{behind[0].run_id if behind else 'earlier'}"
            moved = next(name for n in count(1) if (name := base if n == 1 else f"{base}-{n}") not in stored)
            self.listener.warn(f"{path} had other stories by {model}. They stay there, as {moved}.")
        is_new = moved is not None or self.name not in stored
        self.is_matched = not is_new and own.keys() <= stored[self.name].openings.keys()

        def entries() -> Iterator[tuple[str, str]]:
            for key, value, text in stored_entries(path):
                if moved and key in stored:
                    yield moved if key == model else key, encoded(elo_file.renamed(value, model, moved))
                elif key == self.name and not is_new:
                    self.is_matched = self.is_matched and not value.get(UNFINISHED)
                    yield key, encoded(elo_file.entry_with(value, self.stories, self.judge))
                elif key != self.name:
                    yield key, text
            if is_new:
                yield self.name, encoded(elo_file.entry_with({}, self.stories, self.judge))

        write_entries(self.copy.path, entries())

    def load(self, runs: Survey) -> None:
        """Put every entry on the scratch board, with its stored scores and verdicts."""
        found = survey([self.copy])
        found.prompts = runs.prompts | found.prompts
        attribution.attribute(found, list(runs.runs[self.asked.runs_format.suite].values()))
        if "prompts" in self.asked.options:  # as the original does; our own prompts only share the ids
            attribution.assume_prompts(found, self.scored.prompts)
        outlines = {key: outline for (_, key), outline in found.rated.items() if outline.stories}
        self._set_aside_strangers(outlines)
        self._warn_of_judges(found)
        write_prompts(
            self.folder / "prompts.json",
            attribution.prompts_of(found, outlines.values(), self.scored.prompts),
        )
        iterations = max(story.iteration for outline in outlines.values() for story in outline.stories)
        anchors = elo_file.anchors_for(found.norms)
        self.options = {
            "prompts": str(self.folder / "prompts.json"),
            "iterations": iterations,
            "anchors": anchors,
        }
        self._note_stories(outlines)
        with self._workspace() as workspace:
            setup = workspace.setup()
            placed = {
                name: (outline, placement.imported_model(setup, name)) for name, outline in outlines.items()
            }
            self.names = {model.key: name for name, (_, model) in placed.items()}
            Importer(setup).add_ladder(self.copy, placed, found.prompts, self.asked.judges[0])
            setup.store.imports.register(placement.registration(model) for _, model in placed.values())
        with self._workspace() as workspace:
            setup = workspace.setup()
            settle(workspace, setup, setup.roster.writers, ("drafts", "judgments"))
            settle(
                workspace,
                setup,
                [m for m in setup.roster.writers if self.is_matched or self.names[m.key] != self.name],
                ("matchups",),
            )

    def match(self, path: Path) -> Rated:
        with self._workspace(entry_for(self.name, "test", frozen=self.is_matched)) as workspace:
            setup = workspace.setup()
            model, caller = setup.roster.writers[-1], Caller(workspace.store, workspace.budget("eqbench"))
            with self.listener.watching(caller):
                job = Job(setup, (model,), setup.iterations)
                coverage = {} if self.is_matched else run_stage(job, "matchups", caller)
            snapshot = Snapshot(setup)
            new = [
                c for c in comparisons_of(snapshot, model, self.names) if _identity(c) not in self.compared
            ]
            rows = self._rows_of_its_group(setup, snapshot)
        is_complete = all(each.is_settled for each in coverage.values())
        if rows or is_complete:
            write_entries(path, self._finished(new, rows, is_complete))
        return Rated(rows.get(self.name), is_complete, caller)

    def _workspace(self, *models: Mapping[str, Any]) -> OpenWorkspace:
        return open_scratch(self.asked, self.folder, self.ledger, self.options, models)

    def _set_aside_strangers(self, outlines: Mapping[str, Outline]) -> None:
        """A comparison has one prompt id for both stories, so one prompt under two ids cannot be paired."""
        ids = {text_fingerprint(prompt.text): prompt.id for prompt in self.scored.prompts}
        for outline in outlines.values():
            outline.stories = [
                s if ids.get(s.prompt, s.prompt_id) == s.prompt_id else s._replace(prompt="")
                for s in outline.stories
            ]
        if strangers := [n for n, o in outlines.items() if not any(s.prompt in ids for s in o.stories)]:
            self.listener.warn(
                f"Not matched against {listed(strangers)}: the stored stories are not known to answer "
                "these prompts. Use the data/ folder or --creative-prompts-file that they were written to."
            )

    def _warn_of_judges(self, found: Survey) -> None:
        stored = {judge for outline in found.rated.values() for judge in outline.judges} | set(
            found.verdict_judges
        )
        if others := sorted(stored - {self.judge, self.asked.judges[0]}):
            self.listener.warn(
                f"Stored results were judged by {listed(others)}, not {self.judge}. As in the original, "
                "the Elo pools them all; `writebench import` keeps judges apart."
            )

    def _note_stories(self, outlines: Mapping[str, Outline]) -> None:
        best = {name: outline.best_iteration for name, outline in outlines.items()}
        for entry in self.copy.entries():
            if entry.key in outlines:
                fields = fields_of(self.copy, entry)
                stored = elo_file.read_entry(fields)
                self.lengths |= {(entry.key, place): len(text) for place, text in stored.texts.items()}
                self.scores |= {(entry.key, place): score for place, score in stored.scores.items()}
                comparisons = elo_file.read_comparisons(fields, best, Counter())
                self.compared |= {
                    _identity(c) for c in comparisons if self.name in (c.test[0], c.neighbour[0])
                }
        self.is_matched = self.is_matched and bool(self.compared)

    def _rows_of_its_group(self, setup: SuiteSetup, snapshot: Snapshot) -> dict[str, BoardRow]:
        """By the file's names. Ratings of models that it is not linked with are on another scale."""
        names = {model.name: self.names[model.key] for model in setup.roster.writers}
        rows = {names[row.model]: row for row in build_board(snapshot).rows}
        group = rows[self.name].group if self.name in rows else None
        return {name: row for name, row in rows.items() if group and row.group == group}

    def _finished(
        self, new: list[FiledComparison], rows: Mapping[str, BoardRow], is_complete: bool
    ) -> Iterator[tuple[str, str]]:
        for key, value, text in self.copy.entries():
            entry = elo_file.with_rating(value, rows[key]) if key in rows else value
            if key == self.name:
                ratings = {name: row.elo for name, row in rows.items()} or {key: entry["elo"]}
                entry = elo_file.with_comparisons(
                    entry, elo_file.comparison_rows(new, self.lengths, self.scores), ratings
                )
                entry = {k: v for k, v in entry.items() if k != UNFINISHED} | (
                    {} if is_complete else {UNFINISHED: True}
                )
            yield key, text if entry is value else encoded(entry)


def _identity(comparison: FiledComparison) -> object:
    return comparison.prompt_id, comparison.shown
