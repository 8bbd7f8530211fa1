"""Write a piece in a person's voice."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from writebench_dagster.api import arguments
from writebench_dagster.api.handover import BRIEF, Handover, hand_over, save_piece
from writebench_dagster.api.piece_files import FORMATS
from writebench_dagster.api.records import NOT_IN_JSON, Spending, Terms, spending_fields
from writebench_dagster.api.spending import Work, spend
from writebench_dagster.api.write_crew import choose_crew
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.config.load import CONFIG_NAME, Settings
from writebench_dagster.config.schema import RecipeConfig
from writebench_dagster.config.validation import validate
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import limits_of
from writebench_dagster.models.recipe import RecipeRun
from writebench_dagster.readers.documents import read_document
from writebench_dagster.readers.files import read_bytes
from writebench_dagster.readers.past.markup import read_piece
from writebench_dagster.suites.base import Rewritable
from writebench_dagster.suites.recipe import Brief, Edit
from writebench_dagster.text.wording import counted
from writebench_dagster.workspace.opened import OpenWorkspace

PIECES = "pieces"
_EARLIER_RECIPE = (
    "This workspace has the earlier recipe, which cannot revise, mend claims, offer titles or choose models "
    "from the board. `writebench run --upgrade-data` moves it on, and shows the price first."
)
# A mistyped path must not be paid for as if it were the brief.
_LOOKS_LIKE_A_PATH = re.compile(r"[!-~]+|.*\.(?:md|markdown|txt|html?|docx?|pdf|rtf)", re.I)


@dataclass(frozen=True, kw_only=True)
class WriteResult(Handover, Spending):
    """docs/write.md describes the fields. While there is no finished piece, `piece` is None."""

    folder: Path | None = None
    unfinished: str | None = field(default=None, metadata=NOT_IN_JSON)  # why there is no piece

    @property
    def complete(self) -> bool:
        return super().complete and not self.unfinished

    def to_json(self) -> Any:
        whole = super().to_json() | {"folder": self.folder and str(self.folder)}
        left_out = vars(Handover()).keys() - {"piece"} if self.piece is None else ()
        return {name: value for name, value in whole.items() if name not in left_out}


@dataclass(frozen=True)
class Writing(Work[tuple[RecipeRun, Handover]]):
    brief: Brief
    choices: Mapping[str, Any]  # the keys of a recipe; None leaves one as the config has it
    take: int
    edit: Edit | None = None

    def __post_init__(self) -> None:
        idle = [key for key, value in self.choices.items() if value is not None and key != "editor"]
        if self.edit and idle:
            raise InputError(
                f"A revision is the editor's work alone, so drop --{idle[0].replace('judges', 'judge')}."
            )

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> tuple[RecipeRun, Handover]:
        run, why = self._prepared(workspace, caller)
        return run, caller.run(hand_over(run, self.edit, why))

    def dry_run(self, workspace: OpenWorkspace, caller: DryRunCaller) -> str:
        run, why = self._prepared(workspace, caller)
        caller.run(hand_over(run, self.edit, why))
        crew = run.crew
        if self.edit:
            return "\n".join(filter(None, [f"{crew.editor.name} will revise your version.", why]))
        plan = (
            f"{counted(crew.drafts, 'draft')} of {run.recipe.target(run.prompt):,} words "
            f"by {crew.drafter.name}; a merge and {counted(crew.rounds, 'round')} of rewriting "
            f"by {crew.editor.name}; judged by {', '.join(judge.name for judge in crew.judges)}."
        )
        why = _EARLIER_RECIPE if run.recipe.is_earlier else why
        return "\n".join(filter(None, [plan, why, *run.suite.notes, *limits_of(crew.judges)]))

    def _prepared(self, workspace: OpenWorkspace, caller: Caller) -> tuple[RecipeRun, str]:
        setups = map(workspace.setup, workspace.config.suites)
        setup = next((setup for setup in setups if isinstance(setup.suite, Rewritable)), None)
        if setup is None or not isinstance(setup.suite, Rewritable):
            raise InputError(
                f"{CONFIG_NAME} has no voice to write in. Make one with `writebench init --voice`."
            )
        if self.edit and setup.suite.recipe.is_earlier:
            raise InputError(_EARLIER_RECIPE)
        recipes = (e.recipe.model_dump() for e in workspace.config.models if e.recipe and not e.frozen)
        chosen = {key: value for key, value in self.choices.items() if value is not None}
        recipe = validate(RecipeConfig, next(recipes, {}) | chosen, "write")
        crew, why = choose_crew(setup, recipe, needs_drafter=not self.edit)
        purpose = Purpose(setup.name, "write", iteration=self.take)
        run = RecipeRun(setup.suite, caller, crew, setup.suite.recipe.prompt(self.brief), purpose)
        setup.data.pin()
        return run, why


def read_brief(brief: object, research: object, words: int | None, revised: Path | None = None) -> Brief:
    """Read a brief from its file, or take a text for the brief itself. A revision may have neither."""
    files = research if isinstance(research, Iterable) and not isinstance(research, str) else [research]
    paths = [] if research is None else [arguments.path("research", each) for each in files]
    facts = {str(path): read_document(path) for path in paths}
    words = None if words is None else arguments.whole("words", words, 1)
    if brief is None:
        if revised is None:
            raise InputError("Say what to write, in quotes or in a file, or name a piece with --revise.")
        if (folder := _piece_folder(revised)) is None:
            return Brief(revised.stem, None, str(revised), words, facts)
        brief = folder / BRIEF
    if isinstance(brief, str) and not (os.path.exists(brief) or _LOOKS_LIKE_A_PATH.fullmatch(brief)):
        text = arguments.text("brief", brief)
        return Brief(" ".join(text.split()[:6]), text, "BRIEF", words, facts)
    path = arguments.path("brief", brief)
    return Brief(path.stem, read_document(path), str(path), words, facts)


def read_edit(revised: Path | None, note: object, words: int | None) -> Edit | None:
    if revised is None and note is None:
        return None
    if revised is None or note is None or not (note := arguments.text("note", note).strip()):
        raise InputError('--revise and --note go together, as in --revise piece.md --note "shorter".')
    if not (text := read_piece(read_bytes(revised), revised, keeps_links=True).text):
        raise InputError(f"{revised} is empty. Name the file that holds your version of the piece.")
    return Edit(text, note, words)


def read_formats(also: arguments.Names) -> list[str]:
    for name in (formats := arguments.names("also", also)):
        if name not in FORMATS:
            raise InputError(f"also takes {' or '.join(FORMATS)}, not {name!r}.")
    return formats


def usual_folder(root: Path, brief: Brief, revised: Path | None) -> Path:
    name = brief.name
    if revised:
        name = re.sub(
            r"(-revised(-\d+)?)?$", "-revised", (_piece_folder(revised) or revised).stem[:50], count=1
        )
    return root / PIECES / (re.sub(r"[\W_]+", "-", name.lower()).strip("-")[:60] or "piece")


def write(
    settings: Settings, work: Writing, folder: Path, formats: Sequence[str], terms: Terms
) -> WriteResult:
    done, spending = spend(settings, work, terms)
    if done is None:
        return WriteResult(**spending_fields(spending))
    run, handover = done
    saved = save_piece(run, handover, folder, formats)
    unfinished = None if handover.piece is not None else _why_unfinished(run)
    return WriteResult(**spending_fields(spending), **vars(handover), folder=saved, unfinished=unfinished)


def _piece_folder(file: Path) -> Path | None:
    """Find the folder that `write` made, if this file is in one and its brief was kept."""
    return next((folder for folder in file.resolve().parents[:2] if (folder / BRIEF).is_file()), None)


def _why_unfinished(run: RecipeRun) -> str:
    if run.setback:
        return "Run the same command again to go on."
    faults = "; ".join(dict.fromkeys(step.fault for step in run.steps if step.fault))
    return f"The revision is unusable: {faults}." if run.edit else f"No draft was scored: {faults}."
