"""Write an export as JSON Lines."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.providers.values import decoded, table
from writebench_dagster.store.files import FolderFiles


def as_json_lines(rows: Sequence[Mapping[str, Any]]) -> str:
    """Plain ASCII, which any reader's default encoding takes."""
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def write_json_lines(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write the file whole. Only an earlier export of the same kind is replaced."""
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        if (first := file.readline()) and table(decoded(first)).keys() != rows[0].keys():
            raise InputError(f"{path} is there already, and is no such export. Name another file with --out.")
    target = path.resolve()
    FolderFiles(target.parent).write(target.name, as_json_lines(rows).encode())
