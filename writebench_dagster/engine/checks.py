"""What a reader of the ratings should be warned of."""

from collections.abc import Callable

from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.planner import unfinished_partitions
from writebench_dagster.store.boards import Board


def _gaps(evidence: Evidence, board: Board) -> list[str]:
    found = [f"{model['model']}: {model['reason']}" for model in board["missing"]]
    for row in board["rows"]:
        for done, expected, what in (
            ("judged", "expected", "scores"),
            ("pairs_judged", "pairs_expected", "matchups"),
        ):
            if row[done] < row[expected]:
                found.append(f"{row['model']}: {row[done]} of {row[expected]} {what}")
    return found


def _stale(evidence: Evidence, board: Board) -> list[str]:
    return [
        f"{stage} {iteration}|{model.name}"
        for model in evidence.bench.models
        for stage, iterations in unfinished_partitions(evidence, model).items()
        for iteration in sorted(iterations)
    ]


def _counted(stages: tuple[str, ...], field: str) -> Callable[[Evidence, Board], list[str]]:
    def find(evidence: Evidence, board: Board) -> list[str]:
        counts = {
            model.name: sum(
                getattr(c, field) for stage in stages for c in evidence.coverage(model, stage).values()
            )
            for model in evidence.bench.models
        }
        return [f"{name}: {count}" for name, count in counts.items() if count]

    return find


def _apart(evidence: Evidence, board: Board) -> list[str]:
    return [row["model"] for row in board["rows"] if row["rank"] is None]


# By name: what passing means, and a function that lists what is wrong.
CHECKS = {
    "coverage": ("Every model has every score and matchup.", _gaps),
    "up_to_date": ("No partition is missing, failed, or made with another panel, rubric or prompt.", _stale),
    "readable_replies": (
        "Every judge reply could be read.",
        _counted(("judgments", "matchups"), "unreadable"),
    ),
    "whole_drafts": ("No draft was cut off.", _counted(("drafts",), "cut_off")),
    "connected": ("Matchups link every model to every other.", _apart),
}
