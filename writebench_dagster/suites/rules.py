"""What a version of a suite's data settles besides its wording: drafts, the score's formula and pairs."""

import json
from collections.abc import Mapping

from pydantic import BaseModel

from writebench_dagster.judging.formula import Formula
from writebench_dagster.judging.length import LengthNote
from writebench_dagster.judging.pairwise import PairRubric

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

    def scoring(self) -> dict[str, object]:
        """Give the formula as JSON values, or nothing, so that the first release's fingerprints stand."""
        return self.model_dump(mode="json", include={"formula"}, exclude_none=True)

    def wording(self) -> dict[str, str]:
        """Give, by title, what judges are told from here."""
        return {"Length": f"{self.length.asked}\n{self.length.unasked}"} if self.length else {}


def rules_of(files: Mapping[str, str]) -> Rules:
    return Rules.model_validate(
        json.loads(files.get("rules.json", "{}")) | json.loads(files.get(DEFAULTS, "{}"))
    )


def first_version(files: Mapping[str, str]) -> dict[str, str]:
    """Put back the files of the first release, which follow EQ-Bench's criteria and formulas."""
    kept = {n.removeprefix(FIRST_VERSION): text for n, text in files.items() if n.startswith(FIRST_VERSION)}
    return {**files, **kept}
