"""Start a voice folder that a model drafts from past pieces."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from writebench_dagster.api.records import Spending, Terms, spending_fields
from writebench_dagster.api.spending import Work, spend
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.config.editing import save_config
from writebench_dagster.config.load import CONFIG_NAME, settings_from
from writebench_dagster.errors import InputError
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.records import Answer, Message
from writebench_dagster.suites.voice import setup as voice
from writebench_dagster.suites.voice.drafting import Drafted, T, VoiceDrafter
from writebench_dagster.suites.voice.folder import read_documents
from writebench_dagster.suites.voice.starter import Split, split_pieces
from writebench_dagster.workspace.opened import OpenWorkspace

REPLY_TOKENS = 900


@dataclass(frozen=True, kw_only=True)
class StartedVoice(Spending):
    folder: str  # as the config names it
    is_made: bool


@dataclass(frozen=True)
class Drafting(Work[Drafted]):
    split: Split
    model: str | None

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> Drafted:
        setup, model = workspace.setup(voice.SUITE), self._model(workspace)
        purpose = Purpose(setup.name, "init")
        statuses: set[str] = set()

        async def ask(messages: tuple[Message, ...], read: Callable[[Answer], T]) -> tuple[T | None, str]:
            outcome = await caller.ask(Request(model, messages), purpose, read, REPLY_TOKENS)
            statuses.add(outcome.status)
            return outcome.value, outcome.text

        setup.data.pin()
        drafter = VoiceDrafter(setup.suite.files, self.split, model.name, ask)
        parts = caller.run(caller.together(drafter.jobs()))
        # A call that another run may get answered would leave a poorer voice for good.
        return drafter.gathered(parts, not statuses.isdisjoint({"failed", "stopped"}))

    def dry_run(self, workspace: OpenWorkspace, caller: DryRunCaller) -> str:
        self.perform(workspace, caller)
        return (
            f"{self._model(workspace).name} will draft two guides from {len(self.split.examples)} of your "
            f"pieces, and a task from each of {len(self.split.held_out)} others."
        )

    def _model(self, workspace: OpenWorkspace) -> Model:
        return workspace.setup(voice.SUITE).roster.crew_choices.editor(self.model)


def draft_voice(root: Path, source: Path, model: str | None, tasks: int | None, terms: Terms) -> StartedVoice:
    """Have a model draft the guides and tasks from the past pieces in `source`."""
    if not source.is_dir():
        raise InputError(f"--from {source} is not a folder. Name the folder that holds your past pieces.")
    config = root / CONFIG_NAME
    name, text = voice.voice_folder_name(config), voice.config_with_voice(config)
    voice.config_with_voice(config, with_author=True)  # raises now, and not after the calls are paid for
    split = split_pieces(read_documents(source), tasks, str(source))
    voice.check_unstarted(root / name, split.files)
    settings = settings_from(tomllib.loads(text), root.resolve())
    if not (terms.dry_run or config.exists()):
        save_config(config, text)
        terms.observer.note(f"Wrote {CONFIG_NAME}, which names the models and the key that they need.")
    for sentence in split.skipped:
        terms.observer.note(sentence)
    drafted, spending = spend(settings, Drafting(split, model), terms)
    for sentence in drafted.remarks if drafted else ():
        terms.observer.note(sentence)
    if drafted and drafted.files:
        voice.add_files(root / name, voice.starting_files() | drafted.files)
        save_config(config, voice.config_with_voice(config, with_author=True))
    return StartedVoice(**spending_fields(spending), folder=name, is_made=bool(drafted and drafted.files))
