"""Texts that were written already: <prompt id>.txt or <prompt id>.<iteration>.txt, or another document."""

from collections.abc import Collection, Iterator
from pathlib import Path

from writebench_dagster.errors import InputError
from writebench_dagster.readers.documents import DOCUMENT_SUFFIXES

_PLAIN = (".txt", ".md")

Place = tuple[str, int]  # a prompt's id and an iteration


def find_texts(folder: Path, prompt_ids: Collection[str], documents: bool = True) -> dict[Place, Path]:
    """The files by prompt and iteration. A file with no iteration is the first.

    With `documents`, a Word or HTML file stands for a text that has no .txt or .md.
    """
    found: dict[Place, Path] = {}
    others = other_documents(folder, prompt_ids) if documents else []
    for place, path in (*_named(folder, prompt_ids, _PLAIN), *others):
        if other := found.get(place):
            raise InputError(f"{other} and {path} are both the text for one prompt; keep one of them.")
        found[place] = path
    return found


def other_documents(folder: Path, prompt_ids: Collection[str]) -> list[tuple[Place, Path]]:
    """The documents that are named after a prompt and have no .txt or .md beside them."""
    plain = dict(_named(folder, prompt_ids, _PLAIN))
    return [each for each in _named(folder, prompt_ids, DOCUMENT_SUFFIXES) if each[0] not in plain]


def _named(
    folder: Path, prompt_ids: Collection[str], suffixes: Collection[str]
) -> Iterator[tuple[Place, Path]]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A folder model's id is the folder that holds its texts.")
    by_spelling = {prompt_id.casefold(): prompt_id for prompt_id in prompt_ids}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in suffixes or not path.is_file():
            continue
        stem, iteration = path.stem, 1
        start, _, number = stem.rpartition(".")
        if stem.casefold() not in by_spelling and number.isdecimal():
            stem, iteration = start, int(number)
        prompt_id = stem if stem in prompt_ids else by_spelling.get(stem.casefold())
        if prompt_id is not None:
            yield (prompt_id, iteration), path
