"""What WriteBench itself costs, against a simulated provider in another process.

python -m benchmarks.throughput [small] [large] [saturation] [limits]
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

from tests.support.provider import Provider, error
from tests.support.workspace import COMMAND, Space

DEFAULTS: dict[str, dict[str, object]] = {"creative": {}}
WORDS = 1000


def _serve(pipe: Connection) -> None:
    provider = Provider(words=WORDS)
    pipe.send(provider.url)
    while order := pipe.recv():
        answered = [call.at for call in provider.calls if call.answered]
        pipe.send((provider.count(), len(answered), provider.most_in_flight))
        provider.forget()
        provider.latency, limit = order
        provider.respond = lambda _, limit=limit: (
            error(429, "Too many") if provider.in_flight > limit else None
        )


class Remote:
    def __init__(self) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=_serve, args=(theirs,), daemon=True).start()
        self.url = self.pipe.recv()

    def reset(self, latency: float = 0, limit: int = 10**6) -> tuple[int, int, int]:
        """The requests, the replies and the most in flight since the last reset."""
        self.pipe.send((latency, limit))
        return self.pipe.recv()


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def measure(command: list[str], folder: Path) -> Cost:
    started = time.monotonic()
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, **quiet).pid, 0)
    assert status == 0, f"{command} failed"
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak)


def middle(costs: list[Cost]) -> Cost:
    return Cost(*(median(getattr(cost, name) for cost in costs) for name in ("wall", "cpu", "megabytes")))


def run(space: Space, models: int, concurrency: int = 64) -> Cost:
    names = [f"m{n}-w-{15 + n * 37 % 70}" for n in range(models)]
    space.configure(names, suites=DEFAULTS, endpoint={"concurrency": concurrency, "retry_delay": 0.5})
    return measure([*COMMAND, "run"], space.root)


def bare_import(space: Space) -> Cost:
    return middle([measure([sys.executable, "-c", "import dagster"], space.root) for _ in range(5)])


def add_one(space: Space, models: int) -> Cost:
    run(space, models)
    cost, bare = middle([run(space, models + more) for more in (1, 2, 3)]), bare_import(space)
    ratio = f"{cost.cpu / bare.cpu:.1f} x import dagster"
    print(f"Add one model to {models}: {cost.cpu:.1f} CPU s ({ratio}), {cost.megabytes:.0f} MB")
    return cost


def large_board(space: Space, small: Cost | None) -> None:
    cost = add_one(space, 150)
    if small:
        memory = cost.megabytes / small.megabytes
        print(f"  against 12: {cost.cpu / small.cpu:.2f} x the CPU, {memory:.2f} x the memory")
    bare = bare_import(space)
    for words in (["run"], ["leaderboard"], ["--help"]):
        wall = middle([measure([*COMMAND, *words], space.root) for _ in range(5)]).wall
        print(f"  {words[0]}, with nothing to do: {wall:.2f} s, {wall / bare.wall:.2f} x import dagster")


def saturation(space: Space, remote: Remote) -> None:
    run(space, 2)
    remote.reset(latency=2)
    wall = run(space, 12, concurrency=100).wall
    calls, _, _ = remote.reset()
    ideal = calls * 2 / 100
    print(f"Ten new models, {calls} calls at 2 s and concurrency 100: {wall / ideal:.2f} x the ideal time")


def limits(space: Space, remote: Remote) -> None:
    remote.reset(latency=2)
    run(space, 10, concurrency=500)
    print(f"concurrency = 500: {remote.reset(latency=1, limit=40)[2]} in flight at once")
    wall = run(space, 15, concurrency=500).wall
    requests, replies, _ = remote.reset()
    refused = f"{1 - replies / requests:.1%} of requests refused"
    print(f"429 above 40 in flight: {refused}, {wall / (replies / 40):.2f} x the ideal time at that limit")


def main(parts: list[str]) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    remote, small = Remote(), None
    with tempfile.TemporaryDirectory() as folder:
        for part in parts:
            space = Space(Path(folder, part), remote.url)
            remote.reset()
            if part == "small":
                small = add_one(space, 12)
            elif part == "large":
                large_board(space, small)
            else:
                {"saturation": saturation, "limits": limits}[part](space, remote)


if __name__ == "__main__":
    main(sys.argv[1:] or ["small", "large", "saturation", "limits"])
