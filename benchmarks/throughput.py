"""What WriteBench itself costs, against a simulated provider in another process.

python -m benchmarks.throughput [small] [large] [saturation] [limits] [streaming] [paced]
    [--against CHECKOUT]

`paced` takes over ten minutes, so it runs only when named.
With --against, each case also runs the code in that checkout, turn and turn about, and gives the ratio.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

from tests.support.provider import Provider, error
from tests.support.workspace import COMMAND, REPOSITORY, Space

DEFAULTS: dict[str, dict[str, object]] = {"creative": {}}
WORDS = 1000
TOKEN = 4  # characters, and so the smallest piece that a server streams


def _serve(pipe: Connection) -> None:
    provider = Provider(words=WORDS)
    pipe.send(provider.url)
    while order := pipe.recv():
        answered = [call.at for call in provider.calls if call.answered]
        pipe.send((provider.count(), len(answered), provider.most_in_flight))
        provider.forget()
        provider.latency, limit, provider.chunk = order
        provider.respond = lambda _, limit=limit: (
            error(429, "Too many") if provider.in_flight > limit else None
        )


class Remote:
    def __init__(self) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=_serve, args=(theirs,), daemon=True).start()
        self.url = self.pipe.recv()

    def reset(self, latency: float = 0, limit: int = 10**6, chunk: int | None = None) -> tuple[int, int, int]:
        """The requests, the replies and the most in flight since the last reset."""
        self.pipe.send((latency, limit, chunk))
        return self.pipe.recv()


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def measure(command: list[str], space: Space) -> Cost:
    started = time.monotonic()
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=space.root, env=space.env, **quiet).pid, 0)
    assert status == 0, f"{command} failed"
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak)


def in_turn(spaces: list[Space], times: int, step: Callable[[Space, int], Cost]) -> list[Cost]:
    """Take the median of each workspace's costs. They take turns, so that a busy moment falls on all."""
    rounds = [[step(space, number) for space in spaces] for number in range(times)]
    return [
        Cost(*(median(getattr(cost, name) for cost in costs) for name in ("wall", "cpu", "megabytes")))
        for costs in zip(*rounds, strict=True)
    ]


def against(figures: list[float]) -> str:
    return "".join(f"; {figures[0] / other:.2f} x the other checkout's" for other in figures[1:])


def run(space: Space, models: int, concurrency: int = 64) -> Cost:
    names = [f"m{n}-w-{15 + n * 37 % 70}" for n in range(models)]
    space.configure(names, suites=DEFAULTS, endpoint={"concurrency": concurrency, "retry_delay": 0.5})
    return measure([*COMMAND, "run"], space)


def bare_import(space: Space) -> Cost:
    return in_turn([space], 5, lambda space, _: measure([sys.executable, "-c", "import dagster"], space))[0]


def add_one(spaces: list[Space], models: int) -> Cost:
    in_turn(spaces, 1, lambda space, _: run(space, models))
    costs, bare = in_turn(spaces, 5, lambda space, n: run(space, models + n + 1)), bare_import(spaces[0])
    cost, ratio = costs[0], f"{costs[0].cpu / bare.cpu:.1f} x import dagster{against([c.cpu for c in costs])}"
    print(f"Add one model to {models}: {cost.cpu:.1f} CPU s ({ratio})")
    print(f"  {cost.megabytes:.0f} MB{against([each.megabytes for each in costs])}")
    return cost


def large_board(spaces: list[Space], small: Cost | None) -> None:
    cost = add_one(spaces, 150)
    if small:
        memory = cost.megabytes / small.megabytes
        print(f"  against 12: {cost.cpu / small.cpu:.2f} x the CPU, {memory:.2f} x the memory")
    bare = bare_import(spaces[0])
    for word in ("run", "leaderboard", "--help"):
        walls = [
            c.wall for c in in_turn(spaces, 7, lambda space, _, word=word: measure([*COMMAND, word], space))
        ]
        ratio = f"{walls[0] / bare.wall:.2f} x import dagster{against(walls)}"
        print(f"  {word}, with nothing to do: {walls[0]:.2f} s, {ratio}")


def saturation(spaces: list[Space], remote: Remote, chunk: int | None = None, latency: float = 2) -> None:
    in_turn(spaces, 1, lambda space, _: run(space, 2))
    ratios = []
    for space in spaces:
        remote.reset(latency=latency, chunk=chunk)
        wall = run(space, len(space.board()) + 10, concurrency=100).wall
        calls, _, _ = remote.reset()
        ratios.append(wall / (calls * latency / 100))
    case = f"Ten new models, {calls} calls at {latency:g} s and concurrency 100"
    print(f"{case}: {ratios[0]:.2f} x the ideal time{against(ratios)}")


def streaming(spaces: list[Space], remote: Remote) -> None:
    """Replies come a token to an event over two seconds, which is ten times as fast as most models write."""
    print(f"Streamed, {TOKEN} characters to an event:")
    saturation(spaces[:1], remote, TOKEN)
    costs: dict[int | None, list[float]] = {None: [], TOKEN: []}
    for number, chunk in enumerate([None, TOKEN] * 3):
        remote.reset(latency=2, chunk=chunk)
        costs[chunk].append(run(spaces[0], 13 + number).cpu)
    plain, streamed = map(median, costs.values())
    print(f"Add one model to 12: {streamed:.1f} CPU s, {streamed / plain:.2f} x that with plain replies")


def paced(spaces: list[Space], remote: Remote) -> None:
    """Replies come a token to an event over twenty seconds, as from a hosted model."""
    print(f"Streamed at a model's pace, {TOKEN} characters to an event:")
    saturation(spaces[:1], remote, TOKEN, latency=20)


def limits(spaces: list[Space], remote: Remote) -> None:
    most, refused, ratios = [], [], []
    for space in spaces:
        remote.reset(latency=5)  # at 2 s, the peak shows how fast one core sends, and not the limit
        run(space, 10, concurrency=500)
        most.append(remote.reset(latency=1, limit=40)[2])
        wall = run(space, 15, concurrency=500).wall
        requests, replies, _ = remote.reset()
        refused.append(1 - replies / requests)
        ratios.append(wall / (replies / 40))
    print(f"concurrency = 500: {most[0]} in flight at once{against(most)}")
    time_taken = f"{ratios[0]:.2f} x the ideal time at that limit{against(ratios)}"
    print(f"429 above 40 in flight: {refused[0]:.1%} of requests refused, {time_taken}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["small", "large", "saturation", "limits", "streaming"])
    parser.add_argument("--against", type=Path, help="another checkout, such as a git worktree of a release")
    asked = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    remote, small = Remote(), None
    with tempfile.TemporaryDirectory() as folder:
        for part in asked.parts:
            spaces = []
            for number, checkout in enumerate(filter(None, (REPOSITORY, asked.against))):
                spaces.append(Space(Path(folder, f"{part}-{number}"), remote.url))
                spaces[-1].env["PYTHONPATH"] = str(checkout.resolve())
                spaces[-1].env.pop("PYTHONDONTWRITEBYTECODE", None)  # as in an installed package
            remote.reset()
            if part == "small":
                small = add_one(spaces, 12)
            elif part == "large":
                large_board(spaces, small)
            else:
                cases = {"saturation": saturation, "limits": limits, "streaming": streaming, "paced": paced}
                cases[part](spaces, remote)


if __name__ == "__main__":
    main()
