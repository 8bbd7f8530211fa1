"""How large and how deep a user's file may be. Each limit is far above real use."""

import zipfile
from pathlib import Path

from writebench_dagster.errors import InputError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 100 * MEGABYTE
MAX_SETTINGS_BYTES = 2 * MEGABYTE  # TOML and .env
MAX_ENV_LINE = 20_000
MAX_MARKUP_BYTES = 10 * MEGABYTE  # HTML is slow to parse
MAX_UNPACKED_BYTES = 200 * MEGABYTE  # the contents of an xlsx or docx file
MAX_ZIP_ENTRIES = 10_000
MAX_FOLDER_FILES = 20_000
MAX_EXPORT_FILES = 100_000  # pictures included
MAX_NESTING = 64
MAX_MARKUP_NESTING = 255  # lxml's own limit
MAX_PROMPTS = 100_000
MAX_ROWS = 1_000_000  # blank ones included
MAX_COLUMNS = 1_000


def too_large(name: object, limit: int) -> InputError:
    return InputError(f"{name} is over the limit of {limit // MEGABYTE:,} MB. Split it, or check the path.")


def too_deep(name: object, limit: int = MAX_NESTING) -> InputError:
    return InputError(f"{name} is nested more than {limit} levels deep. Flatten it, or check the path.")


def check_nesting(value: object, name: object) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [child for c in containers for child in (c.values() if isinstance(c, dict) else c)]
    raise too_deep(name)


def check_archive(archive: zipfile.ZipFile, path: Path, limit: int = MAX_UNPACKED_BYTES) -> None:
    """Refuse a zip by its declared sizes; `zipfile` never unpacks more than is declared."""
    entries = archive.infolist()
    if len(entries) > MAX_ZIP_ENTRIES:
        raise InputError(f"{path} holds more than {MAX_ZIP_ENTRIES:,} files. Check the path.")
    if sum(entry.file_size for entry in entries) > limit:
        raise too_large(f"{path}, once unpacked,", limit)
