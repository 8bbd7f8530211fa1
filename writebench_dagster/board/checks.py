"""What a reader of the ratings should be warned of."""

from collections.abc import Callable
from dataclasses import dataclass

from writebench_dagster.board.served import served_warnings
from writebench_dagster.pipeline.planner import complete_partitions, unfinished_partitions
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.board_records import Board


@dataclass(frozen=True)
class Check:
    name: str
    passes_when: str
    find: Callable[[Snapshot, Board], list[str]]  # lists what is wrong


def _gaps(snapshot: Snapshot, board: Board) -> list[str]:
    found = [f"{each.model}: {each.reason}" for each in board.missing]
    for row in board.rows:
        if row.lacks_scores(len(board.panel)):
            found.append(f"{row.model}: {row.judged} of {row.expected} scores")
        if row.pairs_judged < row.pairs_expected:
            found.append(f"{row.model}: {row.pairs_judged} of {row.pairs_expected} matchups")
    return found


def _stale(snapshot: Snapshot, board: Board) -> list[str]:
    """A file that only needs a free rewrite, as after a return to an earlier panel, is not stale."""
    found = []
    for writer in snapshot.setup.roster.writers:
        complete = complete_partitions(snapshot, writer)
        for stage, iterations in unfinished_partitions(snapshot, writer).items():
            found += [f"{stage} {i}|{writer.name}" for i in sorted(iterations - complete[stage])]
    return found


def _counted(field: str, *stages: str) -> Callable[[Snapshot, Board], list[str]]:
    def find(snapshot: Snapshot, board: Board) -> list[str]:
        counts = {
            writer.name: sum(getattr(c, field) for s in stages for c in snapshot.coverage(writer, s).values())
            for writer in snapshot.setup.roster.writers
        }
        return [f"{name}: {count}" for name, count in counts.items() if count]

    return find


def _broken(snapshot: Snapshot, board: Board) -> list[str]:
    counts = {
        writer.name: snapshot.summaries[writer.key].scores.broken for writer in snapshot.setup.roster.writers
    }
    return [f"{name}: {count} {kind}" for name, each in counts.items() for kind, count in each.items()]


def _apart(snapshot: Snapshot, board: Board) -> list[str]:
    return [row.model for row in board.rows if row.rank is None]


CHECKS = (
    Check("coverage", "Every model has every score and matchup.", _gaps),
    Check(
        "up_to_date", "No partition is missing, failed, or made with another panel, rubric or prompt.", _stale
    ),
    Check(
        "readable_replies",
        "Every judge reply could be read.",
        _counted("unreadable", "judgments", "matchups"),
    ),
    Check("whole_drafts", "No draft was cut off.", _counted("cut_off", "drafts")),
    Check("sound_drafts", "No draft is empty, a refusal, a loop or a copy.", _broken),
    Check("connected", "Matchups link every model to every other.", _apart),
    Check(
        "served_as_asked",
        "Every entry's replies name one model, and not plainly another than was asked for.",
        lambda _, board: served_warnings(board.models.values(), board.panel),
    ),
)
