"""Writers: a model that is called turn by turn, a folder of texts, or a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose
from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.template import fill
from writebench_dagster.models.crew import Crew
from writebench_dagster.models.recipe import RecipeRun
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.readers.documents import read_document
from writebench_dagster.readers.text_folder import find_texts, other_documents
from writebench_dagster.records import LEAKED, Answer, Message, Piece, Prompt, Script, fingerprint
from writebench_dagster.store.imports import Imports
from writebench_dagster.suites.base import Rewritable, Suite
from writebench_dagster.suites.placeholders import bind_for_writer, column_fields, columns_of
from writebench_dagster.text.reasoning import has_leaked, without_reasoning

OVERFLOW = "context_overflow"
IMPORT = "import"  # the provider of a model that came from another tool's files


@dataclass(frozen=True)
class Written:
    status: str  # a row's status, or "stopped" if there is no row yet
    piece: Piece | None = None
    outcomes: tuple[Outcome[Any], ...] = ()
    origin: str = "call"
    flags: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Writer(Model, ABC):
    suite: Suite[Any]

    @property
    def is_imported(self) -> bool:
        return self.config.provider == IMPORT

    @property
    def called(self) -> list[Model]:
        """Everyone that it may call to get a draft written."""
        return [self]

    @property
    def why_absent(self) -> str | None:
        """Why it has none of the drafts that it was asked for, if the reason is its own."""
        return None

    @property
    def version(self) -> object:
        """A JSON value that changes whenever its sources may have, and is quick to find."""
        return None

    @cached_property
    def template(self) -> str | None:
        """The entry's own template, bound to the suite's columns."""
        own = self.config.template
        return own and bind_for_writer(own, ["prompt", *self.suite.prompt_columns])

    def script(self, prompt: Prompt, iteration: int) -> Script:
        """Give the suite's script, with its first turn in the entry's own wording if it has one."""
        script = self.suite.script(prompt, iteration)
        if not self.template:
            return script
        first, *rest = script.turns
        fields = column_fields(self.template, {"prompt": first.content} | columns_of(prompt))
        return replace(script, turns=(Message(first.role, fill(self.template, fields)), *rest))

    def source(self, prompt_id: str, iteration: int) -> str | None:
        """Give what a draft is made from, besides the suite's script. A change has it written again."""
        return self.template and self.script(self._prompts[prompt_id], iteration).turns[0].content

    @cached_property
    def _prompts(self) -> dict[str, Prompt]:
        return {prompt.id: prompt for prompt in self.suite.prompts}

    async def write(self, caller: Caller, prompt: Prompt, purpose: Purpose, may_call: bool = True) -> Written:
        """Write the draft of `purpose.iteration`. Without `may_call`, only what is in hand is used."""
        return await caller.admit(self, purpose, lambda: self._write(caller, prompt, purpose, may_call))

    @abstractmethod
    async def _write(self, caller: Caller, prompt: Prompt, purpose: Purpose, may_call: bool) -> Written: ...


@dataclass(frozen=True, eq=False)
class ModelWriter(Writer):
    """A language model, whose replies may also have been imported."""

    imports: Imports

    async def _write(self, caller: Caller, prompt: Prompt, purpose: Purpose, may_call: bool) -> Written:
        """Hold the script's conversation. Turns in the ledger are free, so it resumes where it stopped."""
        iteration = purpose.iteration
        script = self.script(prompt, iteration)
        record = self.imports.draft(self.key, prompt.text, iteration)
        # A JSON file can hold half of a surrogate pair, which a table cannot.
        imported = [text.encode(errors="replace").decode() for text in record.replies] if record else []
        said = list(script.opening)
        outcomes: list[Outcome[Answer]] = []
        replies: list[str] = []
        for number, turn in enumerate(script.turns):
            # In a conversation, each request is the start of the next.
            said.append(replace(turn, shared=len(turn.content)) if len(script.turns) > 1 else turn)
            if number < len(imported):
                replies.append(imported[number])
            else:
                request = Request(self, tuple(said), str(iteration))
                outcome = await caller.ask(request, purpose, self._read, self.suite.turn_tokens, may_call)
                outcomes.append(outcome)
                if outcome.value is None:
                    status = "absent" if outcome.status == "stopped" and not may_call else outcome.status
                    return Written(
                        status, None, tuple(outcomes), flags=(OVERFLOW,) if outcome.overflowed else ()
                    )
                if outcome.value.refused:
                    return Written("refused", None, tuple(outcomes))
                replies.append(outcome.value.text)
                if not replies[-1]:  # no conversation can go on from nothing
                    replies += [""] * (len(script.turns) - len(replies))
                    break
            said.append(Message("assistant", replies[-1]))
        answers = [outcome.value for outcome in outcomes if outcome.value]
        flags = {
            OVERFLOW: any(outcome.overflowed for outcome in outcomes),
            LEAKED: not self.suite.rules.strips_stored_reasoning and any(has_leaked(a.text) for a in answers),
        }
        return Written(
            "cut_off" if any(answer.cut_off for answer in answers) else "ok",
            self.suite.assemble(prompt, iteration, replies),
            tuple(outcomes),
            "import" if imported else "call",
            tuple(flag for flag, applies in flags.items() if applies),
        )

    def _read(self, answer: Answer) -> Answer:
        """Take any answer as the writer's result, an empty one too."""
        if not self.suite.rules.strips_stored_reasoning:
            return answer
        stripped = without_reasoning(answer.text, may_lack_opening=False)
        if stripped.is_unfinished:
            raise Unreadable("its reasoning never ended; raise its max_tokens")
        return replace(answer, text=stripped.text)


