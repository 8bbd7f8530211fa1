"""A suite's data, as CSV and JSON."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from writebench_dagster.board.build import lab_name
from writebench_dagster.report.meetings import Meeting
from writebench_dagster.report.view import SuiteView
from writebench_dagster.text.display import as_csv


class Download(NamedTuple):
    name: str
    about: str
    text: str


def downloads_of(
    view: SuiteView, meetings: Mapping[str, Mapping[str, Meeting]], audit: dict[str, Any] | None
) -> list[Download]:
    board, entrants = view.board, view.entrants
    files = [
        Download(
            "board.csv",
            "The board: a row for each model.",
            as_csv([row.to_json() for row in board.rows], ("rank", "model")),
        ),
        Download(
            "board.json", "The board, with its notes, panel, settings and changes.", _json(board.to_json())
        ),
    ]
    if any(entrant.about.criteria for entrant in entrants):
        rows = [
            {"model": entrant.name, "criterion": name, "score": value}
            for entrant in entrants
            for name, value in entrant.about.criteria.items()
        ]
        files.append(
            Download("criteria.csv", "Each model's mean on each criterion, flaws inverted.", as_csv(rows))
        )
    if rows := [
        {"model": entrant.name, "genre": genre, **figures}
        for entrant in entrants
        for genre, figures in (entrant.row.get("genres") or {}).items()
    ]:
        about = f"Each model's score in each {view.setup.suite.category_words[0]}, with its interval."
        files.append(Download("genres.csv", about, as_csv(rows)))
    if meetings:
        rows = [
            {"model": e.name, "opponent": m.opponent.name, "share": round(m.share, 4), "matchups": m.matchups}
            for e in entrants
            for m in meetings.get(e.key, {}).values()
        ]
        files.append(Download("head-to-head.csv", "The record between each two models.", as_csv(rows)))
    # A file travels without the page's label, so its name must say whose judgments it holds.
    prefix, whose = (
        ("new-panel-", " From the new panel, not the board's.") if view.panel_has_changed else ("", "")
    )
    if scores := _scores(view):
        files.append(
            Download(f"{prefix}scores.csv", f"Each judge's score for each draft.{whose}", as_csv(scores))
        )
    if audit:
        files.append(Download(f"{prefix}audit.json", f"The judges' audit.{whose}", _json(audit)))
    return files


def _scores(view: SuiteView) -> list[dict[str, Any]]:
    """In the form that `audit --scores` reads."""
    judges = [(judge.name, lab_name(judge)) for judge in view.setup.roster.panel] or [("code", None)]
    return [
        {"draft": draft, "model": entrant.name, "judge": judge, "metric": "overall", "score": round(score, 4)}
        | {"lab": entrant.row.lab, "judge_lab": lab, "prompt_id": prompt_id, "iteration": iteration}
        for entrant in view.entrants
        if entrant.model
        for iteration, prompt_id, draft, scores in view.snapshot.drafts(entrant.key)
        for (judge, lab), score in zip(judges, scores, strict=True)
        if score is not None
    ]


def _json(value: Any) -> str:
    return json.dumps(value, indent=1, allow_nan=False) + "\n"
