"""writebench export"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.cli.output import Format, FormatOption, note, print_json, say
from writebench_dagster.eqbench.exporting import export_workspace
from writebench_dagster.workspace.opened import OpenWorkspace


def export(
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Only an earlier export is replaced there.")
    ],
    suite: Annotated[str | None, typer.Option("--suite", help="Default: creative and longform.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Write the board's stories, scores and verdicts as EQ-Bench's files. It makes no call."""
    with OpenWorkspace.at() as workspace:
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
