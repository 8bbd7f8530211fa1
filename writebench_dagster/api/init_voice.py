"""Start a voice folder that a model drafts from past pieces."""

import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from writebench_dagster.api.records import Observer, Spending, Terms, spending_fields
from writebench_dagster.api.spending import Work, spend
from writebench_dagster.board.notes import one_lab_notes
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.config.editing import save_config
from writebench_dagster.config.load import CONFIG_NAME, settings_from
from writebench_dagster.errors import InputError
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.rating.intervals import MIN_PROMPTS
from writebench_dagster.readers.past.collection import read_past_pieces
from writebench_dagster.readers.past.post import Post, Withheld
from writebench_dagster.records import Answer, Message
from writebench_dagster.suites.voice import setup as voice
from writebench_dagster.suites.voice.drafting import Drafted, T, VoiceDrafter
from writebench_dagster.suites.voice.examples import named_sample
from writebench_dagster.suites.voice.starter import GUIDE_TOKENS, Split, split_pieces
from writebench_dagster.text.wording import counted, listed
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup

REPLY_TOKENS = 900
_WITHHELD_AS = {
    Withheld.unpublished: "unpublished",
    Withheld.private: "private",
    Withheld.subscribers: "for subscribers only",
}


@dataclass(frozen=True)
class VoiceOrder:
    source: Path
    model: str | None
    tasks: int | None
    form: str | None
    include: Collection[Withheld]
    leave_out: Collection[str]  # words of a title, a path or an author's name


@dataclass(frozen=True, kw_only=True)
class StartedVoice(Spending):
    folder: str  # as the config names it
    is_made: bool


@dataclass(frozen=True)
class Drafting(Work[Drafted]):
    split: Split
    model: str | None
    needs_consent = True  # a person's pieces leave their machine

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
        return "\n".join(_disclosure(self.split, workspace.setup(voice.SUITE), self._model(workspace)))

    def _model(self, workspace: OpenWorkspace) -> Model:
        return workspace.setup(voice.SUITE).roster.crew_choices.editor(self.model)


def draft_voice(root: Path, order: VoiceOrder, terms: Terms) -> StartedVoice:
    """Have a model draft the guides and tasks from past pieces."""
    config = root / CONFIG_NAME
    name, text = voice.voice_folder_name(config), voice.config_with_voice(config)
    voice.config_with_voice(config, with_author=True)  # raises now, and not after the calls are paid for
    split = split_pieces(_wanted_posts(order, terms.observer), order.tasks, str(order.source))
    voice.check_unstarted(root / name, split.files)
    settings = settings_from(tomllib.loads(text), root.resolve())
    if not (terms.dry_run or config.exists()):
        save_config(config, text)
        terms.observer.note(f"Wrote {CONFIG_NAME}, which names the models and the key that they need.")
    for sentence in split.skipped:
        terms.observer.note(sentence)
    drafted, spending = spend(settings, Drafting(split, order.model), terms)
    for sentence in drafted.remarks if drafted else ():
        terms.observer.note(sentence)
    if drafted and drafted.files:
        if drafted.tasks < MIN_PROMPTS <= len(split.held_out):
            terms.observer.note(_too_few(drafted.tasks))
        voice.add_files(root / name, voice.starting_files(form=order.form) | drafted.files)
        save_config(config, voice.config_with_voice(config, with_author=True))
    return StartedVoice(**spending_fields(spending), folder=name, is_made=bool(drafted and drafted.files))


def _wanted_posts(order: VoiceOrder, observer: Observer) -> list[Post]:
    found = read_past_pieces(order.source)
    posts = found.posts
    for sentence in found.skipped:
        observer.note(sentence)
    for kind in (kind for kind in Withheld if kind not in order.include):
        if held := [post.source for post in posts if post.withheld is kind]:
            observer.note(
                f"Left out ({_WITHHELD_AS[kind]}): {listed(held)}. To use such pieces, add --include {kind}."
            )
        posts = [post for post in posts if post.withheld is not kind]
    for words in order.leave_out:
        if not any(post.is_called(words) for post in found.posts):
            raise InputError(f"--leave-out {words!r} matches no title, file or author. Check its spelling.")
        if named := [post.source for post in posts if post.is_called(words)]:
            observer.note(f"Left out, as you asked: {listed(named)}.")
        posts = [post for post in posts if not post.is_called(words)]
    if len(authors := sorted({post.author for post in posts if post.author})) > 1:
        observer.note(
            f"These pieces are by {listed(authors)}. For one voice, name the others with --leave-out."
        )
    return posts


def _disclosure(split: Split, setup: SuiteSetup, drafter: Model) -> Iterator[str]:
    """Say which pieces go to whom, now and in later commands."""

    def pieces(names: Iterable[str]) -> Iterator[str]:
        for post in (split.posts[name] for name in sorted(names)):
            yield f"  {post.source}" + (f" ({_WITHHELD_AS[post.withheld]})" if post.withheld else "")

    # A folder's or a recipe's row is left out: it is no one to send to.
    choices = setup.roster.crew_choices
    on_board = {writer.key for writer in setup.roster.writers}
    writers = [model for model in choices.models if model.key in on_board]
    sample = named_sample(split.examples, setup.suite.options.example_tokens)
    for_guides = named_sample(split.examples, GUIDE_TOKENS)
    yield f"Sent now to {_addressed([drafter])}, to draft your two guides:"
    yield from pieces(for_guides)
    yield "Sent to it too, to make a task of each, and later to the judges, to give you a score of your own:"
    yield from pieces(split.held_out)
    yield "Sent to every writer and judge when you run or write, with the guides and the tasks' facts:"
    yield from pieces(sample)
    if unsent := len(split.examples.keys() - sample.keys() - for_guides.keys()):
        yield f"Kept in the voice folder and sent to no one: {counted(unsent, 'more piece')}."
    yield f"Writers: {_addressed(writers)}. Judges: {_addressed(setup.roster.panel)}."
    if len(split.held_out) < MIN_PROMPTS:
        yield _too_few(len(split.held_out))
    yield from (f"Warning: {sentence}" for sentence in one_lab_notes(setup))


def _too_few(tasks: int) -> str:
    return (
        f"Warning: with {counted(tasks, 'task')}, the board cannot say how sure it is. "
        f"That takes {MIN_PROMPTS}: bring more pieces, or write more tasks before you run."
    )


def _addressed(models: Iterable[Model]) -> str:
    by_host: dict[str, list[str]] = {}
    for model in (model for model in models if not model.config.frozen):
        by_host.setdefault(f"at {model.host}" if model.host else "on this machine", []).append(model.name)
    return "; ".join(f"{', '.join(names)} {host}" for host, names in by_host.items()) or "none yet"
