"""Tell a judge how long a piece is, and how long it was meant to be."""

import re
from dataclasses import dataclass

from writebench_dagster.judging.template import fill
from writebench_dagster.records import Prompt

# Chinese and Japanese have no spaces, and their lengths are given in characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_][^\s—{_UNSPACED}]*")
_WHOLE_NUMBER = re.compile(r"([1-9]\d{0,6})(?:\.0)?")  # a spreadsheet may add the decimal


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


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
        return {"length_asked": asked} | {name: f"{word_count(text):,}" for name, text in texts.items()}
