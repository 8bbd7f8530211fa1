"""Gather the pieces in a folder, a zip or one file. A file that cannot be read is named and passed over."""

import mimetypes
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.documents import DOCUMENT_SUFFIXES, is_note
from writebench_dagster.readers.files import read_bytes
from writebench_dagster.readers.past import platforms
from writebench_dagster.readers.past.furniture import without_furniture
from writebench_dagster.readers.past.markup import read_piece
from writebench_dagster.readers.past.post import Post, Withheld
from writebench_dagster.readers.tabular import TABLE_SUFFIXES

# By path, as if every zip were a folder. Nothing is unpacked, and a file is opened only when it is wanted.
Openers = Mapping[Path, Callable[[], bytes]]

_LIST_NAME = re.compile(
    r"(?:subscribers?|members|contacts|(?:e?mail|mailing|subscriber)[\W_]?list)[\W\d_]*", re.I
)
_WITHHELD_PATHS = {
    Withheld.unpublished: re.compile(r"(?:^|/)(?:(?:drafts?|unpublished)/|draft_)", re.I),
    Withheld.private: re.compile(r"(?:^|/)private/", re.I),
}
_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_MOST_ADDRESSES = 9  # in a piece; more make a list


@dataclass
class PastPieces:
    posts: list[Post] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # a sentence for each file


def read_past_pieces(source: Path) -> PastPieces:
    if not source.exists():
        raise InputError(f"{source} does not exist. Name your export, or the folder of your past pieces.")
    found = PastPieces()
    with ExitStack() as stack:
        files = _files(source, stack, found.skipped)
        reader = _Reader(files, source if source.is_dir() else source.parent)
        for path in files:
            try:
                posts = list(reader.posts(path))
            except InputError as error:
                found.skipped.append(f"Skipped: {error}")
                continue
            for post in posts:
                if len(_ADDRESS.findall(post.body)) > _MOST_ADDRESSES:
                    found.skipped.append(f"Skipped: {post.source} looks like a list of email addresses.")
                else:
                    found.posts.append(replace(post, body=without_furniture(post.body)))
    return found


class _Reader:
    def __init__(self, files: Openers, root: Path) -> None:
        self._files, self._root = files, root
        self._indexes: dict[Path, Mapping[str, platforms.Cells]] = {}
        pages = [path for path in files if path.suffix.lower() == ".html"]
        self._medium_exports = {path.parent.parent for path in pages if platforms.marks_medium(path)}
        self._substack_exports = {
            _export_of(path) for path in pages if path.parent.name == "posts" or path.name[0].isdigit()
        }

    def posts(self, path: Path) -> Iterator[Post]:
        suffix, read, export = path.suffix.lower(), self._files[path], _export_of(path)
        if path.name == platforms.SUBSTACK_INDEX and path.parent in self._substack_exports:
            self._indexes[path.parent] = {}  # until it is read, no post is known to be published
            self._indexes[path.parent] = platforms.substack_index(read(), path)
        elif suffix in TABLE_SUFFIXES or _is_media(path):  # any other table may be a list of readers
            return
        elif _LIST_NAME.fullmatch(path.stem):
            raise InputError(f"{path} is named like a list of readers, so it was not opened.")
        elif suffix == ".json":
            yield from platforms.ghost_posts(read(), path)
        elif suffix in (".xml", ".wxr"):
            yield from platforms.wordpress_posts(read(), path)
        elif suffix not in (*DOCUMENT_SUFFIXES, ".pdf"):
            raise InputError(f"{path} cannot be read. {_how_to_convert(suffix)}")
        elif suffix == ".html" and export in self._indexes:
            yield from platforms.substack_posts(read(), path, self._indexes[export])
        elif platforms.SUBSTACK_POST.fullmatch(path.name):
            raise platforms.unlisted(path)
        elif suffix == ".html" and path.parent.name != "posts" and path.parent.parent in self._medium_exports:
            return  # bookmarks, followers and sign-ins
        else:
            yield from self._document(read(), path)

    def _document(self, data: bytes, path: Path) -> Iterator[Post]:
        inside = path.relative_to(self._root)
        if path.suffix.lower() == ".html" and platforms.is_medium_post(data, path):
            posts = platforms.medium_posts(data, path)
        else:
            posts = iter([read_piece(data, path, inside.with_suffix("").as_posix())])
        by_name = (kind for kind, names in _WITHHELD_PATHS.items() if names.search(inside.as_posix()))
        withheld = next(by_name, None)
        return (replace(post, withheld=post.withheld or withheld) for post in posts)


def _export_of(path: Path) -> Path:
    return path.parent.parent if path.parent.name == "posts" else path.parent


def _is_media(path: Path) -> bool:
    kind = mimetypes.guess_type(path.name)[0] or ""
    return kind.startswith(("image/", "audio/", "video/", "font/")) or path.suffix.lower() == ".webp"


def _how_to_convert(suffix: str) -> str:
    return "Unpack the zip that holds it." if suffix == ".zip" else "Save it as .docx, PDF, HTML or text."


def _files(source: Path, stack: ExitStack, skipped: list[str]) -> Openers:
    inside = (path for path in source.rglob("*") if not is_note(path.relative_to(source).parts))
    files: dict[Path, Callable[[], bytes]] = {}
    for path in filter(Path.is_file, inside if source.is_dir() else [source]):
        if path.suffix.lower() != ".zip":
            files[path] = partial(read_bytes, path)
        else:
            try:
                files |= _members(stack.enter_context(zipfile.ZipFile(path)), path)
            except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
                skipped.append(f"Skipped: {path} is damaged, or is not a zip file. Download it again.")
        if len(files) > limits.MAX_EXPORT_FILES:
            raise InputError(f"{source} holds more than {limits.MAX_EXPORT_FILES:,} files. Split it.")
    if source.name == "posts" and (index := source.with_name(platforms.SUBSTACK_INDEX)).is_file():
        files[index] = partial(read_bytes, index)
    # An index comes before the posts that it describes.
    return dict(sorted(files.items(), key=lambda item: (item[0].name != platforms.SUBSTACK_INDEX, item[0])))


def _members(archive: zipfile.ZipFile, path: Path) -> Openers:
    def read(entry: zipfile.ZipInfo, place: Path) -> bytes:
        if entry.file_size > limits.MAX_FILE_BYTES:  # `zipfile` never unpacks more than is declared
            raise limits.too_large(place, limits.MAX_FILE_BYTES)
        try:
            return archive.read(entry)
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise InputError(f"{place} is damaged or has a password. Unpack the zip first.") from None

    members: dict[Path, Callable[[], bytes]] = {}
    for entry in archive.infolist():
        parts = tuple(part for part in re.split(r"[/\\]", entry.filename) if part not in ("", "."))
        if parts and not entry.is_dir() and not is_note(parts):
            members[path.joinpath(*parts)] = partial(read, entry, path.joinpath(*parts))
    return members
