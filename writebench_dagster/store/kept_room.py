"""Room on the ledger's disk that is kept for the replies in flight, in case something fills the rest."""

import os
import tempfile
from contextlib import ExitStack, suppress
from typing import IO

from writebench_dagster.errors import StorageError
from writebench_dagster.store.stores import Store

LEAST_BYTES = 2 * 2**20
BYTES_FOR_A_REPLY = 2**18  # with its request, and the ledger's log of both
DISK_FULL = "The disk is full. Every reply was stored. Free some space, and run again."


class KeptRoom:
    """It is held as files with no name, which the system frees even after a kill."""

    def __init__(self, store: Store) -> None:
        self._store, self._files = store, ExitStack()
        self._providers: set[str] = set()

    def keep_for(self, provider: str, concurrency: int) -> None:
        """Keep room for as many replies as this provider can have in flight, or refuse to call it."""
        ledger = self._store.ledger.database
        if provider in self._providers or ledger.is_read_only or not (path := ledger.path):
            return
        size = LEAST_BYTES + concurrency * BYTES_FOR_A_REPLY
        try:
            with ExitStack() as opened:
                _fill(opened.enter_context(tempfile.TemporaryFile(buffering=0, dir=path.parent)), size)
                self._files.push(opened.pop_all())
        except OSError as error:
            raise StorageError(
                f"{path.parent} has no room for the replies ({error.strerror}), so no more calls were made. "
                f"Free some space, at least {size // 2**20 + 1} MB, and run again."
            ) from None
        self._providers.add(provider)

    def release(self) -> bool:
        """Give the room back, and say whether there was any."""
        had_any = bool(self._providers)
        self._files.close()
        self._providers.clear()
        return had_any


def _fill(file: IO[bytes], size: int) -> None:
    with suppress(AttributeError, OSError):  # macOS and some file systems cannot do it at once
        os.posix_fallocate(file.fileno(), 0, size)
        return
    while file.tell() < size:
        file.write(bytes(2**20))
