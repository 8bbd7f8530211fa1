"""writebench import"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.import_files import add_generations, generation_files, import_results
from writebench_dagster.api.records import as_json
from writebench_dagster.cli.board_table import print_board
from writebench_dagster.cli.output import Format, FormatOption, note, print_json, say
from writebench_dagster.eqbench.importing import Imported
from writebench_dagster.errors import InputError
from writebench_dagster.generations.importing import ImportedGenerations
from writebench_dagster.text.wording import counted, listed

KINDS = ("stories", "judgments", "verdicts")


def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="A batch's output, JSON Lines or a table; EQ-Bench's files or their zips; or a folder.",
        ),
    ],
    suite: Annotated[
        str | None, typer.Option("--suite", help="Default: the first, or that of an EQ-Bench file's kind.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", help="Who wrote them. Default: the rows' model, or the file's name."),
    ] = None,
    revision: Annotated[
        str | None, typer.Option("--revision", help="Which checkpoint of that model, such as step-200.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let changed texts take the place of those on the board.")
    ] = False,
    judge: Annotated[
        str | None,
        typer.Option("--judge", metavar="ID", help="The judge of EQ-Bench's results that name none."),
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Put generations, or the stories, scores and verdicts of EQ-Bench, on the board. It makes no call."""
    if found := generation_files(files):
        if judge:
            raise InputError("--judge is for EQ-Bench's files. Generations go before the suite's own panel.")
        _print_generations(add_generations(Path.cwd(), found, suite, model, revision, replace), form)
    elif model or revision or replace:
        raise InputError(
            f"{files[0]} is missing or holds no generations, which --model, --revision and --replace are for."
        )
    else:
        _print_results(*import_results(Path.cwd(), files, (judge or "").strip() or None, suite), form)


def _print_generations(result: ImportedGenerations, form: Format) -> None:
    if form is Format.json:
        print_json([as_json(result)])
    else:
        held = (
            f"{counted(result.generations, 'generation')} ({result.new:,} new, {result.replaced:,} replaced)"
        )
        say(f"Imported into {result.suite}, for {listed(result.models)}: {held}.")
        if result.new or result.replaced:
            say("`writebench run` judges them, and `writebench run --dry-run` gives the price.")
    for sentence in result.notes:
        note(sentence)


def _print_results(notes: list[str], results: list[Imported], form: Format) -> None:
    if form is Format.json:
        print_json([_summary(result) for result in results])
    for result in results:
        if form is Format.table:
            if result.board and result.board.rows:
                print_board(result.board)
            held = ", ".join(f"{result.held[kind]:,} {kind} ({result.new[kind]:,} new)" for kind in KINDS)
            say(f"Imported into {result.suite}, for {len(result.models):,} models: {held}.\n")
        notes += [f"Left out: {count:,} {what}." for what, count in result.left_out.items()]
        notes += [f"Not on the board: {misfit}" for misfit in result.misfits]
        if result.misfits:
            notes.append(
                "Nothing is lost. After changing the config, import again (free) or `writebench run`."
            )
        shown = result.board.notes if form is Format.table and result.board and result.board.rows else []
        notes += [remark for remark in result.remarks if remark not in shown]
    for sentence in notes:
        note(sentence)


def _summary(result: Imported) -> dict[str, object]:
    return {
        "suite": result.suite,
        "models": result.models,
        **{kind: result.held[kind] for kind in KINDS},
        "new": result.new.total(),
        "left_out": result.left_out,
        "not_on_the_board": result.misfits,
    }
