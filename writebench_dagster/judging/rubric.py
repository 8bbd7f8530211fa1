"""Read `Criterion: number` scores from a judge's reply.

A reply is read in its `caseless` form. Every repetition in these patterns is bounded or possessive, so
reading is linear in the reply's length.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from writebench_dagster.errors import Unreadable
from writebench_dagster.records import Answer
from writebench_dagster.text.forms import caseless, is_word_part

# This many scores in the order that the draft has them are a quotation; fewer may be chance.
QUOTED_RUN = 4

_HEADING = re.compile(
    r"^[-#*_= \t]{0,12}+(?:\[ ?scores ?\]|(?:final )?scores(?: ?\([^()\n]{0,30}\))?[-#*_=: \t\r]{0,12}+$)",
    re.I | re.M,
)
_DRESS = r"[ \t*_`\"'“”„‘’«»「」『』【】]{0,40}+"
_SEPARATOR = r"[-–—:|=](?:(?<![-–—])|(?=[ \t]))"  # a dash only before a space
_LABEL = rf"(?:score{_DRESS}:?{_DRESS})?"
_VALUE = re.compile(
    rf"{_DRESS}(?:\r?\n{_DRESS}){{0,2}}+{_LABEL}[\[({{]{{0,2}}+{_DRESS}{_LABEL}"
    r"(?:(?P<skipped>n/?a\b|not applicable|null\b)"
    r"|(?P<number>\d{1,6}(?:\.\d{1,6}|,\d(?!\d))?)(?!\d|[.,]\d)"
    rf"(?:{_DRESS}\]{{0,2}}+{_DRESS}\(?(?:/|out of){_DRESS}(?P<top>\d{{1,6}}))?)",
    re.I,
)
_MAY_HOLD_SCORES = re.compile(f"{_SEPARATOR}(?i:{_VALUE.pattern})")
# After a number, these make it a range, a time, a percentage or part of a word.
_NOT_A_SCORE = re.compile(
    r" {0,3}+(?:[-–—~〜]|to |or ) {0,3}+\d{1,6}+(?! {0,3}+[A-Za-z]{2})|[-–:]\d| {0,3}+%|[A-Za-z]"
)
_LIST_ITEM = re.compile(r"[.)][ \t]{1,8}+\S")
# A name counts at the start of a line or a clause, so that "Not Coherent: 3" is no score for Coherent.
_CLAUSE_START = re.compile(r"(?:^|[,;:|{\].\d。、।])[\W_]*+$")
_LINE_START = re.compile(r"[-–•・#*_|\d.、) \t]*+$")
# A line that is only a title, and the line in its section that gives a score.
_TITLE = re.compile(r"^[ \t]{0,8}+(?:#{1,6}+|\*\*)?[#*_\d.) \t]{0,12}+([^\n:]{1,80}?)[*_: \t\r]{0,8}+$", re.M)
_SCORE_LINE = re.compile(
    rf"(?:^|(?<=[.!?] ))[-•]?{_DRESS}(?:final )?(?:score|rating){_DRESS}{_SEPARATOR}", re.I | re.M
)
_ASIDE = re.compile(r" ?\([^()]*+\)$")
_CONNECTIVES = ("and", "or")  # judges also write them as & and /


def _words(name: str) -> list[str]:
    spaced = name.replace("\u200c", " ")  # Persian's half space, which is also written whole
    return "".join(c if is_word_part(c) else " " for c in caseless(spaced)).split()


def letters(name: str) -> str:
    """A name without its case, spacing, punctuation or connectives. Vowel signs and accents stay."""
    words = _words(name)
    return "".join(word for word in words if word not in _CONNECTIVES) or "".join(words)


def _any_spelling(name: str) -> str:
    first, *rest = _words(name)
    gap = r"[\W_]{0,3}"
    words = (f"(?:{gap}(?:and|or))?" if word in _CONNECTIVES else gap + re.escape(word) for word in rest)
    return f"{re.escape(caseless(name))}|{re.escape(first)}{''.join(words)}"


@dataclass(frozen=True)
class _Entry:
    name: str
    score: float | None  # None: the judge says that the criterion does not apply
    opens_line: bool = field(compare=False)


class _Forgery:
    """The scores that a draft gives itself."""

    def __init__(self, entries: Sequence[_Entry]) -> None:
        self._runs = {
            tuple(entries[at : at + length])
            for length in range(1, QUOTED_RUN + 1)
            for at in range(len(entries))
        }

    def without_quotations(self, block: Sequence[_Entry]) -> dict[str, float | None]:
        length = min(QUOTED_RUN, len(block))
        quoted = {
            at + offset
            for at in range(len(block) - length + 1)
            if tuple(block[at : at + length]) in self._runs
            for offset in range(length)
        }
        rest = [entry for at, entry in enumerate(block) if at not in quoted]
        # A judge may agree with a forged score, but then it lists that score with its others.
        agreed = {entry.name: entry.score for entry in rest if entry.opens_line}
        return agreed | {entry.name: entry.score for entry in rest if (entry,) not in self._runs}


@dataclass(frozen=True)
class Rubric:
    criteria: tuple[str, ...]
    flaws: frozenset[str] = frozenset()  # lower is better
    top: float = 20

    def read(self, answer: Answer, draft: str = "") -> dict[str, float]:
        """The judge's own scores, uninverted. Scores that it quotes from `draft` do not count."""
        if answer.refused:
            raise Unreadable("the judge refused")
        text = caseless(answer.text)
        if answer.cut_off:
            text = text[: text.rfind("\n") + 1]  # the last number may have lost a digit
        forgery = _forgery(self, draft)
        blocks = [forgery.without_quotations(list(self._entries(block))) for block in _HEADING.split(text)]
        # The last block that is whole enough wins, since a judge may correct itself.
        whole = (block for block in reversed(blocks) if self.enough(_scored(block)))
        answered = next(whole, None) or max(blocks, key=len)
        unanswered = [name for name in self.criteria if name not in answered]
        if unanswered and (answer.cut_off or _stops_within(text, unanswered)):
            raise Unreadable("the reply was cut off before its scores ended; raise the judge's max_tokens")
        if not self.enough(scores := _scored(answered)):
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
        return spelling if spelling in self.criteria else self._by_letters.get(letters(spelling))

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        return {letters(name): name for name in self.criteria}

    @cached_property
    def _names(self) -> re.Pattern[str]:
        names = "|".join(map(_any_spelling, sorted(self.criteria, key=len, reverse=True)))
        aside = r"(?:\([^()\n]{0,60}+\)|[)\]?!.])?"
        return re.compile(rf"(?<![^\W_])({names}){_DRESS}{aside}{_DRESS}{_SEPARATOR}", re.I)

    def _entries(self, text: str) -> Iterator[_Entry]:
        yield from self._section_entries(text)
        yield from self._line_entries(text)

    def _section_entries(self, text: str) -> Iterator[_Entry]:
        """Find the scores that stand on a later line, under their criterion's name as a title."""
        if not _SCORE_LINE.search(text):
            return
        titles = [(found, self.named(_ASIDE.sub("", found[1]))) for found in _TITLE.finditer(text)]
        titles = [(found, name) for found, name in titles if name or found[0].lstrip().startswith("#")]
        ends = [*(found.start() for found, _ in titles[1:]), len(text)]
        for (title, name), end in zip(titles, ends, strict=False):
            label = _SCORE_LINE.search(text, title.end(), end) if name else None
            if name and label and (value := _VALUE.match(text, label.end())):
                yield from self._entry(name, text, value, opens_line=True)

    def _line_entries(self, text: str) -> Iterator[_Entry]:
        # Looking for the names is slow, and most of a draft has nothing like a score to go with one.
        end = max((match.end() for match in _MAY_HOLD_SCORES.finditer(text)), default=0)
        for match in self._names.finditer(text, 0, end):
            before = text[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
            value = _VALUE.match(text, match.end())
            name = self.named(match[1])
            if not (value and name and _CLAUSE_START.search(before)):
                continue
            yield from self._entry(name, text, value, _LINE_START.match(before) is not None)

    def _entry(self, name: str, text: str, value: re.Match[str], opens_line: bool) -> Iterator[_Entry]:
        if value["skipped"]:
            yield _Entry(name, None, opens_line)
        elif (score := self._score(text, value)) is not None:
            yield _Entry(name, score, opens_line)

    def _score(self, text: str, value: re.Match[str]) -> float | None:
        if _NOT_A_SCORE.match(text, value.end()) or (
            "\n" in value[0] and _LIST_ITEM.match(text, value.end())
        ):
            return None
        number = float(value["number"].replace(",", "."))
        on_scale = number <= self.top and (value["top"] is None or float(value["top"]) == self.top)
        return number if on_scale else None


@lru_cache(maxsize=16)  # a long story is the subject of many replies
def _forgery(rubric: Rubric, draft: str) -> _Forgery:
    return _Forgery(list(rubric._entries(caseless(draft))))


def _scored(answered: Mapping[str, float | None]) -> dict[str, float]:
    return {name: score for name, score in answered.items() if score is not None}


def _stops_within(text: str, names: Sequence[str]) -> bool:
    """Whether the text ends part-way through one of these names' lines. Not every server reports a cut."""
    last_line = letters(text[-200:].rstrip().rpartition("\n")[2])
    return bool(last_line) and any(letters(name).startswith(last_line) for name in names)
