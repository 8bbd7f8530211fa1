"""writebench export"""

from pathlib import Path
from typing import Annotated, Any

import typer

from writebench_dagster.cli.output import Format, FormatOption, note, print_json, say
from writebench_dagster.eqbench.exporting import export_workspace
from writebench_dagster.errors import InputError
from writebench_dagster.generations.preferences import MIN_MARGIN, preferences
from writebench_dagster.generations.requests import batch_requests
from writebench_dagster.generations.writing import as_json_lines, write_json_lines
from writebench_dagster.models.judges import limits_of
from writebench_dagster.text.wording import counted
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup


def export(
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            metavar="PATH",
            help="A folder for EQ-Bench's files, or a file for JSON Lines, which otherwise go to standard "
            "output. Only an earlier export is replaced.",
        ),
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option("--suite", help="Default: the first; for EQ-Bench's files, creative and longform."),
    ] = None,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Write the suite's requests, for vLLM's run-batch.")
    ] = False,
    preferred: Annotated[
        bool, typer.Option("--preferences", help="Write prompt, chosen and rejected, for DPO.")
    ] = False,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", help="--prompts: the model to ask. --preferences: only this; may be repeated."
        ),
    ] = None,
    max_tokens: Annotated[
        int | None,
        typer.Option("--max-tokens", min=1, help="--prompts: the output cap. Default: the model's."),
    ] = None,
    min_margin: Annotated[
        float | None,
        typer.Option(
            "--min-margin",
            metavar="POINTS",
            min=0,
            help=f"--preferences: the least lead. Default: {MIN_MARGIN:g}.",
        ),
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Write requests, preference pairs, or the board as EQ-Bench's files. It makes no call."""
    faults = {
        "Choose one of --prompts and --preferences.": prompts and preferred,
        "--max-tokens goes with --prompts.": max_tokens and not prompts,
        "--min-margin goes with --preferences.": min_margin is not None and not preferred,
        "--model goes with --prompts or --preferences.": models and not (prompts or preferred),
        "--prompts takes one --model.": prompts and len(models or ()) > 1,
        "Give --out DIR for EQ-Bench's files, or --prompts or --preferences.": not (
            out or prompts or preferred
        ),
    }
    if fault := next((sentence for sentence, applies in faults.items() if applies), None):
        raise InputError(fault)
    with OpenWorkspace.at() as workspace:
        if out and not (prompts or preferred):
            _export_eqbench(workspace, out, suite, form)
            return
        setup = workspace.setup(suite)
        setup.check()
        if prompts:
            _write(
                list(batch_requests(setup, models[0] if models else None, max_tokens)), "prompt", out, form
            )
        else:
            names = [row for name in models or () for row in workspace.settings.sweeps.get(name, [name])]
            rows = _preference_rows(setup, names, MIN_MARGIN if min_margin is None else min_margin)
            _write(rows, "preference", out, form)


def _preference_rows(setup: SuiteSetup, names: list[str], min_margin: float) -> list[dict[str, Any]]:
    found = preferences(setup, names, min_margin)
    left_out = {
        f"{counted(found.too_close, 'pair')} under the --min-margin of {min_margin:g}": found.too_close,
        f"{counted(found.disputed, 'pair')} in which the pairwise judges preferred the other": found.disputed,
        f"{counted(found.alone, 'draft')} of a text that no other draft answered": found.alone,
    }
    if said := "; ".join(what for what, count in left_out.items() if count):
        note(f"Left out: {said}.")
    for sentence in limits_of(setup.roster.panel):
        note(sentence)
    if not found.rows:
        raise InputError(
            f"{setup.name} has no preferences to export. They take two judged drafts of the very same text: "
            "from two models, from a sweep of temperatures, or from iterations of prompts without modifiers."
        )
    return found.rows


def _write(rows: list[dict[str, Any]], what: str, out: Path | None, form: Format) -> None:
    if out is None:
        if form is Format.json:
            print_json(rows)
        else:
            print(as_json_lines(rows), end="")
        return
    path = out / f"{what}s.jsonl" if out.is_dir() else out
    write_json_lines(path, rows)
    if form is Format.json:
        print_json({"files": [str(path)], "rows": len(rows)})
    else:
        say(f"Wrote {counted(len(rows), what)} to {path}.")


def _export_eqbench(workspace: OpenWorkspace, out: Path, suite: str | None, form: Format) -> None:
    done = export_workspace(workspace, out, suite)
    counts = {kind: done.counts[kind] for kind in ("stories", "judgments", "verdicts")}
    if form is Format.json:
        print_json({"files": list(map(str, done.files)), **counts, "notes": done.notes})
        return
    say(f"Wrote {', '.join(f'{count:,} {kind}' for kind, count in counts.items())} to:")
    for path in done.files:
        say(f"  {path}")
    for sentence in done.notes:
        note(sentence)
