"""Write a workspace's results as EQ-Bench's files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from writebench_dagster.board.build import build_board
from writebench_dagster.eqbench import elo_file, misfits, placement
from writebench_dagster.eqbench.creative_runs import CREATIVE
from writebench_dagster.eqbench.history import OUR_FORMULA, Place, Run
from writebench_dagster.eqbench.rewriting import encoded, locked, stored_entries, write_entries
from writebench_dagster.eqbench.starter import write_prompts
from writebench_dagster.eqbench.stored import comparisons_of, stories_of
from writebench_dagster.eqbench.survey import FORMATS, JUDGE_PROMPT
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import ModelJudge
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.judge_prompts import judge_prompt_of
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.board_records import BoardRow
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup

PROMPTS_FILE = "exported_prompts.json"
_OURS = {"exported_by": "writebench"}
_NEVER_HELD = (
    "EQ-Bench's files have no place for costs, token counts, sampling settings or the requests as sent, "
    "nor for results under earlier prompts and judges. Those stay in the workspace."
)


@dataclass
class Exported:
    files: list[Path] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # stories, judgments and verdicts
    notes: list[str] = field(default_factory=list)


def export_workspace(workspace: OpenWorkspace, out: Path, suite: str | None) -> Exported:
    setups = [workspace.setup(suite)] if suite else workspace.setups()
    others = [setup.name for setup in setups if setup.suite.kind not in FORMATS]
    held = [snapshot for s in setups if s.suite.kind in FORMATS if _writers(snapshot := Snapshot(s))]
    if not held:
        raise InputError(
            f"There is nothing to export: EQ-Bench's files hold drafts of {' and '.join(FORMATS)}, and this "
            "selection has none yet. Run or import one of those suites first."
        )
    for snapshot in held:
        runs_format = FORMATS[snapshot.setup.suite.kind]
        if len(alike := [s.setup.name for s in held if s.setup.suite.kind == runs_format.suite]) > 1:
            raise InputError(
                f"{listed(alike)} would share {runs_format.file_name}. Export each with --suite, to a folder "
                "of its own."
            )
        _check_replaceable(out / runs_format.file_name)
        if runs_format is CREATIVE:
            _check_replaceable(out / elo_file.ELO_FILE)
    done = Exported(notes=[_NEVER_HELD])
    if others:
        done.notes.append(f"Not exported, since EQ-Bench has no such suite: {listed(others)}.")
    for snapshot in held:
        _export_suite(snapshot, out, done)
    return done


def _check_replaceable(path: Path) -> None:
    if not all(isinstance(e.value, dict) and _OURS.items() <= e.value.items() for e in stored_entries(path)):
        raise InputError(f"{path} holds results that are not from an export. Name another folder with --out.")


def _writers(snapshot: Snapshot) -> list[Writer]:
    return [model for model in snapshot.setup.roster.writers if snapshot.drafts(model.key)]


def _judges(setup: SuiteSetup) -> list[ModelJudge]:
    return [judge for judge in setup.roster.panel if isinstance(judge, ModelJudge)]


def _export_suite(snapshot: Snapshot, out: Path, done: Exported) -> None:
    setup, runs_format = snapshot.setup, FORMATS[snapshot.setup.suite.kind]
    rows = {row.model: row for row in build_board(snapshot).rows}
    files = {out / runs_format.file_name: _runs(snapshot, rows, done.counts)}
    if runs_format is CREATIVE:
        files[out / elo_file.ELO_FILE] = _ladder(snapshot, rows, done.counts)
    for path, entries in files.items():
        with locked(path):
            write_entries(path, entries)
        done.files.append(path)
    if runs_format is CREATIVE:
        write_prompts(
            out / PROMPTS_FILE, [replace(p, modifiers=p.modifiers or ("",)) for p in setup.prompts.values()]
        )
        done.files.append(out / PROMPTS_FILE)
    done.notes += [f"{setup.name}: {sentence}" for sentence in _losses(setup)]


def _runs(snapshot: Snapshot, rows: dict[str, BoardRow], counts: Counter[str]) -> Iterator[tuple[str, str]]:
    setup = snapshot.setup
    runs_format = FORMATS[setup.suite.kind].for_suite(setup.suite.options)
    judges, keys = _judges(setup), set()
    for model in _writers(snapshot):
        counts["stories"] += len(snapshot.drafts(model.key))
        for panel in [judges] if runs_format.holds_a_panel or not judges else [[judge] for judge in judges]:
            ids = (f"writebench{n if n > 1 else ''}" for n in count(1))
            run_id = next(each for each in ids if runs_format.key(each, model.name) not in keys)
            keys.add(key := runs_format.key(run_id, model.name))
            stories = stories_of(setup, model, panel)
            labels = [judge.label for judge in panel or setup.roster.panel]
            counts["judgments"] += sum(len(story.judgments) for story in stories)
            is_complete = all(runs_format.is_judged(story, labels) for story in stories)
            entry = runs_format.written(Run(model.name, run_id, labels, stories), is_complete)
            if runs_format is CREATIVE:
                entry["creative_prompts_file"] = PROMPTS_FILE
                entry["results"]["benchmark_results"] |= elo_file.run_figures(rows.get(model.name))
            yield key, encoded(entry | _own_keys(snapshot, model))


def _ladder(snapshot: Snapshot, rows: dict[str, BoardRow], counts: Counter[str]) -> Iterator[tuple[str, str]]:
    setup, writers = snapshot.setup, _writers(snapshot)
    names, first = {model.key: model.name for model in writers}, _judges(setup)[:1]
    skipped = setup.pairing.skipped_prompts if setup.pairing else frozenset()
    lengths: dict[tuple[str, Place], int] = {}
    scores: dict[tuple[str, Place], float] = {}
    for model in writers:  # read twice, so that only one model's texts are in memory
        stories = [story for story in stories_of(setup, model, first) if story.replies]
        lengths |= {(model.name, story.place): len(story.replies[0]) for story in stories}
        scores |= {(model.name, story.place): story.score for story in stories if story.score is not None}
    for model in writers:
        stories = [story for story in stories_of(setup, model, first) if story.replies]
        comparisons = comparisons_of(snapshot, model, names) if setup.pairing else []
        counts["verdicts"] += len(comparisons)
        # A bare score has no other place, even on a prompt that is never paired.
        kept = [
            s for s in stories if s.prompt.id not in skipped or any(j.overall for j in s.judgments.values())
        ]
        entry = elo_file.entry_with({}, kept, (first or setup.roster.panel)[0].label)
        if (row := rows.get(model.name)) and row.elo is not None:
            entry = elo_file.with_rating(entry, row)
        own = elo_file.comparison_rows(comparisons, lengths, scores)
        entry = elo_file.with_comparisons(entry, own, {model.name: entry["elo"]})
        yield model.name, encoded(entry | _own_keys(snapshot, model))


def _own_keys(snapshot: Snapshot, model: Writer) -> dict[str, object]:
    formula = {OUR_FORMULA: True} if snapshot.setup.suite.rules.formula else {}
    return {**_OURS, JUDGE_PROMPT: judge_prompt_of(snapshot, model), **formula}


def _losses(setup: SuiteSetup) -> list[str]:
    judges, said = _judges(setup), []
    if len(judges) > 1 and not FORMATS[setup.suite.kind].holds_a_panel:
        said.append(
            f"a run has one judge, so each model has a run for each of the {len(judges)}. "
            f"{elo_file.ELO_FILE} has the verdicts of all, and the scores of {judges[0].name}."
        )
    if len(judges) < len(setup.roster.panel):
        said.append("the style judge's scores have no criteria, and are left out.")
    if misfits.has_own_rubric(setup):
        said.append(
            "the scores are on your own rubric, and the original inverts only the flaws that it lists."
        )
    if setup.pairing and setup.pairing.protocol.orders == 1:
        said.append(
            "most pairs were judged in one order only. The original drops such pairs when it rates again."
        )
    earlier = placement.earlier_imports(setup.store.documents, setup.name)
    placed = [(outline, placement.imported_model(setup, e.id, e.revision)) for e, outline in earlier]
    if misfits.misfits(setup, placed):
        said.append("some imported results are not on the board, and so not in the files; `import` says why.")
    return said