@dataclass(frozen=True, eq=False)
class FolderWriter(Writer):
    """Texts that were written already."""

    @property
    def why_absent(self) -> str:
        return f"its folder has no text named after a prompt, such as {self.suite.prompts[0].id}.txt"

    @property
    def version(self) -> object:
        found = ((path, path.stat()) for path in (*self._files.values(), *self.unread) if path.exists())
        return [(path.name, status.st_size, status.st_mtime_ns) for path, status in found]

    def source(self, prompt_id: str, iteration: int) -> str | None:
        path = self._files.get((prompt_id, iteration))
        return read_document(path) if path else None

    async def _write(self, caller: Caller, prompt: Prompt, purpose: Purpose, may_call: bool) -> Written:
        if not (text := self.source(prompt.id, purpose.iteration)):
            return Written("absent", origin="folder")
        return Written("ok", self.suite.from_text(prompt, purpose.iteration, text), origin="folder")

    @cached_property
    def unread(self) -> list[Path]:
        """The documents that this workspace's data skips, since judging them would cost money."""
        skipped = () if self.suite.rules.reads_documents else other_documents(self._folder, self._prompts)
        return [path for _, path in skipped]

    @cached_property
    def _files(self) -> dict[tuple[str, int], Path]:
        return find_texts(self._folder, self._prompts, self.suite.rules.reads_documents)

    @property
    def _folder(self) -> Path:
        return self.suite.root / Path(self.config.id).expanduser()


@dataclass(frozen=True, eq=False)
class RecipeWriter(Writer):
    """A recipe's best step, at the cost of all its calls."""

    find_crew: Callable[[], Crew]

    @property
    def called(self) -> list[Model]:
        crew = self.find_crew()
        return [crew.drafter, crew.editor, *crew.judges]

    def source(self, prompt_id: str, iteration: int) -> str | None:
        return self._fingerprint

    async def _write(self, caller: Caller, prompt: Prompt, purpose: Purpose, may_call: bool) -> Written:
        if not may_call:
            return Written("absent")
        run = RecipeRun(self.suite, caller, self.find_crew(), prompt, purpose)
        await run.write()
        # A row takes its error and its settings from the last outcome.
        outcomes = run.outcomes.values()
        if setback := run.setback:
            return Written(setback.status, None, (*outcomes, Outcome("failed", error=setback.error)))
        if ranked := run.ranked():
            best = ranked[0][0]
            flags = ("recipe stage missing",) if any(step.fault for step in run.steps) else ()
            return Written("ok", best.piece, (*outcomes, Outcome("ok", sent=best.sent)), flags=flags)
        status = "refused" if all(step.is_refused for step in run.steps) else "given_up"
        return Written(status, None, (*outcomes, Outcome("given_up", error=run.steps[0].fault)))

    @cached_property
    def _fingerprint(self) -> str:
        """The board's panel and weights are left out: a new judge re-judges the pieces, as anyone's."""
        assert self.config.recipe and isinstance(self.suite, Rewritable)
        crew = self.find_crew()
        who = [crew.drafter, crew.editor, *(crew.judges if self.config.recipe.judges else ())]
        wording = list(self.suite.recipe.wording)
        return fingerprint([(each.key, each.max_tokens) for each in who], crew.drafts, crew.rounds, wording)
