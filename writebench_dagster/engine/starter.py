"""Have a model draft a voice's guides and tasks from past pieces, through the ledger."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.outcomes import Outcome, Purpose
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.records import Answer, Message
from writebench_dagster.suites.voice import starter
from writebench_dagster.suites.voice.folder import GUIDES
from writebench_dagster.suites.voice.starter import Split

T = TypeVar("T")
REPLY_TOKENS = 900


@dataclass
class Starter:
    caller: Caller
    model: Model
    data: Mapping[str, str]  # the suite's files
    split: Split
    purpose: Purpose
    remarks: list[str] = field(default_factory=list)
    _can_do_better: bool = False

    async def draft(self) -> dict[str, str] | None:
        """The folder's files by path, with the guides last. None if a call that matters is missing."""
        jobs = [*map(self._task, self.split.held_out), *map(self._guide, GUIDES)]
        drafted = {path: text for files in await self.caller.together(jobs) for path, text in files.items()}
        has_tasks = any(path.startswith("tasks/") for path in drafted)
        if self._can_do_better or not has_tasks or any(f"{guide}.md" not in drafted for guide in GUIDES):
            return None
        return {f"examples/{name}.md": text for name, text in self.split.examples.items()} | drafted

    async def _guide(self, guide: str) -> dict[str, str]:
        outcome = await self._ask((starter.guide_request(self.data, guide, self.split),), starter.read_guide)
        return {f"{guide}.md": self._labelled(outcome.value)} if outcome.value else {}

    async def _task(self, name: str) -> dict[str, str]:
        piece = self.split.held_out[name]
        asked = starter.task_request(self.data, piece)
        outcome = await self._ask((asked,), starter.read_commission)
        commission = outcome.value
        if commission and (borrowed := commission.borrowed(piece)):
            again = (asked, Message("assistant", outcome.text), starter.reword_request(self.data, borrowed))
            commission = (await self._ask(again, starter.read_commission)).value or commission
        task = commission.task(name, piece) if commission else None
        if commission and task is None:
            self.remarks.append(f"{name} is left out: its brief kept the piece's own phrasing.")
        elif commission and (dropped := len(commission.borrowed(piece))):
            self.remarks.append(
                f"tasks/{name}.md lost {dropped} sentence(s) that kept the piece's phrasing; "
                "add any missing facts in other words."
            )
        if task is None:
            return {}
        return {f"references/{name}.md": piece, f"tasks/{name}.md": self._labelled(task.markdown())}

    async def _ask(self, messages: tuple[Message, ...], read: Callable[[Answer], T]) -> Outcome[T]:
        outcome = await self.caller.ask(Request(self.model, messages), self.purpose, read, REPLY_TOKENS)
        self._can_do_better |= outcome.status in ("failed", "stopped")
        return outcome

    def _labelled(self, text: str) -> str:
        return f"<!-- Model-written, by {self.model.name}. Read it and make it yours. -->\n\n{text}"
