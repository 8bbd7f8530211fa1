"""A table that may be compressed with gzip."""

import gzip
import io
import zlib
from collections.abc import Collection
from pathlib import Path

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.encoding import decode
from writebench_dagster.readers.files import read_bytes
from writebench_dagster.readers.tabular import Table, _from_delimited, read_table


def read_packed_table(path: Path, *layouts: Collection[str]) -> Table:
    """Read as `read_table` does, unpacking a .gz file first."""
    if path.suffix.lower() != ".gz":
        return read_table(path, *layouts)
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(read_bytes(path))).read(limits.MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path} is damaged, or is not a gzip file. Unpack it, or rename it.") from None
    if len(data) > limits.MAX_FILE_BYTES:
        raise limits.too_large(f"{path}, once unpacked,", limits.MAX_FILE_BYTES)
    return _from_delimited(decode(data, path), str(path), layouts)
