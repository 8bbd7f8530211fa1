"""Erase a model for good."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from writebench_dagster.config.load import Settings
from writebench_dagster.erasing.files import board_without, erase_from_files
from writebench_dagster.erasing.history import erase_history
from writebench_dagster.erasing.ledger import LedgerErasure, erase_from_ledger, pairs_with, plan_erasure
from writebench_dagster.erasing.target import Target, board_folders, find_target
from writebench_dagster.erasing.traces import Traces
from writebench_dagster.errors import Declined, InputError
from writebench_dagster.report.folder import SiteFolder, listed_files
from writebench_dagster.report.site import DEFAULT_FOLDER, build_report
from writebench_dagster.store.files import JOURNAL, STORE_FOLDER
from writebench_dagster.store.moving import MOVED
from writebench_dagster.store.stores import Store
from writebench_dagster.text.wording import counted, dollars, listed
from writebench_dagster.workspace.opened import OpenWorkspace


def forget(settings: Settings, model: str, agrees: Callable[[list[str]], bool]) -> list[str]:
    """Erase it if the person agrees to what will go, and list the places that may still hold it."""
    site = settings.root / DEFAULT_FOLDER
    with OpenWorkspace(settings) as workspace:
        store, target = workspace.store, find_target(workspace, model)
        store.local_folder()  # raises if the workspace is read-only
        _refuse_while_in_use(store)
        target = replace(target, pairs=target.pairs or pairs_with(store, target))
        traces = Traces(store, target)
        erasure = plan_erasure(store, target, traces)
        if not agrees(list(_what_goes(store, target, traces, erasure))):
            raise Declined("Nothing was erased.")
        _refuse_while_in_use(store)
        target.save(store)
        # The ledger goes first, since it is searched for texts that the tables hold.
        erase_from_ledger(store, target, erasure)
        erase_from_files(store, target)
        if has_report := bool(listed_files(site)):
            with SiteFolder(site, first=()):
                pass  # a site to which nothing is written loses all its files
        erase_history(store, target)
        store.files.delete(JOURNAL)
    _republish(settings, has_report)
    moved = [f"{STORE_FOLDER}/{MOVED}"] if (settings.root / STORE_FOLDER / MOVED).exists() else []
    return [*moved, "backups", "exports", "reports that were written or published elsewhere"]


def _refuse_while_in_use(store: Store) -> None:
    if store.lease.has_other_workers():
        raise InputError("A run or the UI is using this workspace. Stop it, and try again.")
    if store.batches.out():
        raise InputError(
            "A batch is still out, and may hold its texts. Let `writebench run` collect it first."
        )


def _what_goes(store: Store, target: Target, traces: Traces, erasure: LedgerErasure) -> Iterator[str]:
    published = (boards.read_if_sound(str(n)) for boards in board_folders(store) for n in boards.numbers())
    boards = sum(board_without(board, target) != board for board in published if board)
    yield f"the names {listed(target.words, 20)}" if len(target.words) > 1 else f"the name {target.asked}"
    about = f" and of {len(erasure.calls_about_it):,} about its drafts" if erasure.calls_about_it else ""
    yield (
        f"the texts of {counted(len(erasure.own_calls), 'call')} to it{about}; "
        f"the {dollars(erasure.charged_usd)} still counts"
    )
    yield f"{counted(traces.rows, 'row')} of the tables, and its place on {counted(boards, 'board')}"
    if pairs := sum(len(numbers) for owners in target.pairs.values() for numbers in owners.values()):
        yield (
            f"{counted(pairs, 'matchup')} that later models had with it; their Elo is solved again, and the "
            "next run pays for new pairs for any that has none left"
        )
    yield "its pages of the report, and the runs and events in Dagster's history that name it"
    if target.siblings:
        yield f"nothing of {listed(target.siblings)}, which has the same id; forget the id to erase all"


def _republish(settings: Settings, has_report: bool) -> None:
    from writebench_dagster.automation.command import record_changes

    with OpenWorkspace(settings) as workspace:
        published = [setup for setup in workspace.setups() if setup.store.boards.numbers()]
        for setup in published:
            record_changes(workspace, setup)
        if has_report and published:
            build_report(workspace)
