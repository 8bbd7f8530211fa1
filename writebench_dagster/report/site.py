"""Write a workspace's static site."""

from pathlib import Path

from writebench_dagster.errors import InputError
from writebench_dagster.report.folder import SiteFolder, listed_files
from writebench_dagster.report.pages import static_files
from writebench_dagster.report.suite_pages import write_suite
from writebench_dagster.report.view import SuiteView
from writebench_dagster.workspace.opened import OpenWorkspace

DEFAULT_FOLDER = "report"
INDEX = "index.html"


def build_report(
    workspace: OpenWorkspace, out: Path | None = None, include_private: bool | None = None
) -> Path:
    """Bring the site up to date with the published boards, and return its first page."""
    if include_private is None:
        include_private = workspace.store.settings.config.report.include_private
    elif not isinstance(include_private, bool):  # "no" would be true, and publish everything
        raise InputError(f"include_private takes True or False, not {include_private!r}.")
    root = (out.expanduser() if out else workspace.root / DEFAULT_FOLDER).resolve()
    with workspace.store.lock("the report"):
        boards = [(setup, board) for setup in workspace.setups() if (board := setup.store.boards.shown())]
        if not boards:
            raise InputError("There is no board to report on yet; `writebench run` makes one.")
        suites = [setup.name for setup, _ in boards]
        with SiteFolder(root, first=[INDEX, *static_files()]) as folder:
            for path, content in static_files().items():
                folder.write(path, content)
            for setup, board in boards:
                write_suite(folder, SuiteView(setup, board, include_private), suites)
    return root / INDEX


def report_files(workspace: OpenWorkspace, suite: str) -> list[Path]:
    """List the files of one suite's part of the workspace's own site."""
    root = workspace.root / DEFAULT_FOLDER
    return [
        root / path
        for path in sorted({each.path for each in listed_files(root)})
        if path.startswith(f"{suite}/")
    ]
