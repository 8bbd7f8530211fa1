"""Write a workspace's results as EQ-Bench's files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.board import build_board
from writebench_dagster.engine.board_notes import listed
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.sources import judge_label
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.eqbench import elo_file, misfits, placement
from writebench_dagster.eqbench.creative_runs import CREATIVE
from writebench_dagster.eqbench.history import Place, Run
from writebench_dagster.eqbench.rewriting import encoded, locked, stored_entries, write_entries
from writebench_dagster.eqbench.starter import write_prompts
from writebench_dagster.eqbench.stored import comparisons_of, stories_of
from writebench_dagster.eqbench.survey import FORMATS
from writebench_dagster.errors import InputError
from writebench_dagster.providers.types import Model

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


def export_workspace(workspace: Workspace, out: Path, suite: str | None) -> Exported:
    benches = [workspace.bench(suite)] if suite else workspace.benches()
    others = [bench.name for bench in benches if bench.name not in FORMATS]
    held = [evidence for b in benches if b.name in FORMATS if _writers(evidence := Evidence(b))]
    if not held:
        raise InputError(
            f"There is nothing to export: EQ-Bench's files hold drafts of {' and '.join(FORMATS)}, and this "
            "selection has none yet. Run or import one of those suites first."
        )
    for evidence in held:
        runs_format = FORMATS[evidence.bench.name]
        for name in (runs_format.file_name, *[elo_file.ELO_FILE] * (runs_format is CREATIVE)):
            _check_replaceable(out / name)
    done = Exported(notes=[_NEVER_HELD])
    done.notes += [f"Not exported, since EQ-Bench has no such suite: {listed(others)}."] * bool(others)
    for evidence in held:
        _export_suite(evidence, out, done)
    return done


def _check_replaceable(path: Path) -> None:
    if not all(isinstance(e.value, dict) and _OURS.items() <= e.value.items() for e in stored_entries(path)):
        raise InputError(f"{path} holds results that are not from an export. Name another folder with --out.")


def _writers(evidence: Evidence) -> list[Model]:
    return [model for model in evidence.bench.models if evidence.digests[model.key].pieces]


def _judges(bench: Bench) -> list[Model]:
    return [judge for judge in bench.panel if judge.config.provider != "builtin"]


def _export_suite(evidence: Evidence, out: Path, done: Exported) -> None:
    bench, runs_format = evidence.bench, FORMATS[evidence.bench.name]
    rows = {row["model"]: row for row in build_board(evidence)["rows"]}
    files = {out / runs_format.file_name: _runs(evidence, rows, done.counts)}
    if runs_format is CREATIVE:
        files[out / elo_file.ELO_FILE] = _ladder(evidence, rows, done.counts)
    for path, entries in files.items():
        with locked(path):
            write_entries(path, entries)
        done.files.append(path)
    if runs_format is CREATIVE:
        write_prompts(
            out / PROMPTS_FILE, [replace(p, modifiers=p.modifiers or ("",)) for p in bench.prompts.values()]
        )
        done.files.append(out / PROMPTS_FILE)
    done.notes += [f"{bench.name}: {sentence}" for sentence in _losses(bench)]


def _runs(evidence: Evidence, rows: dict[str, dict], counts: Counter[str]) -> Iterator[tuple[str, str]]:
    bench, runs_format = evidence.bench, FORMATS[evidence.bench.name]
    judges, keys = _judges(bench), set()
    for model in _writers(evidence):
        counts["stories"] += len(evidence.digests[model.key].pieces)
        for panel in [judges] if runs_format.holds_a_panel or not judges else [[judge] for judge in judges]:
            ids = (f"writebench{n if n > 1 else ''}" for n in count(1))
            run_id = next(each for each in ids if runs_format.key(each, model.name) not in keys)
            keys.add(key := runs_format.key(run_id, model.name))
            stories, labels = stories_of(bench, model, panel), list(map(judge_label, panel or bench.panel))
            counts["judgments"] += sum(len(story.judgments) for story in stories)
            is_complete = all(runs_format.is_judged(story, labels) for story in stories)
            entry = runs_format.written(Run(model.name, run_id, labels, stories), is_complete)
            if runs_format is CREATIVE:
                entry["creative_prompts_file"] = PROMPTS_FILE
                entry["results"]["benchmark_results"] |= elo_file.run_figures(rows.get(model.name))
            yield key, encoded(entry | _OURS)


def _ladder(evidence: Evidence, rows: dict[str, dict], counts: Counter[str]) -> Iterator[tuple[str, str]]:
    bench, writers = evidence.bench, _writers(evidence)
    names, first = {model.key: model.name for model in writers}, _judges(bench)[:1]
    skipped = bench.pairing.skipped_prompts if bench.pairing else frozenset()
    lengths: dict[tuple[str, Place], int] = {}
    scores: dict[tuple[str, Place], float] = {}
    for model in writers:  # read twice, so that only one model's texts are in memory
        stories = [story for story in stories_of(bench, model, first) if story.replies]
        lengths |= {(model.name, story.place): len(story.replies[0]) for story in stories}
        scores |= {(model.name, story.place): story.score for story in stories if story.score is not None}
    for model in writers:
        stories = [story for story in stories_of(bench, model, first) if story.replies]
        comparisons = comparisons_of(evidence, model, names) if bench.pairing else []
        counts["verdicts"] += len(comparisons)
        # A bare score has no other place, even on a prompt that is never paired.
        kept = [
            s for s in stories if s.prompt.id not in skipped or any(j.overall for j in s.judgments.values())
        ]
        entry = elo_file.entry_with({}, kept, judge_label((first or bench.panel)[0]))
        if (row := rows.get(model.name)) and row["elo"] is not None:
            entry = elo_file.with_rating(entry, row)
        own = elo_file.comparison_rows(comparisons, lengths, scores)
        yield model.name, encoded(elo_file.with_comparisons(entry, own, {model.name: entry["elo"]}) | _OURS)


def _losses(bench: Bench) -> list[str]:
    judges, said = _judges(bench), []
    if len(judges) > 1 and not FORMATS[bench.name].holds_a_panel:
        said.append(
            f"a run has one judge, so each model has a run for each of the {len(judges)}. "
            f"{elo_file.ELO_FILE} has the verdicts of all, and the scores of {judges[0].name}."
        )
    if len(judges) < len(bench.panel):
        said.append("the style judge's scores have no criteria, and are left out.")
    if not bench.suite.takes_imports:
        said.append(
            "the scores are on your own rubric, and the original inverts only the flaws that it lists."
        )
    if bench.pairing and bench.pairing.protocol != "eqbench":
        said.append(
            "most pairs were judged in one order only. The original drops such pairs when it rates again."
        )
    earlier = placement.earlier_imports(bench.workspace, bench.name)
    placed = [
        (outline, placement.imported_model(bench, e["id"] or "", e["revision"])) for e, outline in earlier
    ]
    if misfits.misfits(bench, placed):
        said.append("some imported results are not on the board, and so not in the files; `import` says why.")
    return said
