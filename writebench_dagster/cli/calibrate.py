"""writebench calibrate"""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from writebench_dagster.audit import calibration
from writebench_dagster.audit.inputs import OVERALL, HumanRatings, Scale, Score
from writebench_dagster.cli.findings import amount, plain, print_findings, print_section, text
from writebench_dagster.cli.output import Format, FormatOption, SuiteOption, print_json, say
from writebench_dagster.errors import InputError
from writebench_dagster.readers.ratings import read_human_ratings, read_scores
from writebench_dagster.text.wording import counted

if TYPE_CHECKING:
    from writebench_dagster.workspace.setup import SuiteSetup

_NUMBER = r"(-?\d{1,9}(?:\.\d+)?)"


def calibrate(
    more: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="More files of human ratings.")
    ] = None,
    human: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Human ratings, or a folder of them. Default: those from `writebench rate`."
        ),
    ] = None,
    scores: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take the judges' scores from this table, not the workspace."),
    ] = None,
    before: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Earlier scores, to see whether agreement rose.")
    ] = None,
    human_scale: Annotated[
        str | None, typer.Option(metavar="LOW-HIGH", help="Such as 1-5; for offsets.")
    ] = None,
    judge_scale: Annotated[
        str | None, typer.Option(metavar="LOW-HIGH", help="With --scores; such as 0-100.")
    ] = None,
    teach: Annotated[
        bool,
        typer.Option("--teach", help="Turn some of the ratings into scored examples for a voice's judges."),
    ] = False,
    suite: SuiteOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Set each judge, and the panel, against people's ratings. It makes no call."""
    files = [*(human or ()), *(more or ())]
    theirs, judges = _scale(human_scale, "--human-scale"), _scale(judge_scale, "--judge-scale")
    if teach:
        if scores or before or judges:
            raise InputError(
                "--teach works on a workspace's own scores. Drop --scores, --before and --judge-scale."
            )
        _teach(suite, files, theirs, form)
        return
    earlier = read_scores(before).scores if before else []
    if scores is None:
        if judges:
            raise InputError("--judge-scale needs --scores. A workspace knows its judges' scale.")
        result = _of_workspace(suite, files, theirs, earlier)
    elif suite:
        raise InputError(
            "--suite takes scores from the workspace and --scores from a file. Give one of them."
        )
    elif not files:
        raise InputError("--scores needs --human FILE, with the columns draft, rater, metric, score.")
    else:
        given = read_scores(scores)
        metrics = {OVERALL, *(score.metric for score in given.scores)}
        scales = dict.fromkeys(metrics, judges) if judges else None
        result = calibration.calibrate(given.scores, _people(files, theirs), scales, earlier)
        result["findings"] = [*given.notes, *result["findings"]]
    if form is Format.json:
        print_json(result)
    else:
        _print(result)


def _scale(typed: str | None, option: str) -> Scale | None:
    if typed is None:
        return None
    ends = re.fullmatch(rf"{_NUMBER} *(?:-|–|to|\.\.) *{_NUMBER}", typed.strip())
    if not ends or float(ends[1]) >= float(ends[2]):
        raise InputError(f"{option} is {typed!r}. Write the lowest and the highest score, such as 1-5.")
    return float(ends[1]), float(ends[2])


def _people(files: list[Path], scale: Scale | None) -> HumanRatings:
    people = read_human_ratings(files)
    for rating in people.scores:
        if scale and not rating.scale and not scale[0] <= rating.score <= scale[1]:
            raise InputError(
                f"{rating.rater} gave {rating.draft} {rating.score:g}, which is outside --human-scale."
            )
    return replace(people, scores=tuple(replace(each, scale=each.scale or scale) for each in people.scores))


def _of_workspace(
    suite: str | None, files: list[Path], scale: Scale | None, earlier: list[Score]
) -> dict[str, Any]:
    from writebench_dagster.board.calibration import calibrate_suite
    from writebench_dagster.workspace.opened import OpenWorkspace

    with OpenWorkspace.at() as workspace:
        setup = workspace.setup(suite)
        return calibrate_suite(setup, _ratings_of(setup, files, scale), earlier)


def _teach(suite: str | None, files: list[Path], scale: Scale | None, form: Format) -> None:
    from writebench_dagster.board.teaching import teach
    from writebench_dagster.workspace.opened import OpenWorkspace

    with OpenWorkspace.at() as workspace:
        setup = workspace.setup(suite)
        written = teach(setup, _ratings_of(setup, files, scale))
    paths = [Path(os.path.relpath(path, workspace.root)) for path in written]
    if form is Format.json:
        print_json({"suite": setup.name, "examples": [path.as_posix() for path in paths]})
        return
    named = f" --suite {suite}" if suite else ""
    say(
        f"Added {counted(len(paths), 'scored example')} to {paths[0].parent}/. Every judge will be sent them."
    )
    say(f"Next, `writebench run{named}` judges the drafts again, and shows the price first.")
    say(f"Then `writebench calibrate{named}` measures the change on the ratings that were kept back.")


def _ratings_of(setup: "SuiteSetup", files: list[Path], scale: Scale | None) -> HumanRatings:
    from writebench_dagster.board.calibration import ratings_folder

    collected = [folder] if (folder := ratings_folder(setup)).is_dir() else []
    people = _people(files or collected, scale)
    if not people.drafts:
        raise InputError(
            f"There are no human ratings for {setup.name} yet. Collect some with `writebench rate`, "
            "or name a file that has some with --human."
        )
    return people


def _print(result: dict[str, Any]) -> None:
    judge, metric = {"Judge": text("judge")}, {"Metric": text("metric")}
    say(f"People and judges have {counted(result['drafts'], 'draft')} in common. Intervals are 95%.")
    print_section(
        "Judges against the people's mean. Offset is the judge's score less theirs, on their scale",
        result["agreement"],
        metric | judge,
        {"Drafts": plain("n"), "Spearman": amount("spearman"), "Offset": amount("offset", "+.2f")},
    )
    print_section(
        "Pairs in which the judge scored higher the draft that a person chose",
        result["pairwise"],
        judge,
        {"Pairs": plain("n"), "Agreement": amount("agreement", ".0%")},
    )
    print_section(
        "People against each other (Krippendorff's ordinal alpha)",
        [row for row in result["raters"] if row["raters"] > 1],
        metric,
        {"Raters": plain("raters"), "Rated twice or more": plain("shared"), "Alpha": plain("alpha", ".2f")},
    )
    print_section(
        "The panel's Spearman with people (for pairs, its agreement), before and after the last change",
        result["change"],
        metric,
        {
            "Before": plain("before", ".2f"),
            "After": plain("after", ".2f"),
            "Change": amount("change", "+.2f"),
        },
    )
    print_section(
        "Where judges and people differ most. Gap is the judges' percentile less the people's",
        result["differences"],
        {"Draft": text("draft"), "Model": text("model"), "Prompt": text("prompt_id")} | metric,
        {"People": plain("people", ".1f"), "Judges": plain("judges", ".1f"), "Gap": plain("gap", "+.0f")},
    )
    print_findings(result["findings"])
