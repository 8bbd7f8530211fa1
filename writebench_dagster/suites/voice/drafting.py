"""The conversation in which a model drafts a voice's guides and tasks from past pieces."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from writebench_dagster.records import Answer, Message
from writebench_dagster.suites.voice import starter
from writebench_dagster.suites.voice.folder import GUIDES
from writebench_dagster.suites.voice.starter import Split

T = TypeVar("T")


class Ask(Protocol):
    async def __call__(
        self, messages: tuple[Message, ...], read: Callable[[Answer], T]
    ) -> tuple[T | None, str]:
        """Get what `read` makes of the model's reply, and the reply itself."""


@dataclass(frozen=True)
class Drafted:
    files: dict[str, str] = field(default_factory=dict)  # by path in the voice folder
    remarks: tuple[str, ...] = ()

    @property
    def tasks(self) -> int:
        return sum(path.startswith("tasks/") for path in self.files)


@dataclass(frozen=True)
class VoiceDrafter:
    data: Mapping[str, str]  # the suite's files
    split: Split
    model: str
    ask: Ask

    def jobs(self) -> list[Awaitable[Drafted]]:
        """Start on each task, and then on the guides."""
        return [*map(self._task, self.split.held_out), *map(self._guide, GUIDES)]

    def gathered(self, parts: Sequence[Drafted], may_do_better: bool) -> Drafted:
        """Put the parts together, with the guides last. There are no files unless they make a whole voice."""
        files = {path: text for part in parts for path, text in part.files.items()}
        remarks = tuple(sorted(remark for part in parts for remark in part.remarks))
        has_tasks = any(part.tasks for part in parts)
        if may_do_better or not has_tasks or any(f"{guide}.md" not in files for guide in GUIDES):
            return Drafted(remarks=remarks)
        return Drafted(
            {f"examples/{name}.md": text for name, text in self.split.examples.items()} | files, remarks
        )

    async def _guide(self, guide: str) -> Drafted:
        text, _ = await self.ask((starter.guide_request(self.data, guide, self.split),), starter.read_guide)
        return Drafted({f"{guide}.md": self._labelled(text)} if text else {})

    async def _task(self, name: str) -> Drafted:
        piece = self.split.held_out[name]
        asked = starter.task_request(self.data, piece)
        commission, reply = await self.ask((asked,), starter.read_commission)
        if commission is None:
            return Drafted()
        if borrowed := commission.borrowed(piece):
            again = (asked, Message("assistant", reply), starter.reword_request(self.data, borrowed))
            commission = (await self.ask(again, starter.read_commission))[0] or commission
        if (task := commission.task(name, piece)) is None:
            return Drafted(remarks=(f"{name} is left out: its brief kept the piece's own phrasing.",))
        files = {f"references/{name}.md": piece, f"tasks/{name}.md": self._labelled(task.markdown())}
        if dropped := len(commission.borrowed(piece)):
            lost = f"tasks/{name}.md lost {dropped} sentence(s) that kept the piece's phrasing"
            return Drafted(files, (f"{lost}; add any missing facts in other words.",))
        return Drafted(files)

    def _labelled(self, text: str) -> str:
        return f"<!-- Model-written, by {self.model}. Read it and make it yours. -->\n\n{text}"
