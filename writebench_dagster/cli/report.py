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
    include_private: Annotated[
        bool | None,
        typer.Option(
            help="Also show guides, past pieces, research, references and context columns. "
            "Default: no, unless the config says so."
        ),
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Write the published boards, every draft and the judges' audit as a static site. It makes no call."""
    index = Workspace().report(out, include_private=include_private)
    if form is Format.json:
        print_json({"index": str(index)})
    else:
        say(f"The report is at {index}")
