"""writebench rate"""

import errno
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlencode

import typer

from writebench_dagster.board.calibration import CurrentDrafts, ratings_folder
from writebench_dagster.cli.output import SuiteOption, say
from writebench_dagster.errors import InputError
from writebench_dagster.report.rating_page.desk import Desk, chosen_metrics
from writebench_dagster.report.rating_page.server import RatingServer
from writebench_dagster.report.rating_page.sheets import rater_name
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.workspace.opened import OpenWorkspace

USUAL_PORT = 8765


def rate(
    suite: SuiteOption = None,
    rater: Annotated[
        str | None, typer.Option(metavar="NAME", help="Your name. Default: the page asks.")
    ] = None,
    metrics: Annotated[
        list[str] | None, typer.Option("--metric", help="A metric to ask about, or `all`; may be repeated.")
    ] = None,
    pairs: Annotated[
        bool, typer.Option("--pairs", help="Start by comparing pairs, not scoring drafts.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"Default: {USUAL_PORT}, or any free one.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="On a terminal, open the page.")] = True,
) -> None:
    """Collect blind human ratings in a page that only this machine can reach. It makes no call."""
    start = ({"rater": rater_name(rater)} if rater else {}) | ({"mode": "pairs"} if pairs else {})
    with OpenWorkspace.at() as workspace:
        setup = workspace.setup(suite)
        drafts, asked = CurrentDrafts(setup), chosen_metrics(setup.criteria, metrics or ())
        every = chosen_metrics(setup.criteria, ["all"])
        desk = Desk(
            setup.name,
            drafts.candidates,
            drafts.piece,
            setup.suite.shown_to_raters,
            asked,
            ratings_folder(setup),
            flaws=setup.suite.flaws if isinstance(setup.suite, JudgedSuite) else (),
            background=setup.suite.background,
            passages=setup.suite.passages,
        )
        with _listening(desk, port) as server, suppress(KeyboardInterrupt):
            address = server.url + (f"#{urlencode(start)}" if start else "")
            say(f"Rate {setup.name} drafts at {address}")
            if len(asked) < len(every) and not metrics:
                say(f"Asking {len(asked)} of {len(every)} metrics; --metric chooses.")
            say(f"Each answer is saved at once in {desk.folder.relative_to(workspace.root)}. Ctrl-C stops.")
            sys.stdout.flush()
            if browser and sys.stdout.isatty():
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            server.serve_forever()
    say(f"\nTo set the judges against these ratings: writebench calibrate --suite {desk.suite}")


def _listening(desk: Desk, port: int | None) -> RatingServer:
    try:
        return RatingServer(desk, USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return RatingServer(desk, 0)
        raise InputError(
            f"The page cannot be served on that port: {error.strerror}. Try another --port."
        ) from None
