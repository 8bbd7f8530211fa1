"""writebench init"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.cli.output import BudgetOption, DryRunOption, RetryOption, YesOption, say
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.errors import InputError
from writebench_dagster.readers.bundled import bundled_files


def init(
    voice: Annotated[
        bool,
        typer.Option("--voice", help="Also make a voice folder, to fill with guides, past pieces and tasks."),
    ] = False,
    example: Annotated[bool, typer.Option("--example", help="With --voice: copy the example voice.")] = False,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FOLDER", help="With --voice: draft guides and tasks from these past pieces."
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="With --from: who drafts. Default: the dearest model or judge."),
    ] = None,
    tasks: Annotated[
        int | None,
        typer.Option(min=1, help="With --from: how many pieces to hold out. Default: half, up to 10."),
    ] = None,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    retry_failed: RetryOption = False,
    yes: YesOption = False,
) -> None:
    """Write a commented writebench.toml that works with one key and costs little."""
    if source and example:
        raise InputError("--from and --example each fill the voice folder. Choose one.")
    if not source and (model or tasks or dry_run or retry_failed or budget is not None):
        raise InputError("Only `init --voice --from FOLDER` calls a model. Add --from, or drop its options.")
    if not (voice or example or source):
        _write_config()
        return
    from writebench_dagster.cli.init_voice import start_voice, start_voice_from

    if source:
        start_voice_from(source, model, tasks, dry_run, budget, retry_failed, yes)
    else:
        start_voice(example)


def _write_config() -> None:
    try:
        with Path(CONFIG_NAME).open("x", encoding="utf-8") as file:
            file.write(bundled_files("init")[CONFIG_NAME])
    except FileExistsError:
        raise InputError(
            f"There is a {CONFIG_NAME} here already. Edit it, or start in another folder."
        ) from None
    except OSError as error:
        raise InputError(f"{CONFIG_NAME} cannot be written here: {error.strerror}.") from None
    say(f"Wrote {CONFIG_NAME}. Put OPENROUTER_API_KEY=... in .env, and then: writebench run")
