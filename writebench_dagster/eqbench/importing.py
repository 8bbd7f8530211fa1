"""Bring EQ-Bench's files into a workspace, and onto its board."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from writebench_dagster.config.load import CONFIG_NAME, Settings, load_settings
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.eqbench import attribution, elo_file, misfits, placement, starter
from writebench_dagster.eqbench.creative_runs import CREATIVE
from writebench_dagster.eqbench.entries import json_files
from writebench_dagster.eqbench.offline import settle
from writebench_dagster.eqbench.storing import Importer
from writebench_dagster.eqbench.survey import FORMATS, Origin, Outline, Survey, fields_of, survey
from writebench_dagster.errors import InputError
from writebench_dagster.models.writers import Writer
from writebench_dagster.readers.files import list_files, read_text
from writebench_dagster.records import Prompt
from writebench_dagster.store.board_records import Board
from writebench_dagster.store.files import FolderFiles
from writebench_dagster.suites.registry import chosen_suite, kind_of
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup

Publish = Callable[[OpenWorkspace, SuiteSetup], None]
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
    board: Board | None


def import_files(
    root: Path, paths: Sequence[Path], judge: str | None, publish: Publish, suite: str | None = None
) -> tuple[list[str], list[Imported]]:
    """Import each suite, and return notes and results. Nothing is stored unless every file can be read."""
    config = root / CONFIG_NAME
    settings = load_settings(config) if config.exists() or suite else None
    found = _survey(paths)
    names = _suite_names(settings, found.suites, suite)
    earlier: dict[str, list[Outline]] = {kind: [] for kind in FORMATS}
    if settings:
        with OpenWorkspace(settings) as workspace:
            earlier |= {
                kind: [outline for _, outline in placement.earlier_imports(workspace.store.documents, name)]
                for kind, name in names.items()
            }
            found.prompts = placement.earlier_prompts(workspace.store.documents) | found.prompts
    notes = [
        f"The {kind} runs were left out, since {suite} is of another kind."
        for kind in found.suites
        if kind not in names
    ]
    if CREATIVE.suite in names:
        notes += _find_prompts(root, settings, names[CREATIVE.suite], found, earlier[CREATIVE.suite])
    _find_judges(found, judge)
    prompts = {kind: attribution.prompts_of(found, [*earlier[kind], *found.outlines(kind)]) for kind in names}
    if settings is None:
        notes.append(_start_workspace(root, found, prompts))
    return notes, [
        _import_suite(root, found, name, prompts[kind], judge or "", publish) for kind, name in names.items()
    ]


def files_in(folder: Path) -> list[Path]:
    """List the files in a folder that are named as EQ-Bench's are."""
    return [
        path for path in list_files(folder, (".json", ".zip")) if any(n in path.name for n in _NAME_PARTS)
    ]


def _suite_names(settings: Settings | None, kinds: Sequence[str], suite: str | None) -> dict[str, str]:
    """By kind, the suite that takes those runs: the one named, that of the kind's name, or its only one."""
    if settings is None:
        return {kind: kind for kind in kinds}
    config = settings.config
    if suite:
        if (kind := kind_of(config, chosen_suite(config, suite))) not in kinds:
            raise InputError(f"{suite} is a {kind} suite, and these files hold {' and '.join(kinds)} runs.")
        return {kind: suite}
    names = {}
    for kind in kinds:
        alike = [name for name in config.suites if kind_of(config, name) == kind]
        if kind not in alike and (len(alike) > 1 or (not alike and kind in config.suites)):
            raise InputError(f"No one suite is for {kind} runs. Name one of that kind with --suite.")
        names[kind] = alike[0] if len(alike) == 1 else kind
    return names


def _survey(paths: Sequence[Path]) -> Survey:
    named: list[Path] = []
    for path in dict.fromkeys(paths):
        named += files_in(path) if path.is_dir() else [path]
    files = {path: json_files(path) for path in named}
    found = survey(file for each in files.values() for file in each)
    expected = "creative_bench_runs.json, elo_results.json, longform_bench_runs.json or a zip of one"
    for path, each in files.items():
        if found.known_files.isdisjoint(each):
            raise InputError(
                f"{path} holds none of EQ-Bench's runs, ratings or prompts. Name {expected}, or a file of "
                "generations with a row for each output."
            )
    if not found.suites:
        raise InputError(f"There is no story in {listed(map(str, paths))}. Name {expected}.")
    return found


def _find_prompts(
    root: Path, settings: Settings | None, suite: str, found: Survey, earlier: list[Outline]
) -> list[str]:
    attribution.attribute(found, [*found.runs[CREATIVE.suite].values(), *earlier])
    if not (unplaced := attribution.unplaced(found)):
        return []
    ids = {story.prompt_id for entry in unplaced for story in entry.stories if not story.prompt}
    prompts, where = starter.data_at_hand(root, CREATIVE.suite) or [], f"data/{CREATIVE.prompts_name}"
    options = settings.config.suites.get(suite, {}) if settings else {}
    if settings and (options.get("prompts") or options.get("eqbench_data")):
        with OpenWorkspace(settings.changed(suites={suite: options | {"limit": None}})) as workspace:
            prompts, where = workspace.setup(suite).suite.prompts, f"[suites.{suite}]"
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


