"""What a command lends to the runs that it executes in its own thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from writebench_dagster.calls.caller import Caller
from writebench_dagster.workspace.opened import OpenWorkspace


@dataclass(frozen=True)
class Command:
    workspace: OpenWorkspace  # so that its steps share what it has read already
    caller: Caller | None  # so that all its runs share one budget and one count


# Not a field of the resources: Dagster would then ask for a `with` block wherever they are used.
current_command: ContextVar[Command | None] = ContextVar("current_command", default=None)


@contextmanager
def lending(command: Command) -> Iterator[None]:
    token = current_command.set(command)
    try:
        yield
    finally:
        current_command.reset(token)
