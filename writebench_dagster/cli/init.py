"""writebench init"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from writebench_dagster.api.records import Terms
from writebench_dagster.cli.output import (
    INCOMPLETE,
    BudgetOption,
    DryRunOption,
    RetryOption,
    YesOption,
    note,
    say,
)
from writebench_dagster.cli.terminal import Terminal, print_problems
from writebench_dagster.config.load import CONFIG_NAME, variables_in
from writebench_dagster.config.starter import choose_starter
from writebench_dagster.errors import InputError
from writebench_dagster.readers.past.post import Withheld

if TYPE_CHECKING:
    from writebench_dagster.api.init_task import TaskOrder
    from writebench_dagster.api.init_voice import VoiceOrder


class VoiceForm(StrEnum):
    prose = "prose"
    script = "script"


def init(
    provider: Annotated[
        str | None,
        typer.Option(help="openrouter, openai, anthropic, gemini or ollama. Default: the first with a key."),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="SENTENCE", help="Add a task of your own: a model drafts its prompts and rubric."
        ),
    ] = None,
    suite: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --task: its name. Default: a word from it.")
    ] = None,
    voice: Annotated[
        bool,
        typer.Option("--voice", help="Also make a voice folder, to fill with guides, past pieces and tasks."),
    ] = False,
    example: Annotated[
        bool, typer.Option("--example", help="With --task or --voice: copy a worked example, with no call.")
    ] = False,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="PATH",
            help="With --task: a table of your cases. With --voice: your export, zip or folder.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who drafts. Default: the most expensive entry."),
    ] = None,
    tasks: Annotated[
        int | None,
        typer.Option(
            min=1, help="With --voice --from: how many pieces to hold out. Default: about half, up to 10."
        ),
    ] = None,
    include: Annotated[
        list[Withheld] | None,
        typer.Option(help="With --voice --from: also use pieces of this kind; may be repeated."),
    ] = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORDS",
            help="With --voice --from: skip pieces by title, file name or author; may be repeated.",
        ),
    ] = None,
    form: Annotated[
        VoiceForm | None,
        typer.Option(help="With --voice: whether your pieces are read or spoken. Default: prose."),
    ] = None,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    retry_failed: RetryOption = False,
    yes: YesOption = False,
) -> None:
    """Write a commented writebench.toml that works with one key, or add a task or a voice to it."""
    if source and example:
        raise InputError("--from and --example each say what to start from. Choose one.")
    if task is not None and (voice or tasks):
        raise InputError("--task and --voice each add a suite. Run `init` once for each.")
    if suite and task is None:
        raise InputError("--suite names a new task. Add --task, or drop it.")
    if (include or leave_out) and (task is not None or not source):
        raise InputError("--include and --leave-out choose among past pieces. Use them with --voice --from.")
    if form and (task is not None or not (voice or source or example)):
        raise InputError("--form describes a voice. Add --voice, or drop it.")
    is_priced = source or (task is not None and not example)
    if not is_priced and (model or tasks or dry_run or retry_failed or budget is not None):
        raise InputError(
            "Only `init --task` and `init --voice --from PATH` call a model. Add --from, or drop its options."
        )
    if provider and (voice or example or source or task is not None):
        raise InputError("--provider goes with a plain `init`. Run that first, and then add the suite.")
    gap = " " if task is not None else "\n"
    terminal = Terminal(yes, announce=lambda plan, price: say(f"{plan}{gap}{price.summary}"))
    terms = Terms(terminal, budget, retry_failed, dry_run)
    if task is not None:
        from writebench_dagster.api.init_task import TaskOrder

        _start_task(TaskOrder(task, source, suite, model, example), terms)
    elif source:
        from writebench_dagster.api.init_voice import VoiceOrder

        with _noting_the_starter():
            _draft_voice(VoiceOrder(source, model, tasks, form, include or (), leave_out or ()), terms)
    elif voice or example:
        with _noting_the_starter():
            _start_voice(example, form)
    else:
        _write_config(provider)


def _start_task(order: "TaskOrder", terms: Terms) -> None:
    from writebench_dagster.api.init_task import start_task

    result = start_task(Path(), order, terms)
    if terms.dry_run:
        return
    if result.calls or result.reused or not result.complete:
        say(result.summary)
    print_problems(result, "init --task SENTENCE")
    if not result.files:
        note("The task was not made. You can name another model with --model, or start from --example.")
        raise typer.Exit(INCOMPLETE)
    say(f"Wrote {' and '.join(result.files)}, and added [suites.{result.name}] to {CONFIG_NAME}.")
    if result.columns:
        say(result.columns)
    say(f"Read and edit them. Then: writebench run --suite {result.name}")


@contextmanager
def _noting_the_starter() -> Iterator[None]:
    from writebench_dagster.suites.voice.setup import has_idle_starter

    was_on = has_idle_starter(Path(CONFIG_NAME))
    yield
    if was_on and not has_idle_starter(Path(CONFIG_NAME)):
        note(f"The starter's fiction suite had no board, so it is now a comment in {CONFIG_NAME}.")


def _start_voice(example: bool, form: VoiceForm | None) -> None:
    from writebench_dagster.suites.voice.setup import start_voice

    folder = Path(start_voice(Path(CONFIG_NAME), example, form))
    what = (
        "It holds the example voice, which a model wrote"
        if example
        else f"Fill it in as {folder}/README.md says"
    )
    say(f"Made {folder}/ and switched it on in {CONFIG_NAME}. {what}. Then: writebench run --dry-run")


def _draft_voice(order: "VoiceOrder", terms: Terms) -> None:
    from writebench_dagster.api.init_voice import draft_voice

    result = draft_voice(Path(), order, terms)
    if terms.dry_run:
        return
    say(result.summary)
    print_problems(result, "init --voice --from PATH")
    folder = Path(result.folder)
    if result.is_made:
        say(
            f"Made {folder}/, and added your held-out pieces to {CONFIG_NAME} as a row of the board. "
            f"Read and edit {folder}/voice.md, storytelling.md and tasks/. Then: writebench run"
        )
    else:
        note(f"{folder}/ was not made. Run the same command to go on, or name another model with --model.")
    if not (result.is_made and result.complete):
        raise typer.Exit(INCOMPLETE)


def _write_config(provider: str | None) -> None:
    starter = choose_starter(variables_in(Path()), provider)
    try:
        with Path(CONFIG_NAME).open("x", encoding="utf-8") as file:
            file.write(starter.text)
    except FileExistsError:
        raise InputError(
            f"There is a {CONFIG_NAME} here already. Edit it, or start in another folder."
        ) from None
    except OSError as error:
        raise InputError(f"{CONFIG_NAME} cannot be written here: {error.strerror}.") from None
    say(f"Wrote {CONFIG_NAME}, for {starter.provider}. {starter.advice}")
