"""Write a workspace to one zip archive, which is restored by unpacking it in an empty folder."""

import os
import re
import tempfile
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from writebench_dagster.board.calibration import RATINGS_FOLDER
from writebench_dagster.config.load import CONFIG_NAME, Settings, is_secret_name, variables_named
from writebench_dagster.errors import InputError
from writebench_dagster.readers.files import read_text, unfenced
from writebench_dagster.store.checkpoints import CHECKPOINTS_LOCK
from writebench_dagster.store.database import Database
from writebench_dagster.store.files import FOLDERS, FORMAT_FILE, JOURNAL, STORE_FOLDER
from writebench_dagster.store.ledger_tables import claims
from writebench_dagster.store.moving import LEDGER_NAME, copy_tables
from writebench_dagster.store.stores import Store
from writebench_dagster.workspace.opened import OpenWorkspace

_PASSWORD_IN_URL = re.compile(r"(://[^/:@\s]*:)(?!\$\{)[^/@\s]+@")


@dataclass
class Backup:
    files: int = 0
    warnings: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)  # that its config needs


def back_up(settings: Settings, target: Path) -> Backup:
    """Write the archive whole, or leave what was there."""
    if target.is_dir() or (target.exists() and not zipfile.is_zipfile(target)):
        raise InputError(f"{target} is there already, and is no zip archive. Name another file.")
    unfinished = target.with_name(f".{uuid.uuid4().hex}")
    try:
        with OpenWorkspace(settings) as workspace:
            workspace.store.refuse_lost_ledger()
            if workspace.store.files.read(JOURNAL):
                raise InputError("A `forget` was interrupted. Run it again, and then back up.")
            target.parent.mkdir(parents=True, exist_ok=True)
            with unfinished.open("wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                    made = _add_own_files(workspace, archive, {target.resolve()})
                    _add_store(workspace.store, archive, target.parent)
                    made.files = len(archive.infolist())
                file.flush()
                os.fsync(file.fileno())
        unfinished.replace(target)
    except OSError as error:
        raise InputError(
            f"The backup cannot be made: {error.filename or target}: {error.strerror}. "
            "Free some space, or name another place."
        ) from None
    finally:
        with suppress(OSError):
            unfinished.unlink()
    return made


def _add_store(store: Store, archive: zipfile.ZipFile, scratch: Path) -> None:
    """Add the files and the ledger as they are at one moment. Runs wait only while the files are read."""
    with ExitStack() as stack:
        with ExitStack() as locks:
            for name in (*sorted(store.settings.config.suites), CHECKPOINTS_LOCK):
                locks.enter_context(store.lock(name))
            for path in (FORMAT_FILE, *(path for folder in FOLDERS for path in store.files.versions(folder))):
                if (content := store.files.read(path)) is not None:
                    archive.writestr(f"{STORE_FOLDER}/{path}", content)
            source = stack.enter_context(store.database.frozen())
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch, prefix=".")), LEDGER_NAME)
        with closing(Database(copy)) as ledger, ledger.writing() as connection:
            copy_tables(source, connection, claims)  # calls in flight are paid for, and lost to this copy
        archive.write(copy, f"{STORE_FOLDER}/{LEDGER_NAME}")


def _add_own_files(workspace: OpenWorkspace, archive: zipfile.ZipFile, seen: set[Path]) -> Backup:
    """Add the config, the files that it names and people's ratings."""
    root, settings = workspace.root, workspace.settings
    config = _portable_config(root / CONFIG_NAME)
    archive.writestr(CONFIG_NAME, settings.scrub_keys(config))
    made = Backup(variables=variables_named(tomlkit.parse(config).unwrap()))
    for name, named in _named_paths(workspace):
        if not named.is_relative_to(root):
            made.warnings.append(f"{named} is left out, since it is outside the workspace.")
            continue
        if os.path.isabs(os.path.expanduser(name)):
            made.warnings.append(f"The config names {name} in full, so a copy elsewhere still looks there.")
        for path in _files_in(named):
            if path not in seen and path != root / CONFIG_NAME:
                seen.add(path)
                text = path.read_bytes().decode("latin-1")
                if settings.scrub_keys(text) == text:
                    archive.write(path, path.relative_to(root).as_posix())
                else:
                    made.warnings.append(f"{path.relative_to(root)} is left out, since it holds a key.")
    return made


def _named_paths(workspace: OpenWorkspace) -> Iterator[tuple[str, Path]]:
    """Any option of a suite may be a path."""
    options = [value for setup in workspace.setups() for value in setup.suite.options.model_dump().values()]
    folders = [entry.id for entry in workspace.config.models if entry.provider == "folder"]
    for name in dict.fromkeys(each for each in (*options, *folders, RATINGS_FOLDER) if isinstance(each, str)):
        if name and os.path.exists(path := workspace.root / os.path.expanduser(name)):
            yield name, Path(os.path.normpath(path))


def _files_in(path: Path) -> Iterator[Path]:
    """List a file, or a folder's files. Hidden ones, such as .env, are left out."""
    if path.is_file():
        yield path
    for inner in sorted(path.iterdir()) if path.is_dir() else ():
        if not inner.name.startswith(".") and not (inner.is_symlink() and inner.is_dir()):
            yield from _files_in(inner)


def _portable_config(path: Path) -> str:
    """Give the config of a local workspace, with no key that was written in it."""
    config: Any = tomlkit.parse(unfenced(read_text(path)))
    for shared in ("storage", "cluster"):
        config.pop(shared, None)
    for provider in config.get("providers", {}).values():
        for values in (provider.get("headers", {}), provider.get("query", {})):
            for name in [
                name for name in values if is_secret_name(name) and not variables_named(values[name])
            ]:
                values[name] = "[key]"
    return _PASSWORD_IN_URL.sub(r"\1key@", tomlkit.dumps(config))
