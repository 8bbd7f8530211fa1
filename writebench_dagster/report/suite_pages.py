"""Write one suite's part of the site."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from writebench_dagster.board.audit import audit_suite
from writebench_dagster.board.curves import curves
from writebench_dagster.calls.outcomes import total_cost
from writebench_dagster.records import BROKEN, fingerprint
from writebench_dagster.report.answer import first_screen
from writebench_dagster.report.board_table import board_columns, coverage_columns, other_columns
from writebench_dagster.report.criteria import CriteriaTable
from writebench_dagster.report.downloads import downloads_of
from writebench_dagster.report.draft_pages import DraftIndex, draft_slug, write_drafts
from writebench_dagster.report.folder import SiteFolder
from writebench_dagster.report.frontier import priced_models
from writebench_dagster.report.genres import genre_rankings
from writebench_dagster.report.matchup_pages import matchups_by_draft, write_matchups
from writebench_dagster.report.meetings import meetings_of, stretches
from writebench_dagster.report.news import plain_notes, real_moves
from writebench_dagster.report.pages import design_fingerprint, render
from writebench_dagster.report.view import SuiteView
from writebench_dagster.report.worked_draft import score_rules, worked_draft
from writebench_dagster.suites.figures import Figure


def write_suite(folder: SiteFolder, view: SuiteView, suites: Sequence[str]) -> None:
    """`suites` names all that the site has. The first one's board is also its first page."""
    indexes = {e.key: write_drafts(folder, view, e, e.model) for e in view.entrants if e.model}
    write_matchups(folder, view)
    audit = audit_suite(view.setup) if view.setup.roster.panel else None
    shown = (suites, view.board.to_json(), view.snapshot.fingerprint, view.privacy.fingerprint, audit)
    batch = fingerprint(design_fingerprint(), *shown)[:16]
    if not folder.keep(batch):
        for path, text in _files(view, suites, indexes, audit):
            folder.write(path, text, batch)


def _files(
    view: SuiteView, suites: Sequence[str], indexes: Mapping[str, DraftIndex], audit: dict[str, Any] | None
) -> Iterator[tuple[str, str]]:
    # Altair takes a second to import, which a site that is up to date need not wait for.
    from writebench_dagster.report.charts.audit import audit_charts
    from writebench_dagster.report.charts.cost import cost_chart
    from writebench_dagster.report.charts.curve import curve_charts
    from writebench_dagster.report.charts.ranks import best_and_worst_chart

    setup, entrants, rows = view.setup, view.entrants, view.board.rows
    columns, criteria, meetings = board_columns(view), CriteriaTable(view), meetings_of(view)
    offers, downloads = priced_models(entrants), downloads_of(view, meetings, audit)
    genres, extra, coverage = genre_rankings(view), other_columns(view), coverage_columns(view, meetings)
    series = [each for each in curves(setup.roster, view.board) if len(each.points) > 1]
    tabs = {
        "index.html": "Board",
        "checkpoints.html": series and "Checkpoints",
        "head-to-head.html": len(entrants) > 1 and "Head to head",
        "criteria.html": "Criteria" if criteria.means else len(extra) > 1 and "Metrics",
        "genres.html": genres and setup.suite.category_words[1].capitalize(),
        "side-by-side.html": indexes and "Side by side",
        "judges.html": audit and "Judges",
        "method.html": "Method and data",
    }
    tabs = {name: title for name, title in tabs.items() if title}
    common = {"suite": view, "board": view.board, "suites": suites, "tabs": tabs}
    common |= {"genre_word": setup.suite.category_words[0]}

    def page(template: str, name: str, **values: Any) -> tuple[str, str]:
        path = f"{view.name}/{name}"
        return path, render(template, path, tab=name, **common, **values)

    front = {
        "columns": columns,
        "answer": first_screen(view),
        "notes": plain_notes(view.board, view.figures),
        "moves": real_moves(view.board),
        "offers": offers,
        "cost_chart": cost_chart(offers),
        "ranks_chart": best_and_worst_chart(entrants),
    }
    yield page("board.html", "index.html", **front)
    if view.name == suites[0]:
        yield "index.html", render("board.html", "index.html", tab="index.html", **common, **front)
    costs = {kind: total_cost(row.get(f"{kind}_cost_usd") for row in rows) for kind in ("writing", "judging")}
    others: dict[str, dict[str, Any]] = {
        "checkpoints.html": {
            "curves": [(curve, curve_charts(curve)) for curve in series],
            "keys": ("judged", *BROKEN, "slop", "length"),
            "pages": {entrant.name: entrant.page for entrant in entrants},
        },
        "head-to-head.html": {"meetings": meetings, "stretches": stretches(entrants)},
        "criteria.html": {"criteria": criteria, "columns": extra},
        "genres.html": {"genres": genres},
        "side-by-side.html": _side_by_side(view, indexes),
        "judges.html": {"audit": audit, "charts": audit and audit_charts(audit)},
        "method.html": {
            "downloads": downloads,
            "costs": costs,
            "columns": coverage,
            "rules": score_rules(view),
            "worked": worked_draft(view),
            "explained": _explained(view, [column.figure for column in (*columns, *coverage)]),
        },
    }
    yield from (page(name, name, **values) for name, values in others.items() if name in tabs)
    for number, entrant in enumerate(entrants):
        yield page(
            "model.html",
            entrant.page,
            entrant=entrant,
            figures=[(column, column.cells[number]) for column in columns],
            criteria=criteria,
            genres=genres,
            record=meetings.get(entrant.key, {}).values(),
            index=indexes.get(entrant.key),
        )
    listed = matchups_by_draft(view)
    for key, index in indexes.items() if view.shows_pairs else ():
        values = {"entrant": view.by_key[key], "index": index, "matchups": listed.get(key, {})}
        yield page("draft-matchups.html", f"matchups/{key}.html", **values)
    yield from ((f"{view.name}/data/{download.name}", download.text) for download in downloads)


def _explained(view: SuiteView, shown: Sequence[Figure]) -> list[Figure]:
    return list(dict.fromkeys([view.figure("rank"), *shown, *view.setup.suite.own_figures.values()]))


def _side_by_side(view: SuiteView, indexes: Mapping[str, DraftIndex]) -> dict[str, Any]:
    iterations = view.setup.iterations
    return {
        "places": [
            (draft_slug(prompt_id, i), f"{title}, draft {i}" if len(iterations) > 1 else title)
            for prompt_id, title in view.titles.items()
            for i in iterations
        ],
        # For each model, a digit for each place: 1 where it has a draft.
        "written": {
            key: "".join("0" if draft["missing"] else "1" for draft in index["drafts"])
            for key, index in indexes.items()
        },
    }
