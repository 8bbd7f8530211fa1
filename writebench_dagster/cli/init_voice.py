"""writebench init --voice"""

import tomllib
from pathlib import Path

import typer

from writebench_dagster.cli import spending
from writebench_dagster.cli.output import INCOMPLETE, note, say
from writebench_dagster.config.load import CONFIG_NAME, settings_from
from writebench_dagster.engine.estimate import check_callable
from writebench_dagster.engine.outcomes import Purpose
from writebench_dagster.engine.recipe_crew import editor_for
from writebench_dagster.engine.starter import Starter
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.errors import InputError
from writebench_dagster.suites.voice import setup
from writebench_dagster.suites.voice.folder import read_documents
from writebench_dagster.suites.voice.starter import split_pieces

CONFIG = Path(CONFIG_NAME)


def start_voice(example: bool) -> None:
    folder, text = Path(setup.voice_folder_name(CONFIG)), setup.config_with_voice(CONFIG)
    setup.check_unstarted(folder, {})
    setup.add_files(folder, setup.starting_files(example))
    setup.save_config(CONFIG, text)
    what = (
        "It holds the example voice, which a model wrote"
        if example
        else f"Fill it in as {folder}/README.md says"
    )
    say(f"Made {folder}/ and switched it on in {CONFIG_NAME}. {what}. Then: writebench run --dry-run")


def start_voice_from(
    source: Path,
    model: str | None,
    tasks: int | None,
    dry_run: bool,
    budget: float | None,
    retry_failed: bool,
    yes: bool,
) -> None:
    if not source.is_dir():
        raise InputError(f"--from {source} is not a folder. Name the folder that holds your past pieces.")
    folder, config = Path(setup.voice_folder_name(CONFIG)), setup.config_with_voice(CONFIG)
    setup.config_with_voice(CONFIG, with_author=True)  # raises now, and not after the calls are paid for
    split = split_pieces(read_documents(source), tasks, str(source))
    incoming = {f"examples/{name}.md": text for name, text in split.examples.items()}
    setup.check_unstarted(
        folder, incoming | {f"references/{n}.md": text for n, text in split.held_out.items()}
    )
    settings = settings_from(tomllib.loads(config), Path.cwd())
    if not (dry_run or CONFIG.exists()):
        setup.save_config(CONFIG, config)
        note(f"Wrote {CONFIG_NAME}, which names the models and the key that they need.")

    def prepare(workspace: Workspace) -> Starter:
        bench, caller = workspace.bench(setup.SUITE), spending.command_caller(workspace, budget, retry_failed)
        return Starter(
            caller, editor_for(bench, model), bench.suite.files, split, Purpose(bench.name, "init")
        )

    with Workspace(settings, rehearsal=True) as workspace:
        rehearsal = prepare(workspace)
        rehearsal.caller.run(rehearsal.draft())
    for sentence in split.skipped:
        note(sentence)
    say(
        f"{rehearsal.model.name} will draft two guides from {len(split.examples)} of your pieces, and a task "
        f"from each of {len(split.held_out)} others. {spending.describe_estimate(rehearsal.caller)}"
    )
    check_callable(rehearsal.caller, rehearsal.caller.called.values(), needs_keys=not dry_run)
    if dry_run:
        return
    if spending.would_ask(yes):
        spending.confirm(rehearsal.caller)

    with Workspace(settings) as workspace:
        starter = prepare(workspace)
        workspace.keep_suite_data(setup.SUITE)
        with spending.progress(starter.caller):
            files = starter.caller.run(starter.draft())
    for sentence in sorted(starter.remarks):
        note(sentence)
    say(spending.describe_totals(starter.caller.total))
    has_problems = spending.report_problems(starter.caller, command="init --voice --from FOLDER")
    if files is None:
        note(f"{folder}/ was not made. Run the same command to go on, or name another model with --model.")
        raise typer.Exit(INCOMPLETE)
    setup.add_files(folder, setup.starting_files() | files)
    setup.save_config(CONFIG, setup.config_with_voice(CONFIG, with_author=True))
    say(
        f"Made {folder}/, and added your held-out pieces to {CONFIG_NAME} as a row of the board. "
        f"Read and edit {folder}/voice.md, storytelling.md and tasks/. Then: writebench run"
    )
    if has_problems:
        raise typer.Exit(INCOMPLETE)
