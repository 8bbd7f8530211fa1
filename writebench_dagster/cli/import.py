"""writebench import"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.import_files import import_results
from writebench_dagster.cli.board_table import print_board
from writebench_dagster.cli.output import Format, FormatOption, note, print_json, say
from writebench_dagster.eqbench.importing import Imported

KINDS = ("stories", "judgments", "verdicts")


def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Runs files, elo_results.json, their zips, or a folder of them."
        ),
    ],
    judge: Annotated[
        str | None,
        typer.Option("--judge", metavar="ID", help="The judge of results for which no run names one."),
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Put the stories, scores and verdicts of EQ-Bench's files on the board. It makes no call."""
    notes, results = import_results(Path.cwd(), files, (judge or "").strip() or None)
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
