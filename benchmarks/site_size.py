"""How large the report of a long board is, and how long it takes to build and to open.

python -m benchmarks.site_size [--keep FOLDER]

Simulated writers and a simulated judge fill the creative suite, with its defaults and drafts of 1,000 words.
Most of the time goes on that, so --keep leaves the workspaces in a folder for the next run.
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.throughput import DEFAULTS, Remote, bare_import, measure
from tests.support.browser import launch_chromium
from tests.support.workspace import COMMAND, Space

SHORT, LONG = 12, 150  # models
PAGES = {
    "The board": "index.html",
    "Head to head": "creative/head-to-head.html",
    "A model": "creative/models/*",
    "A model's matchups": "creative/matchups/*.html",
    "Two models' matchups": "creative/matchups/*/*",
    "A draft": "creative/drafts/*/*",
}
_LOADED = "performance.getEntriesByType('navigation')[0].loadEventStart"


def fill(space: Space, count: int) -> None:
    models = [
        {"id": f"m{n}-w-{15 + n * 37 % 70}", "price": {"input": 1, "output": 1 + n * 13 % 60}}
        for n in range(count)
    ]
    space.configure(models, suites=DEFAULTS, endpoint={"concurrency": 64})
    measure([*COMMAND, "run"], space)


def changed_at(site: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in site.rglob("*") if path.is_file()}


def build(space: Space, case: str) -> None:
    site = space.root / "report"
    before, cost = changed_at(site), measure([*COMMAND, "report"], space)
    written = sum(before.get(path) != moment for path, moment in changed_at(site).items())
    ratio = f"{cost.cpu / bare_import(space).cpu:.1f} x import dagster"
    print(f"  {case}: {cost.cpu:.1f} CPU s, {ratio}; {written:,} files written; {cost.megabytes:.0f} MB")


def built(space: Space, count: int) -> Path:
    site = space.root / "report"
    shutil.rmtree(site, ignore_errors=True)
    fill(space, count - 1)
    print(f"{count} models:")
    build(space, "First build, of all but one")
    build(space, "Nothing changed")
    fill(space, count)
    build(space, "The last model added")
    sizes = [path.stat().st_size for path in changed_at(site)]
    print(f"  {len(sizes):,} files, {sum(sizes) / 1e6:.0f} MB")
    return site


def open_pages(short: Path, long: Path) -> None:
    """Open the largest page of each kind from disk. The sites take turns, so a busy moment falls on both."""
    with launch_chromium() as browser:
        page = browser.new_page()

        def load(path: Path) -> float:
            page.goto(path.as_uri())
            return float(page.evaluate(_LOADED))

        for name, pattern in PAGES.items():
            paths = [max(site.glob(pattern), key=lambda path: path.stat().st_size) for site in (short, long)]
            few, many = map(median, zip(*([*map(load, paths)] for _ in range(7)), strict=True))
            size = paths[1].stat().st_size / 1e3
            print(f"{name}: {size:,.0f} kB, {many:.0f} ms, {many / few:.1f} x that of {SHORT} models")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    asked, remote = parser.parse_args(), Remote()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (asked.keep or Path(scratch)).resolve()
        spaces = {count: Space(folder / str(count), remote.url) for count in (SHORT, LONG)}
        for space in spaces.values():
            space.env.pop("PYTHONDONTWRITEBYTECODE", None)  # as in an installed package
        open_pages(*(built(space, count) for count, space in spaces.items()))


if __name__ == "__main__":
    main()
