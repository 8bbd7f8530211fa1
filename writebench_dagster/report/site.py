"""Write a workspace's static site."""

from pathlib import Path

from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.errors import InputError
from writebench_dagster.report.folder import SiteFolder
from writebench_dagster.report.pages import static_files
from writebench_dagster.report.suite_pages import write_suite
from writebench_dagster.report.view import SuiteView

DEFAULT_FOLDER = "report"
INDEX = "index.html"


def build_report(workspace: Workspace, out: Path | None = None) -> Path:
    """Bring the site up to date with the published boards, and return its first page."""
    root = (out.expanduser() if out else workspace.root / DEFAULT_FOLDER).resolve()
    with workspace.lease.lock("report"):
        boards = [(bench, board) for bench in workspace.benches() if (board := bench.boards.read())]
        if not boards:
            raise InputError("There is no board to report on yet; `writebench run` makes one.")
        suites = [bench.name for bench, _ in boards]
        with SiteFolder(root, first=[INDEX, *static_files()]) as folder:
            for path, content in static_files().items():
                folder.write(path, content)
            for bench, board in boards:
                write_suite(folder, SuiteView(bench, board), suites)
    return root / INDEX
