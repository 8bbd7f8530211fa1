"""Drafts that show a broken writer: empty, refused, looping or copied."""

from typing import Any

from writebench_dagster.records import COPIED, EMPTY, LOOPING, REFUSED, Piece
from writebench_dagster.suites.base import Suite
from writebench_dagster.text.copying import is_copied
from writebench_dagster.text.emptiness import is_empty
from writebench_dagster.text.loops import is_looping
from writebench_dagster.text.refusal import is_refusal

FLOOR = 0.0  # of every suite's scale


def says_nothing(text: str) -> bool:
    return is_empty(text) or is_refusal(text)


def unanswered_as(suite: Suite[Any], piece: Piece) -> str | None:
    """Say whether a piece is empty or a refusal. One in chapters is a refusal if all of them are."""
    if is_empty(piece.text):
        return EMPTY
    if suite.options.unanswered == "judge":
        return None
    return REFUSED if all(map(says_nothing, suite.passages(piece))) else None


def broken_flags(suite: Suite[Any], piece: Piece) -> list[str]:
    if unanswered := unanswered_as(suite, piece):
        return [unanswered]
    found = {
        LOOPING: any(map(is_looping, suite.passages(piece))),
        COPIED: is_copied(piece.text, suite.sources(piece)),
    }
    return [flag for flag, applies in found.items() if applies]
