"""Bring EQ-Bench's files into a workspace, and onto its board."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from writebench_dagster.config.load import CONFIG_NAME, Settings, load_settings
from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.board_notes import listed
from writebench_dagster.engine.publish import publish
from writebench_dagster.engine.sources import register_import
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.eqbench import attribution, elo_file, misfits, placement, starter
from writebench_dagster.eqbench.creative_runs import CREATIVE
from writebench_dagster.eqbench.entries import json_files
from writebench_dagster.eqbench.offline import settle
from writebench_dagster.eqbench.storing import Importer
from writebench_dagster.eqbench.survey import FORMATS, Origin, Outline, Survey, fields_of, survey
from writebench_dagster.errors import InputError
from writebench_dagster.providers.types import Model
from writebench_dagster.readers.files import list_files, read_text
from writebench_dagster.records import Prompt
from writebench_dagster.store.boards import Board
from writebench_dagster.store.files import FolderFiles

_NAME_PARTS = ("runs", "elo_results", "prompts")  # of the files that are taken from a folder


@dataclass(frozen=True)
class Imported:
    suite: str
    models: list[str]
    held: Counter[str]  # the files' stories, judgments and verdicts
    new: Counter[str]
    left_out: Counter[str]
    misfits: list[str]
    remarks: list[str]
    board: Board


def import_files(root: Path, paths: Sequence[Path], judge: str | None) -> tuple[list[str], list[Imported]]:
    """Notes on the whole, and each suite's result. Nothing is stored unless every file can be read."""
    config = root / CONFIG_NAME
    settings = load_settings(config) if config.exists() else None
    found = _survey(paths)
    earlier: dict[str, list[Outline]] = {suite: [] for suite in FORMATS}
    if settings:
        with Workspace(settings) as workspace:
            earlier = {
                s: [outline for _, outline in placement.earlier_imports(workspace, s)] for s in FORMATS
            }
            found.prompts = placement.earlier_prompts(workspace) | found.prompts
    notes = _find_prompts(root, settings, found, earlier[CREATIVE.suite])
    _find_judges(found, judge)
    prompts = {s: attribution.prompts_of(found, [*earlier[s], *found.outlines(s)]) for s in found.suites}
    if settings is None:
        notes.append(_start_workspace(root, found, prompts))
    return notes, [_import_suite(root, found, suite, prompts[suite], judge or "") for suite in found.suites]


def _survey(paths: Sequence[Path]) -> Survey:
    named: list[Path] = []
    for path in dict.fromkeys(paths):
        inside = list_files(path, (".json", ".zip")) if path.is_dir() else None
        named += [path] if inside is None else [p for p in inside if any(n in p.name for n in _NAME_PARTS)]
    files = {path: json_files(path) for path in named}
    found = survey(file for each in files.values() for file in each)
    expected = "creative_bench_runs.json, elo_results.json, longform_bench_runs.json or a zip of one"
    for path, each in files.items():
        if found.known_files.isdisjoint(each):
            raise InputError(f"{path} holds none of EQ-Bench's runs, ratings or prompts. Name {expected}.")
    if not found.suites:
        raise InputError(f"There is no story in {listed(map(str, paths))}. Name {expected}.")
    return found


def _find_prompts(root: Path, settings: Settings | None, found: Survey, earlier: list[Outline]) -> list[str]:
    attribution.attribute(found, [*found.runs[CREATIVE.suite].values(), *earlier])
    if not (unplaced := attribution.unplaced(found)):
        return []
    ids = {story.prompt_id for entry in unplaced for story in entry.stories if not story.prompt}
    prompts, where = starter.data_at_hand(root, CREATIVE.suite) or [], f"data/{CREATIVE.prompts_name}"
    options = settings.config.suites.get(CREATIVE.suite, {}) if settings else {}
    if settings and (options.get("prompts") or options.get("eqbench_data")):
        with Workspace(_with_suite(settings, CREATIVE.suite, options | {"limit": None})) as workspace:
            prompts, where = workspace.bench(CREATIVE.suite).suite.prompts, f"[suites.{CREATIVE.suite}]"
    # The original cannot run on a prompt without modifiers, so those are some other set with the same ids.
    if not ids <= {prompt.id for prompt in prompts if prompt.modifiers}:
        raise InputError(
            f"The Elo file does not say which prompts the stories of {listed(e.model for e in unplaced)} "
            f"answer, and an id could be any prompt's. Import it with its {CREATIVE.file_name}, or with the "
            f"prompts that it was made from: writebench import {elo_file.ELO_FILE} {CREATIVE.prompts_name}"
        )
    attribution.assume_prompts(found, prompts)
    return [f"The Elo file has prompt ids and no prompt texts, so they were taken to be those of {where}."]


