"""writebench report"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.output import Format, FormatOption, print_json, say


def report(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: report/ in the workspace.")
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Write the published boards, every draft and the judges' audit as a static site. It makes no call."""
    index = Workspace().report(out)
    if form is Format.json:
        print_json({"index": str(index)})
    else:
        say(f"The report is at {index}")
