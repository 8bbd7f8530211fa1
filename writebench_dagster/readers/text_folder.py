"""Texts that were written already: <prompt id>.txt or <prompt id>.<iteration>.txt, or .md."""

from collections.abc import Collection
from pathlib import Path

from writebench_dagster.errors import InputError


def find_texts(folder: Path, prompt_ids: Collection[str]) -> dict[tuple[str, int], Path]:
    """The files by prompt and iteration. A file with no iteration is the first."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A folder model's id is the folder that holds its texts.")
    by_spelling = {prompt_id.casefold(): prompt_id for prompt_id in prompt_ids}
    found: dict[tuple[str, int], Path] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in (".txt", ".md") or not path.is_file():
            continue
        stem, iteration = path.stem, 1
        start, _, number = stem.rpartition(".")
        if stem.casefold() not in by_spelling and number.isdecimal():
            stem, iteration = start, int(number)
        prompt_id = stem if stem in prompt_ids else by_spelling.get(stem.casefold())
        if prompt_id is not None:
            if other := found.get((prompt_id, iteration)):
                raise InputError(f"{other} and {path} are both the text for one prompt; keep one of them.")
            found[prompt_id, iteration] = path
    return found