def _start_workspace(root: Path, found: Survey, prompts: dict[str, list[Prompt]]) -> str:
    tables = {suite: starter.prepare_suite(root, found, suite, prompts[suite]) for suite in found.suites}
    panels = {suite: starter.panel_of(found.outlines(suite)) for suite in found.suites}
    FolderFiles(root).write(CONFIG_NAME, starter.new_config(root, panels, tables).encode())
    return (
        f"Wrote {CONFIG_NAME} from what the files hold. To add a model, list it there and `writebench run`."
    )


def _import_suite(
    root: Path, found: Survey, suite: str, prompts: list[Prompt], judge: str, publish: Publish
) -> Imported:
    settings, added, notes = load_settings(root / CONFIG_NAME), None, []
    if suite not in settings.config.suites:
        added = starter.prepare_suite(root, found, suite, prompts)
        settings = settings.changed(suites={suite: added})
    with OpenWorkspace(settings) as workspace, workspace.store.lease.lock(suite):
        setup = workspace.setup(suite)
        # A fault in the config stops the import before it stores anything.
        _ = setup.roster.panel, setup.prompts
        placed = _place(setup, found, settings.config.models)
        placement.remember(setup, placed.values(), prompts)
        named = found.judge_prompts
        setup.store.imports.set_judge_prompts({m.key: named[o] for o, (_, m) in placed.items() if o in named})
        store, pairs = _store(setup, found, placed, judge), list(placed.values())
        keys = {model.key for _, model in pairs}
        setup.store.imports.register(placement.registration(m) for _, m in pairs if m.is_imported)
        if added is not None:
            if settings.config.models:  # or the next run would pay for all of them in one more suite
                with OpenWorkspace(settings) as reopened:
                    added["models"] = [w.name for w in reopened.setup(suite).roster.writers if w.key in keys]
            text = (
                f"{read_text(root / CONFIG_NAME).rstrip()}\n\n{starter.section(f'[suites.{suite}]', added)}"
            )
            FolderFiles(root).write(CONFIG_NAME, text.encode())
            notes.append(f"Added [suites.{suite}] to {CONFIG_NAME}.")
    with OpenWorkspace.at(root / CONFIG_NAME) as workspace:
        setup = workspace.setup(suite)
        settle(workspace, setup, [m for m in setup.roster.writers if m.key in keys or m.is_imported])
        if misfits.strays(setup, pairs):
            starter.write_prompts(root / starter.prompts_name(suite, setup.suite.options.prompts), prompts)
        names = {model.key: model.name for model in (*(model for _, model in pairs), *setup.roster.writers)}
        models = list(dict.fromkeys(names[model.key] for _, model in pairs))
        notes += misfits.remarks(setup, found, pairs)
        counts = (store.held, store.new, store.left_out)
        publish(workspace, setup)
        return Imported(
            suite, models, *counts, misfits.misfits(setup, pairs), notes, setup.store.boards.read()
        )


def _place(
    setup: SuiteSetup, found: Survey, entries: Sequence[ModelConfig]
) -> dict[Origin, tuple[Outline, Writer]]:
    """A model's own name goes to its run in the Elo file, or else to its fullest and latest."""
    kind = setup.suite.kind
    runs = {origin: run for origin, run in found.runs[kind].items() if run.stories}
    rated = {o: entry for o, entry in found.rated.items() if entry.stories and kind == CREATIVE.suite}
    behind = {origin: attribution.runs_behind(entry, runs.values()) for origin, entry in rated.items()}
    leading = {id(run) for origin, each in behind.items() for run in each if run.model == origin[1]}
    board = placement.Placement(setup, entries)
    order = sorted(
        runs, key=lambda o: (id(runs[o]) in leading, len(runs[o].stories), runs[o].started), reverse=True
    )
    models = {origin: board.place(runs[origin]) for origin in order}
    models |= {
        origin: board.place(entry, next(iter(behind[origin]), None)) for origin, entry in rated.items()
    }
    return {origin: (outline, models[origin]) for origin, outline in (runs | rated).items()}


def _store(
    setup: SuiteSetup, found: Survey, placed: dict[Origin, tuple[Outline, Writer]], judge: str
) -> Importer:
    store, runs_format = Importer(setup), FORMATS[setup.suite.kind]
    for file in dict.fromkeys(file for file, _ in found.runs[setup.suite.kind]):
        for entry in file.entries():
            if (file, entry.key) in found.runs[setup.suite.kind]:
                run = runs_format.read(entry.key, fields_of(file, entry))
                store.left_out += run.left_out
                if run.stories:
                    store.add_stories(placed[file, entry.key][1], run.stories, judge)
    rated = [origin for origin in placed if origin in found.rated]
    for file in dict.fromkeys(file for file, _ in rated):
        store.add_ladder(file, {key: placed[each, key] for each, key in rated if each == file}, found.prompts)
    return store
