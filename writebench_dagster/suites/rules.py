"""What a version of a suite's data settles besides its wording: drafts, the score's formula and pairs."""

import json
from collections.abc import Callable, Mapping

from pydantic import BaseModel

from writebench_dagster.judging.formula import Formula
from writebench_dagster.judging.length import FirstLengthNote, LengthNote
from writebench_dagster.judging.pairwise import PairRubric
from writebench_dagster.text.counting import first_word_count, word_count

FIRST_VERSION = "v1/"
DEFAULTS = "defaults.json"  # rules that come from the package at large, and are pinned with the data


class Rules(BaseModel, frozen=True, extra="forbid"):
    """A data folder's rules.json. Where it is silent or absent, a suite does as in the first release."""

    iterations: int | None = None
    formula: Formula | None = None
    length: LengthNote | None = None
    pairs: PairRubric | None = None
    judges: list[str] | None = None  # the ids of a default panel
    strips_stored_reasoning: bool = False  # from replies that format 1 stored with it left in
    knows_languages: bool = False  # counts words in any script, and keeps English lists to English
    reads_documents: bool = False  # Word and HTML files in a folder model

    @property
    def word_count(self) -> Callable[[str], int]:
        """The count for whatever shapes a request."""
        return word_count if self.knows_languages else first_word_count

    def scoring(self) -> dict[str, object]:
        """Give the formula as JSON values, or nothing, so that the first release's fingerprints stand."""
        return self.model_dump(mode="json", include={"formula"}, exclude_none=True)

    def wording(self) -> dict[str, str]:
        """Give, by title, what judges are told from here."""
        return {"Length": f"{self.length.asked}\n{self.length.unasked}"} if self.length else {}


def rules_of(files: Mapping[str, str]) -> Rules:
    rules = Rules.model_validate(
        json.loads(files.get("rules.json", "{}")) | json.loads(files.get(DEFAULTS, "{}"))
    )
    if rules.length and not rules.knows_languages:
        return rules.model_copy(update={"length": FirstLengthNote(**vars(rules.length))})
    return rules


def first_version(files: Mapping[str, str]) -> dict[str, str]:
    """Put back the files of the first release, which follow EQ-Bench's criteria and formulas."""
    kept = {n.removeprefix(FIRST_VERSION): text for n, text in files.items() if n.startswith(FIRST_VERSION)}
    return {**files, **kept}
