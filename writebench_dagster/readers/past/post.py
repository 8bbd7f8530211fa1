"""One past piece, and who may read it."""

import unicodedata
from dataclasses import dataclass
from enum import StrEnum


class Withheld(StrEnum):
    """Why a piece is not public. Such a piece is left out unless its kind is asked for."""

    unpublished = "unpublished"
    private = "private"
    subscribers = "subscribers"


@dataclass(frozen=True)
class Post:
    name: str  # what its file in a voice folder is named after
    source: str  # for messages
    title: str
    body: str  # Markdown
    withheld: Withheld | None = None
    author: str = ""

    @property
    def text(self) -> str:
        return f"# {self.title}\n\n{self.body}" if self.title else self.body

    def is_called(self, words: str) -> bool:
        """Say whether these words are in its title, its file's name or its author's."""
        return any(_folded(words) in _folded(each) for each in (self.title, self.name, self.author))


def _folded(text: str) -> str:
    """Set aside what a person cannot see, or would not type."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
