"""writebench audit"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from writebench_dagster.audit.calibration import metric_key
from writebench_dagster.audit.judges import audit_judges
from writebench_dagster.audit.wording import is_clear
from writebench_dagster.cli.findings import amount, plain, print_findings, print_section, text
from writebench_dagster.cli.output import Format, FormatOption, SuiteOption, print_json, say
from writebench_dagster.errors import InputError
from writebench_dagster.readers.ratings import read_scores
from writebench_dagster.text.wording import counted, dollars, listed

_LAB_ROWS = 24  # beyond this, other labs are shown only where the favour is clear


def audit(
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Audit this table (draft, model, judge, metric, score), not the workspace."
        ),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(help="With --scores: only this metric. Default: overall, or else the metrics' mean."),
    ] = None,
    suite: SuiteOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Measure the judges' bias and agreement from stored results. It makes no call."""
    if scores and suite:
        raise InputError("--suite audits the workspace and --scores audits a file. Give one of them.")
    if metric and not scores:
        raise InputError("--metric needs --scores. A workspace's audit is of the score that its board uses.")
    result = _of_file(scores, metric) if scores else _of_workspace(suite)
    if form is Format.json:
        print_json(result)
    else:
        _print(result)


def _of_file(path: Path, metric: str | None) -> dict[str, Any]:
    given = read_scores(path)
    if metric:
        metrics = sorted({score.metric for score in given.scores})
        wanted = {name for name in metrics if metric_key(name) == metric_key(metric)}
        if not wanted:
            raise InputError(f"{path} has no metric called {metric!r}. It has {listed(metrics, 30)}.")
        given = replace(given, scores=[score for score in given.scores if score.metric in wanted])
    return audit_judges(given)


def _of_workspace(suite: str | None) -> dict[str, Any]:
    from writebench_dagster.board.audit import audit_suite
    from writebench_dagster.workspace.opened import OpenWorkspace

    with OpenWorkspace.at() as workspace:
        return audit_suite(workspace.setup(suite))


def _print(result: dict[str, Any]) -> None:
    judges, judge = result["judges"], {"Judge": text("judge")}
    if not judges:
        say("\n".join(result["findings"]))
        return
    size = f"{counted(result['drafts'], 'draft')} by {counted(result['models'], 'model')}"
    say(f"{counted(len(judges), 'judge')} on {size}. Intervals are 95%.")
    labs = result["labs"]
    shown = labs if len(labs) <= _LAB_ROWS else [row for row in labs if row["own"] or is_clear(row, "bias")]
    rest = (
        "" if shown is labs else f" ({len(labs) - len(shown)} more, not clear of zero, are in --format json)"
    )
    print_section(
        f"Points that a judge adds to a lab's drafts{rest}",
        shown,
        judge | {"Lab": lambda row: row["lab"] + " (own)" * row["own"]},
        {"Models": plain("models"), "Points": amount("bias", "+.2f")},
    )
    print_section(
        "Level and spread. Offset and scale are against the other judges; separation is the share of "
        "variance that lies between models",
        judges,
        judge,
        {
            "Mean": plain("mean", ".2f"),
            "Offset": amount("offset", "+.2f"),
            "Scale": amount("scale"),
            "Separation": amount("separation", ".0%"),
        },
    )
    print_section(
        "Tastes, in points beyond what the other judges predict",
        judges,
        judge,
        {"Twice the length": amount("length", "+.2f"), "One s.d. more slop": amount("slop", "+.2f")},
    )
    own_pairs = {row["judge"]: row for row in result["own_lab_pairs"]}
    print_section(
        "Pairs: the share of a win that a draft gets for being",
        [row | own_pairs.get(row["judge"], {}) for row in judges if row["pairs"]],
        judge,
        {
            "Pairs": plain("pairs"),
            "Shown first": amount("position", "+.1%"),
            "From its lab": amount("bias", "+.1%"),
        },
    )
    print_section(
        "Calls",
        [row for row in judges if row["replies"]],
        judge,
        {
            "Replies": plain("replies"),
            "Unreadable": amount("unreadable", ".1%"),
            "Cost": lambda row: dollars(row["cost_usd"]),
        },
    )
    print_section(
        "Agreement on the order of drafts",
        result["agreement"],
        judge | {"With": text("other")},
        {"Drafts": plain("n"), "Spearman": amount("spearman")},
    )
    print_section(
        "The board with one judge left out",
        result["left_out"],
        {"Without": text("judge"), "By": text("board"), "First place": text("leader")},
        {"Models moved": plain("moved"), "Largest move": plain("largest_move")},
    )
    print_findings(result["findings"])
