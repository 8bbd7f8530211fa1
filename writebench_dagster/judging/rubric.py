"""Read `Criterion: number` scores from a judge's reply."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from writebench_dagster.errors import Unreadable
from writebench_dagster.records import Answer

_HEADING = re.compile(
    r"\[\s*scores\s*\]|-{3}\s*scores\s*-{3}|^[#*_ \t]{0,9}(?:final )?scores[*_: \t]{0,9}$", re.I | re.M
)
_DRESS = r"[ \t*_`\"'“”‘’]{0,8}"
_VALUE = re.compile(
    rf"{_DRESS}(?:\r?\n{_DRESS}){{0,2}}(?:score{_DRESS}:?{_DRESS})?[\[(]?{_DRESS}(?:score{_DRESS}:?{_DRESS})?"
    r"(?P<number>\d{1,6}(?:\.\d{1,6}|,\d(?!\d))?)(?!\d|[.,]\d)"
    rf"(?:{_DRESS}\]?{_DRESS}(?:/|out of){_DRESS}(?P<top>\d+))?",
    re.I,
)
# After a number, these make it a range, a time, a percentage, a list item or part of a word.
_NOT_A_SCORE = re.compile(
    r"[ \t]*(?:[-–—~]|to |or )[ \t]*\d+(?![ \t]*[A-Za-z]{2})|[-–]\d|:\d|[ \t]*%|[A-Za-z]"
)
_LIST_ITEM = re.compile(r"[.)][ \t]+\S")
# A name counts at the start of a line or a clause, so that "Not Coherent: 3" is no score for Coherent.
_CLAUSE_START = re.compile(r"(?:^|[,;|{\].\d])[^\w]*(?:\d+[.)])?[\W_]*$")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def letters(name: str) -> str:
    """A name without its case, spacing or punctuation."""
    return "".join(_words(name))


@dataclass(frozen=True)
class Rubric:
    criteria: tuple[str, ...]
    flaws: frozenset[str] = frozenset()  # lower is better
    top: float = 20

    def read(self, answer: Answer, draft: str = "") -> dict[str, float]:
        """The judge's own scores, uninverted. Scores that it quotes from `draft` do not count."""
        if answer.refused:
            raise Unreadable("the judge refused")
        text = answer.text
        if answer.cut_off:
            text = text[: text.rfind("\n") + 1]  # the last number may have lost a digit
        forged = set(self._entries(draft))
        blocks = [list(self._entries(block)) for block in _HEADING.split(text)]
        own = [self._prefer_own(block, forged) for block in blocks if not set(block) <= forged]
        # The last block that is whole enough wins, since a judge may correct itself.
        scores = next((block for block in reversed(own) if self.enough(block)), max(own, key=len, default={}))
        if answer.cut_off and len(scores) < len(self.criteria):
            raise Unreadable("the reply was cut off before its scores ended; raise the judge's max_tokens")
        if not self.enough(scores):
            raise Unreadable(f"the reply scores {len(scores)} of {len(self.criteria)} criteria")
        return scores

    def enough(self, scores: Mapping[str, float]) -> bool:
        return 3 * len(scores) >= 2 * len(self.criteria)

    def upright(self, scores: Mapping[str, float]) -> dict[str, float]:
        """The scores with flaws inverted, so that higher is always better."""
        return {name: self.top - value if name in self.flaws else value for name, value in scores.items()}

    def recognized(self, scores: Mapping[str, float]) -> dict[str, float]:
        """Scores that another tool read, under our spellings, without stray keys or values off the scale."""
        named = ((self.named(spelling), value) for spelling, value in scores.items())
        return {name: value for name, value in named if name and 0 <= value <= self.top}

    def named(self, spelling: str) -> str | None:
        """The criterion that `spelling` means, whatever its case and punctuation."""
        return self._by_letters.get(letters(spelling))

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        return {letters(name): name for name in self.criteria}

    @cached_property
    def _names(self) -> re.Pattern[str]:
        spellings = sorted((r"[\W_]{0,3}".join(map(re.escape, _words(n))) for n in self.criteria), key=len)
        names = "|".join(reversed(spellings))
        aside = r"(?:\([^()\n]{0,60}\)|[)?!.])?"
        return re.compile(rf"(?<![^\W_])({names}){_DRESS}{aside}{_DRESS}[:：|]", re.I)

    def _entries(self, text: str) -> Iterator[tuple[str, float]]:
        if not re.search(r"[:：|][^\d]{0,40}\d", text):
            return
        for match in self._names.finditer(text):
            before = text[max(text.rfind("\n", 0, match.start()) + 1, match.start() - 40) : match.start()]
            value = _VALUE.match(text, match.end())
            name = self.named(match[1])
            if not (value and name and _CLAUSE_START.search(before)) or _NOT_A_SCORE.match(text, value.end()):
                continue
            if "\n" in value[0] and _LIST_ITEM.match(text, value.end()):
                continue
            number = float(value["number"].replace(",", "."))
            if number <= self.top and (value["top"] is None or float(value["top"]) == self.top):
                yield name, number

    @staticmethod
    def _prefer_own(entries: list[tuple[str, float]], forged: set[tuple[str, float]]) -> dict[str, float]:
        return dict(entries) | dict(entry for entry in entries if entry not in forged)
