"""The hashes by which stored work is known to be current. Stored rows hold them, so do not change one."""

import hashlib
import inspect
from dataclasses import asdict
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from writebench_dagster.records import Script, fingerprint
from writebench_dagster.store.imports import Imports
from writebench_dagster.suites.base import JudgedSuite, Suite
from writebench_dagster.workspace.roster import Roster

# Options that choose who and how much, and leave each draft's score alone.
_SELECTING = {"models", "judges", "anchors", "iterations", "protocol", "pairwise_calls", "unanswered"}
# Options that count through the prompts, rubric and formula that they select.
_INDIRECT = {"categories", "exclude", "data_version", "chapters"}
_PACKAGE = Path(__file__).resolve().parent.parent
_SHARED_SCORING = (
    "judging/*.py",
    "text/*.py",
    "results/*.py",
    "models/judges.py",
    "suites/rubric_files.py",
    "suites/broken.py",
    "suites/placeholders.py",
)


class Fingerprints:
    def __init__(self, suite: Suite[Any], roster: Roster, imports: Imports) -> None:
        self._suite, self._roster, self._imports = suite, roster, imports

    @cached_property
    def prompts(self) -> str:
        return fingerprint([asdict(prompt) for prompt in self._suite.prompts])[:12]

    @cached_property
    def scripts(self) -> dict[tuple[str, int], str]:
        """Of what a writer is told, by prompt id and iteration."""
        return {
            (prompt.id, iteration): _of_script(self._suite.script(prompt, iteration))
            for prompt in self._suite.prompts
            for iteration in range(1, self._suite.options.iterations + 1)
        }

    @cached_property
    def rubric(self) -> str:
        return fingerprint(dict(self._suite.rubric) if isinstance(self._suite, JudgedSuite) else {})[:12]

    @cached_property
    def pairing(self) -> str:
        return fingerprint(self._roster.pairing and self._roster.pairing.wording)[:12]

    @cached_property
    def pairings(self) -> dict[str, str]:
        """By prompt id, `pairing` with what else that prompt's row shows the judges. Most have no more."""
        pairing = self._roster.pairing
        shown = {prompt.id: pairing and pairing.context(prompt) for prompt in self._suite.prompts}
        return {id_: fingerprint(self.pairing, more)[:12] for id_, more in shown.items() if more}

    def pairing_of(self, prompt_id: str) -> str:
        return self.pairings.get(prompt_id, self.pairing)

    @cached_property
    def panel(self) -> str:
        """Changes with the judges or with what they are asked."""
        return fingerprint(sorted(judge.key for judge in self._roster.panel), self.rubric, self.pairing)[:12]

    @cached_property
    def pair_judges(self) -> str:
        return fingerprint(sorted(judge.key for judge in self._roster.pair_judges))[:12]

    @cached_property
    def scoring(self) -> str:
        options = self._suite.options.model_dump(mode="json", exclude=_SELECTING | _INDIRECT)
        return fingerprint(options, self._suite.scoring)

    @cached_property
    def setup(self) -> str:
        """Changes with anything, besides the writer itself, that a writer's stored rows are read against."""
        judges = [(judge.name, judge.key, judge.max_tokens) for judge in self._roster.panel]
        asked = (self.prompts, list(self.scripts.values()), self.rubric, self.scoring)
        return fingerprint(
            *asked,
            judges,
            self._imports.index.version,
            self._suite.rules.strips_stored_reasoning,
            self._suite.rules.knows_languages,
            self._suite.floors_unanswered,
            self._suite.options.unanswered,
        )

    @property
    def code(self) -> str:
        """Changes with the code that turns this suite's stored rows into figures."""
        return _of_code(type(self._suite).__mro__)


def _of_script(script: Script) -> str:
    return fingerprint([(m.role, m.content) for m in (*script.opening, *script.turns)])


@cache
def _of_code(classes: tuple[type, ...]) -> str:
    files = {file for pattern in _SHARED_SCORING for file in _PACKAGE.glob(pattern)}
    for module in (Path(inspect.getfile(each)).resolve() for each in classes if issubclass(each, Suite)):
        files |= set(module.parent.glob("*.py")) if module.stem == "suite" else {module}
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:12]
