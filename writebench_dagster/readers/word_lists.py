"""Slop lists, the creativity metrics' vocabulary and the style judge's weights."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from writebench_dagster.errors import InputError
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.files import read_json
from writebench_dagster.text.diversity import Vocabulary
from writebench_dagster.text.slop import SlopLists
from writebench_dagster.text.style import StyleModel, Term, WordOrder

EQBENCH_SLOP_FILES = ("slop_list.json", "slop_list_bigrams.json", "slop_list_trigrams.json")


@cache
def bundled_slop_lists() -> SlopLists:
    files = bundled_files("slop")
    return SlopLists(*(_entries(name, json.loads(files[name])) for name in EQBENCH_SLOP_FILES))


def eqbench_slop_lists(folder: Path) -> SlopLists:
    """The three lists in EQ-Bench's data folder, or in one that scripts/derive_slop.py wrote."""
    paths = [folder / name for name in EQBENCH_SLOP_FILES]
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} is missing; the folder needs all of {', '.join(EQBENCH_SLOP_FILES)}")
    return SlopLists(*(_entries(str(path), read_json(path)) for path in paths))


@cache
def bundled_style_model() -> StyleModel:
    stored = json.loads(bundled_files("style")["model.json"])
    order = stored["word_order"]
    return StyleModel(
        stored["intercept"],
        {name: Term(**term) for name, term in stored["terms"].items()},
        WordOrder(tuple(order["common"]), tuple(map(tuple, order["log_ratios"]))),
    )


@cache
def bundled_vocabulary() -> Vocabulary:
    return vocabulary(bundled_files("creativity"))


def vocabulary(files: Mapping[str, str]) -> Vocabulary:
    """From a copy of data/creativity."""
    names = ("common_words.txt", "sensory_words.txt", "cliches.txt")
    return Vocabulary(*(frozenset(files[name].splitlines()) for name in names))


def _entries(source: str, value: object) -> frozenset[str]:
    shape = 'write it as ["deep breath", ...] or [["deep breath"], ...]'
    if not isinstance(value, list):
        raise InputError(f"{source} is not a list; {shape}")
    entries = set()
    for number, item in enumerate(value, 1):
        entry = item[0] if isinstance(item, list) and item else item
        if not isinstance(entry, str):
            raise InputError(f"{source}: entry {number} is not text; {shape}")
        entries.add(" ".join(entry.lower().split()))
    return frozenset(entries - {""})
