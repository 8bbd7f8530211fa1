"""The workspace's files, in a folder or on any storage that fsspec knows."""

import json
import operator
import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from writebench_dagster.config.load import Settings
from writebench_dagster.errors import InputError, StorageError

STORE_FOLDER = ".writebench"
FORMAT_VERSION = 4  # the number of the last migration
FORMAT_FILE = "format.json"
JOURNAL = "forgetting.json"  # there while `forget` is under way
FOLDERS = ("tables", "boards", "data", "imports", "damaged")  # all other files are in these


class Files(Protocol):
    def where(self, path: str) -> str: ...

    def read(self, path: str) -> bytes | None: ...

    def write(self, path: str, content: bytes) -> None:
        """Replace the file whole, or leave it as it was."""

    def delete(self, path: str) -> None:
        """Remove the file if it is there, with any folder that is left empty."""

    def versions(self, folder: str) -> dict[str, str]:
        """List every file below `folder`, by path, with a version that changes when the file does."""


class FolderFiles:
    """Plain files. fsspec's local file system neither syncs a write nor lists quickly."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def where(self, path: str) -> str:
        return str(self.root / path)

    def read(self, path: str) -> bytes | None:
        try:
            return (self.root / path).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StorageError(f"{self.where(path)} cannot be read: {error.strerror}.") from None

    def write(self, path: str, content: bytes) -> None:
        target = self.root / path
        unfinished = target.with_name(f".{uuid.uuid4().hex}")  # pandas skips names with a leading dot
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with unfinished.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(target)
        except OSError as error:
            with suppress(OSError):
                unfinished.unlink()
            raise _unwritable(str(target), error) from None

    def delete(self, path: str) -> None:
        target = self.root / path
        try:
            target.unlink(missing_ok=True)
        except OSError as error:
            raise _unwritable(str(target), error) from None
        with suppress(OSError):  # it stops at the first folder that holds anything
            for folder in target.parents[: path.count("/")]:
                folder.rmdir()

    def versions(self, folder: str) -> dict[str, str]:
        found = {}
        with suppress(FileNotFoundError), os.scandir(f"{self.root}/{folder}") as entries:
            for entry in entries:
                if entry.is_dir():
                    found.update(self.versions(f"{folder}/{entry.name}"))
                elif not entry.name.startswith("."):
                    status = entry.stat()
                    found[f"{folder}/{entry.name}"] = f"{status.st_size}-{status.st_mtime_ns}"
        return found


class RemoteFiles:
    """An object store, where a put is atomic already."""

    def __init__(self, url: str, options: dict[str, Any]) -> None:
        import fsspec

        self.url = url.rstrip("/")
        try:
            self.system, root = fsspec.url_to_fs(url, use_listings_cache=False, **options)
        except (ImportError, ValueError) as error:
            raise InputError(
                f"storage.tables_url cannot be opened: {error}. For S3, install the cluster extra."
            ) from None
        self.root = root.rstrip("/")

    def where(self, path: str) -> str:
        return f"{self.url}/{path}"

    def read(self, path: str) -> bytes | None:
        try:
            return self.system.cat_file(f"{self.root}/{path}")
        except FileNotFoundError:
            return None
        except Exception as error:  # each backend raises its own kinds
            raise self._unreachable(error) from None

    def write(self, path: str, content: bytes) -> None:
        try:
            self.system.pipe_file(f"{self.root}/{path}", content)
        except Exception as error:
            raise _unwritable(self.where(path), error) from None

    def delete(self, path: str) -> None:
        try:
            with suppress(FileNotFoundError):
                self.system.rm_file(f"{self.root}/{path}")
        except Exception as error:
            raise _unwritable(self.where(path), error) from None

    def versions(self, folder: str) -> dict[str, str]:
        try:
            listing = self.system.find(f"{self.root}/{folder}", detail=True)
        except Exception as error:
            raise self._unreachable(error) from None
        fields = ("size", "ETag", "etag", "generation", "mtime")
        return {
            name.removeprefix(f"{self.root}/"): "-".join(str(info[key]) for key in fields if key in info)
            for name, info in listing.items()
            if info["type"] == "file"
        }

    def _unreachable(self, error: Exception) -> StorageError:
        return StorageError(f"{self.url} cannot be read: {error}. Check [storage] and that its server is up.")


class ReadOnlyFiles:
    """Files whose every write is refused with the cause."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def where(self, path: str) -> str:
        return self._files.where(path)

    def read(self, path: str) -> bytes | None:
        return self._files.read(path)

    def write(self, path: str, content: bytes) -> None:
        raise read_only_error(self.where(path))

    def delete(self, path: str) -> None:
        raise read_only_error(self.where(path))

    def versions(self, folder: str) -> dict[str, str]:
        return self._files.versions(folder)


def _unwritable(where: str, error: Exception) -> StorageError:
    return StorageError(
        f"{where} cannot be written: {getattr(error, 'strerror', None) or error}. It is as it was, and paid "
        "replies are in the ledger. Free some space or mend its permissions, and run again."
    )


def open_files(settings: Settings) -> Files:
    """Open the workspace's files, unless their format is newer than this version reads."""
    url = settings.config.storage.tables_url
    files: Files
    if url and "://" in url and not url.startswith("file://"):
        files = RemoteFiles(url, settings.config.storage.tables_options)
    else:
        files = FolderFiles(settings.root / (url or STORE_FOLDER).removeprefix("file://"))
    refuse_newer(files.where(FORMAT_FILE), format_of(files))
    return files


def format_of(files: Files) -> int | None:
    """Read the files' format version. A new workspace has none."""
    content = files.read(FORMAT_FILE)
    try:
        return None if content is None else operator.index(json.loads(content)["format"])
    except (ValueError, KeyError, TypeError):
        raise StorageError(
            f"{files.where(FORMAT_FILE)} is damaged. Restore it, or delete it if no newer "
            "WriteBench has used this workspace."
        ) from None


def refuse_newer(where: str, version: int | None) -> None:
    if version and version > FORMAT_VERSION:
        raise StorageError(
            f"{where}: this workspace is in format {version}, newer than the format {FORMAT_VERSION} "
            "that this WriteBench reads. Nothing was changed. Upgrade WriteBench."
        )


def read_only_error(where: object) -> StorageError:
    return StorageError(
        f"{where} cannot be written, since the workspace is read-only. Nothing was changed. "
        "Mend its permissions, or copy it to a folder that you can write to."
    )
