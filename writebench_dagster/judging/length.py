"""Tell a judge how long a piece is, and how long it was meant to be."""

import re
from dataclasses import dataclass

from writebench_dagster.judging.template import fill
from writebench_dagster.records import Prompt
from writebench_dagster.text.counting import first_word_count, word_count

_WHOLE_NUMBER = re.compile(r"([1-9]\d{0,6})(?:\.0)?")  # a spreadsheet may add the decimal


def words_asked(prompt: Prompt) -> int | None:
    """Read the prompt's `words` field. Anything but a whole number above 0 is no length."""
    match = _WHOLE_NUMBER.fullmatch(str(prompt.details.get("words")).strip().replace(",", ""))
    return int(match[1]) if match else None


@dataclass(frozen=True)
class LengthNote:
    asked: str  # holds {words}
    unasked: str  # for a prompt with no length on record
    words: int | None = None  # what each passage is asked for, where the suite's turns say so

    def fields(self, words: int | None, **texts: str) -> dict[str, str]:
        """Make a template's fields: `length_asked`, and each text's word count under its own name."""
        asked = fill(self.asked, {"words": f"{words:,}"}) if words else self.unasked
        return {"length_asked": asked} | {name: f"{self._count(text):,}" for name, text in texts.items()}

    def _count(self, text: str) -> int:
        return word_count(text)


class FirstLengthNote(LengthNote):
    """For data pinned without `knows_languages`. A field would change the fingerprint of stored pairs."""

    def _count(self, text: str) -> int:
        return first_word_count(text)
