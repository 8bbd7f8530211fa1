"""writebench write"""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from writebench_dagster.cli import spending
from writebench_dagster.cli.output import (
    INCOMPLETE,
    BudgetOption,
    DryRunOption,
    Format,
    FormatOption,
    RetryOption,
    YesOption,
    note,
    print_json,
    say,
)
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.config.schema import RecipeConfig
from writebench_dagster.engine.estimate import check_callable
from writebench_dagster.engine.handover import HANDOVER, PIECE, describe, hand_over, keep
from writebench_dagster.engine.outcomes import Purpose
from writebench_dagster.engine.recipe import RecipeRun
from writebench_dagster.engine.recipe_crew import crew_for
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.errors import InputError
from writebench_dagster.readers.documents import read_document
from writebench_dagster.suites.voice.tasks import MOST_WORDS, Task, parse_task, tidy
from writebench_dagster.text.style import STYLE_LIMITS

PIECES = Path("pieces")
# A mistyped path must not be paid for as if it were the brief.
_LOOKS_LIKE_A_PATH = re.compile(r"[!-~]+|.*\.(?:md|markdown|txt|html?|docx?|pdf|rtf)", re.I)


def write(
    brief: Annotated[
        str, typer.Argument(help="A file that says what to write, or the brief itself in quotes.")
    ],
    research: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Facts to write from; may be repeated.")
    ] = None,
    words: Annotated[
        int | None, typer.Option(min=1, max=MOST_WORDS, help="The target length, in place of the brief's.")
    ] = None,
    drafter: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who drafts. Default: the cheapest model.")
    ] = None,
    editor: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who merges and rewrites. Default: the dearest model or judge."),
    ] = None,
    judges: Annotated[
        list[str] | None,
        typer.Option("--judge", metavar="NAME", help="Who scores; may be repeated. Default: the panel."),
    ] = None,
    drafts: Annotated[int | None, typer.Option(min=1, max=30, help="How many drafts. Default: 10.")] = None,
    rounds: Annotated[
        int | None, typer.Option(min=0, max=3, help="Rounds of review and rewrite. Default: 1.")
    ] = None,
    take: Annotated[
        int, typer.Option(min=1, help="A new number pays for fresh drafts of the same brief.")
    ] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to put it. Default: pieces/<the brief's name>.")
    ] = None,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    retry_failed: RetryOption = False,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Write a piece in your voice: many cheap drafts, scored, merged by a strong model and reviewed.

    The config's first recipe model, if it has one, gives the defaults.
    """
    task = _read_task(brief, research or [], words)
    chosen = {"drafter": drafter, "editor": editor, "judges": judges, "drafts": drafts, "rounds": rounds}
    choices = {key: value for key, value in chosen.items() if value not in (None, [])}

    with Workspace.at(rehearsal=True) as workspace:
        rehearsal = _prepare(workspace, task, choices, take, budget, retry_failed)
        rehearsal.caller.run(hand_over(rehearsal))
    check_callable(rehearsal.caller, rehearsal.caller.called.values(), needs_keys=not dry_run)
    note(_describe_plan(rehearsal))
    if dry_run:
        if form is Format.json:
            print_json(spending.totals(rehearsal.caller.total))
        else:
            say(spending.describe_estimate(rehearsal.caller))
        return
    if spending.would_ask(yes):
        spending.confirm(rehearsal.caller)

    with Workspace.at() as workspace:
        run = _prepare(workspace, task, choices, take, budget, retry_failed)
        workspace.keep_suite_data(run.purpose.suite)
        with spending.progress(run.caller):
            handover = run.caller.run(hand_over(run))
    folder = keep(run, handover, out.resolve() if out else PIECES / _folder_name(task))
    if form is Format.json:
        print_json(
            {
                **spending.totals(run.caller.total),
                "folder": folder and str(folder),
                "piece": None,
                **(handover or {}),
            }
        )
    else:
        if handover and folder:
            say(f"{handover['piece']}\n\n{describe(handover)}\n")
            say(f"The piece is in {folder / PIECE}, and this review in {folder / HANDOVER}.")
        say(spending.describe_totals(run.caller.total))
    has_problems = spending.report_problems(run.caller, command="write")
    if not handover:
        faults = "; ".join(dict.fromkeys(stage.fault for stage in run.stages if stage.fault))
        why = "Run the same command again to go on." if run.setback else f"No draft was scored: {faults}."
        note(
            f"There is no finished piece. {why}" + (f" The stages so far are in {folder}." if folder else "")
        )
    if has_problems or not handover:
        raise typer.Exit(INCOMPLETE)


def _read_task(brief: str, research: list[Path], words: int | None) -> Task:
    length = str(words) if words else None
    if os.path.exists(brief) or _LOOKS_LIKE_A_PATH.fullmatch(brief):
        task = parse_task(Path(brief).stem, read_document(brief), brief, length)
    else:
        task = parse_task(" ".join(brief.split()[:6]), brief, "BRIEF", length)
    for path in research:
        if not (facts := tidy(read_document(path))):
            raise InputError(f"{path} is empty. Put the research in it, or leave it out.")
        task = task.with_research(facts)
    return task


def _prepare(
    workspace: Workspace, task: Task, choices: dict[str, Any], take: int, budget: float | None, retry: bool
) -> RecipeRun:
    benches = map(workspace.bench, workspace.config.suites)
    bench = next((bench for bench in benches if bench.suite.recipe), None)
    if bench is None or bench.suite.recipe is None:
        raise InputError(f"{CONFIG_NAME} has no voice to write in. Make one with `writebench init --voice`.")
    recipes = (entry.recipe for entry in workspace.config.models if entry.recipe and not entry.frozen)
    recipe = next(recipes, RecipeConfig.model_validate({})).model_copy(update=choices)
    caller = spending.command_caller(workspace, budget, retry)
    purpose = Purpose(bench.name, "write", iteration=take)
    return RecipeRun(bench, caller, crew_for(bench, recipe), bench.suite.recipe.prompt(task), purpose)


def _describe_plan(run: RecipeRun) -> str:
    crew = run.crew
    plan = (
        f"{crew.drafts} drafts of {run.recipe.target(run.prompt):,} words by {crew.drafter.name}; "
        f"a merge and {crew.rounds} round(s) of rewriting by {crew.editor.name}; "
        f"judged by {', '.join(judge.name for judge in crew.judges)}."
    )
    has_style_judge = any(judge.config.provider == "builtin" for judge in crew.judges)
    return "\n".join([plan, *run.suite.notes, *[STYLE_LIMITS] * has_style_judge])


def _folder_name(task: Task) -> str:
    return re.sub(r"[\W_]+", "-", task.id.lower()).strip("-")[:60] or "piece"