def _find_judges(found: Survey, judge: str | None) -> None:
    runs = [outline for each in found.runs.values() for outline in each.values() if outline.stories]
    rated = [outline for outline in found.rated.values() if outline.stories]
    unknown = [o for o in runs if "" in o.judges or not o.judges] + [o for o in rated if len(o.judges) != 1]
    if unknown and not judge:
        raise InputError(
            f"The files name no one judge for {listed(dict.fromkeys(outline.model for outline in unknown))}. "
            "Say which it was with --judge ID, or import the runs file that holds the same stories too."
        )
    for outline in runs:
        outline.judges = list(dict.fromkeys(each or judge or "" for each in outline.judges or [""]))
    for outline in rated:
        outline.judges = outline.judges if len(outline.judges) == 1 else [judge or ""]


def _with_suite(settings: Settings, suite: str, table: dict[str, object]) -> Settings:
    return replace(settings, config=settings.config.model_copy(update={"suites": {suite: table}}))


def _start_workspace(root: Path, found: Survey, prompts: dict[str, list[Prompt]]) -> str:
    tables = {suite: starter.prepare_suite(root, found, suite, prompts[suite]) for suite in found.suites}
    panels = {suite: starter.panel_of(found.outlines(suite)) for suite in found.suites}
    FolderFiles(root).write(CONFIG_NAME, starter.new_config(root, panels, tables).encode())
    return (
        f"Wrote {CONFIG_NAME} from what the files hold. To add a model, list it there and `writebench run`."
    )


def _import_suite(root: Path, found: Survey, suite: str, prompts: list[Prompt], judge: str) -> Imported:
    settings, added, notes = load_settings(root / CONFIG_NAME), None, []
    if suite not in settings.config.suites:
        added = starter.prepare_suite(root, found, suite, prompts)
        settings = _with_suite(settings, suite, added)
    with Workspace(settings) as workspace, workspace.lease.lock(suite):
        bench = workspace.bench(suite)
        _ = bench.panel, bench.prompts  # a fault in the config stops the import before it stores anything
        placed = _place(bench, found)
        placement.remember(bench, placed.values(), prompts)
        store, pairs = _store(bench, found, placed, judge), list(placed.values())
        keys = {model.key for _, model in pairs}
        register_import(bench, (placement.registration(m) for _, m in pairs if m.config.provider == "import"))
        if added is not None:
            if settings.config.models:  # or the next run would pay for all of them in one more suite
                added["models"] = [
                    model.name for model in Bench(workspace, suite).models if model.key in keys
                ]
            text = (
                f"{read_text(root / CONFIG_NAME).rstrip()}\n\n{starter.section(f'[suites.{suite}]', added)}"
            )
            FolderFiles(root).write(CONFIG_NAME, text.encode())
            notes.append(f"Added [suites.{suite}] to {CONFIG_NAME}.")
    with Workspace.at(root / CONFIG_NAME) as workspace:
        bench = workspace.bench(suite)
        settle(bench, [m for m in bench.models if m.key in keys or m.config.provider == "import"])
        if misfits.strays(bench, pairs):
            starter.write_prompts(root / starter.prompts_name(suite, bench.options.prompts), prompts)
        names = {model.key: model.name for model in (*(model for _, model in pairs), *bench.models)}
        models = list(dict.fromkeys(names[model.key] for _, model in pairs))
        notes += misfits.remarks(bench, found, pairs)
        counts = (store.held, store.new, store.left_out)
        return Imported(suite, models, *counts, misfits.misfits(bench, pairs), notes, publish(bench))


def _place(bench: Bench, found: Survey) -> dict[Origin, tuple[Outline, Model]]:
    """A model's own name goes to its run in the Elo file, or else to its fullest and latest."""
    runs = {origin: run for origin, run in found.runs[bench.name].items() if run.stories}
    rated = {o: entry for o, entry in found.rated.items() if entry.stories and bench.name == CREATIVE.suite}
    behind = {origin: attribution.runs_behind(entry, runs.values()) for origin, entry in rated.items()}
    leading = {id(run) for origin, each in behind.items() for run in each if run.model == origin[1]}
    board = placement.Placement(bench)
    order = sorted(
        runs, key=lambda o: (id(runs[o]) in leading, len(runs[o].stories), runs[o].started), reverse=True
    )
    models = {origin: board.place(runs[origin]) for origin in order}
    models |= {
        origin: board.place(entry, next(iter(behind[origin]), None)) for origin, entry in rated.items()
    }
    return {origin: (outline, models[origin]) for origin, outline in (runs | rated).items()}


def _store(bench: Bench, found: Survey, placed: dict[Origin, tuple[Outline, Model]], judge: str) -> Importer:
    store, runs_format = Importer(bench), FORMATS[bench.name]
    for file in dict.fromkeys(file for file, _ in found.runs[bench.name]):
        for entry in file.entries():
            if (file, entry.key) in found.runs[bench.name]:
                run = runs_format.read(entry.key, fields_of(file, entry))
                store.left_out += run.left_out
                if run.stories:
                    store.add_stories(placed[file, entry.key][1], run.stories, judge)
    rated = [origin for origin in placed if origin in found.rated]
    for file in dict.fromkeys(file for file, _ in rated):
        store.add_ladder(file, {key: placed[each, key] for each, key in rated if each == file}, found.prompts)
    return store
