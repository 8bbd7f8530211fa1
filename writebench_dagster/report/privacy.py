"""Keep a user's guides, past pieces, research, references and context columns out of the site."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from writebench_dagster.models.writers import FolderWriter, Writer
from writebench_dagster.records import Piece, Prompt, fingerprint
from writebench_dagster.store.board_records import Board
from writebench_dagster.suites.base import WITHHELD, Suite
from writebench_dagster.text.overlap import RUN, covered
from writebench_dagster.text.words import STOP_WORDS, ngrams, units

Phrase = tuple[str, ...]

_QUOTED_RUN = 4  # words in a row; a judge quotes in shorter snatches than a writer copies
_RARE = 3.0  # on the Zipf scale: once in a million words
_SENTENCE = re.compile(r"((?<=[.!?…])\s+|(?<=[。！？])|\n\s*)")
_REPEATED = re.compile(rf"{re.escape(WITHHELD)}(?: *{re.escape(WITHHELD)})+")


class Privacy:
    """What one suite's pages may show. With `include_private`, or with nothing private, that is all."""

    def __init__(self, suite: Suite[Any], include_private: bool) -> None:
        self._suite = suite
        self._texts = {p.id: [] if include_private else suite.private_texts(p) for p in suite.prompts}
        self._every_text = list(dict.fromkeys(text for texts in self._texts.values() for text in texts))
        self.withholds = bool(self._every_text)
        self.fingerprint = fingerprint(self._every_text)

    @cached_property
    def prompts(self) -> dict[str, Prompt]:
        return {p.id: self._suite.public_prompt(p) if self.withholds else p for p in self._suite.prompts}

    def hides(self, writer: Writer) -> bool:
        """Say whether a row's texts are the user's own pieces, of which nothing is shown."""
        is_folder = isinstance(writer, FolderWriter)
        return self.withholds and is_folder and self._suite.is_reference(writer.config.id)

    def draft(self, writer: Writer, piece: Piece, text: str) -> str:
        """Take from a part of a draft the sentences that it copies from private texts."""
        if self.hides(writer):
            return WITHHELD
        if not (texts := self._texts[piece.prompt.id]):
            return text
        secret = _quoted(text, texts, RUN)
        if secret and not isinstance(writer, FolderWriter):
            # A model cannot leak what it was never sent, and a right answer may well match its reference.
            script = writer.script(piece.prompt, piece.iteration)
            sent = "\n".join(message.content for message in (*script.opening, *script.turns))
            secret = {phrase for phrase in secret if phrase in _phrases(sent, len(phrase))}
        return self._without(secret, text, [self.prompts[piece.prompt.id].text])

    def remark(self, text: str, prompt_id: str, drafts: Sequence[str]) -> str:
        """Take from a judge's words the sentences that quote private texts. `drafts` are as shown."""
        if not (text and (texts := self._texts[prompt_id])):
            return text
        if WITHHELD in drafts:
            return WITHHELD
        rare = {phrase for phrase in _shared(text, texts, 1) if _is_rare(*phrase)}
        secret = _quoted(text, texts, _QUOTED_RUN) | rare
        return self._without(secret, text, [self.prompts[prompt_id].text, *drafts])

    def board(self, board: Board) -> Board:
        """Screen the notes, which may pass on an endpoint's error that repeats a request."""

        def screened(note: str) -> str:
            return self._without(_shared(note, self._every_text, RUN), note, [])

        missing = [replace(each, reason=screened(each.reason)) for each in board.missing]
        return replace(board, notes=list(map(screened, board.notes)), missing=missing)

    def _without(self, phrases: set[Phrase], text: str, public: Sequence[str]) -> str:
        """Withhold each sentence that has a part in one of the phrases, unless that phrase is public."""
        known = (*public, self._shipped)
        secret = {each for each in phrases if not any(each in _phrases(k, len(each)) for k in known)}
        if not secret:
            return text
        parts = _SENTENCE.split(text)  # sentences, with the spaces between them
        found = [(word, at) for at in range(0, len(parts), 2) for word in units(parts[at])]
        for size in set(map(len, secret)):
            runs = enumerate(ngrams([word for word, _ in found], size))
            for place in covered((start for start, run in runs if run in secret), size):
                parts[found[place][1]] = WITHHELD
        return _REPEATED.sub(WITHHELD, "".join(parts))

    @cached_property
    def _shipped(self) -> str:
        """The suite's own data, which anyone can read."""
        return "\n".join(self._suite.files.values())


def _quoted(text: str, private: Sequence[str], size: int) -> set[Phrase]:
    """Find the runs of this size that a text shares with private ones, and the shorter ones that it holds."""
    found = {run for run in _shared(text, private, size) if sum(word not in STOP_WORDS for word in run) > 1}
    short = (units(each) for each in private if not _phrases(each, size))
    return found | {whole for whole in short if whole and whole in _phrases(text, len(whole))}


def _shared(text: str, others: Sequence[str], size: int) -> set[Phrase]:
    return {phrase for other in others for phrase in _phrases(text, size) & _phrases(other, size)}


@lru_cache(maxsize=1024)
def _phrases(text: str, length: int) -> frozenset[Phrase]:
    return frozenset(ngrams(units(text), length))


def _is_rare(word: str) -> bool:
    """Say whether one word alone is telling, as a name, a code or an amount is."""
    from wordfreq import zipf_frequency

    return len(word) > 1 and (any(map(str.isdigit, word)) or zipf_frequency(word, "en") < _RARE)
