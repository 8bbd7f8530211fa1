"""Put two drafts before a judge, and read the margin."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.formula import has_most_weight
from writebench_dagster.judging.length import LengthNote, words_asked
from writebench_dagster.judging.rubric import Rubric
from writebench_dagster.judging.template import request
from writebench_dagster.records import SEED_MARK, Answer, Message, Prompt
from writebench_dagster.text.forms import plain_form

FIRST, SECOND = "A0493", "A0488"
TIE = "tie"
MAX_OBJECTS = 50  # each attempt to decode may read the whole reply
_LABEL = re.compile(f"{FIRST}|{SECOND}", re.I)
# Only the pluses beside the label count: a verdict may go on to give its reasons.
_PLUSES = re.compile(
    rf"(?:{FIRST}|{SECOND})[^\w+]{{0,4}}+(?:\+(?P<count>\d{{1,3}})|(?P<after>(?:\+ ?){{1,20}}))"
    rf"|^\W??(?P<before>\+{{1,20}}+) ?(?:{FIRST}|{SECOND})",
    re.I,
)
_ASIDE = re.compile(r" ?\([^()]{0,60}+\)$")
_TIE_WORD = r"(?:tied?|draw)(?![\w-])"
_TIE = re.compile(rf"\W{{0,8}}+(?:a )?{_TIE_WORD}", re.I)
_LOOSE = (
    r"""(?<![^\W\d])(?P<key>KEYS)["'”*]{0,3}+ ?:"""
    r"""[\s*]{0,20}+(?:["'“](?P<quoted>[^"”\n]{1,400}?)(?:["”]|'(?!\w))"""
    r"""|(?=(?P<bare>OPENING[^"\n]{1,400}+)))"""
)


@dataclass(frozen=True)
class PairRubric:
    """What a judge compares two drafts on, and how much of each it sees."""

    weights: Mapping[str, int | float]  # by criterion
    cut_at: int  # characters
    gap: str = ""  # stands for the middle of a longer draft; without it, the draft loses its end
    allows_ties: bool = False
    is_fingerprinted: bool = True  # not the first release's, whose stored verdicts do not name it

    def shown(self, draft: str) -> str:
        """Cut a draft down to what the judge sees."""
        if len(draft) <= self.cut_at or not self.gap:
            return draft[: self.cut_at]
        half = self.cut_at // 2
        return draft[:half] + self.gap + draft[-half:]

    def read(self, answer: Answer, drafts: tuple[str, str] = ("", "")) -> dict[str, int]:
        """Read pluses by criterion: positive for the draft shown first, negative for the other, 0 for a tie.

        Verdicts that the judge quotes from `drafts` do not count.
        """
        if answer.refused:
            raise Unreadable("the judge refused")
        forged = {verdict for draft in drafts for verdict in self._loose_verdicts(self.shown(draft))}
        own = [margins for margins in self._decoded(answer.text) if not margins.items() <= forged]
        margins, asked = max(reversed(own), key=len, default={}), len(self.weights)
        if not self._is_enough(margins):
            # Judges often leave quotes unescaped in their reasoning, which breaks only the JSON.
            margins = dict(verdict for verdict in self._loose_verdicts(answer.text) if verdict not in forged)
        if answer.cut_off and (len(margins) < asked or not answer.text.rstrip("` \n").endswith("}")):
            raise Unreadable("the reply was cut off before its verdicts ended; raise the judge's max_tokens")
        if not self._is_enough(margins):
            raise Unreadable(f"the reply gives {len(margins)} of {asked} verdicts")
        return margins

    def margins_of(self, verdict: Mapping[str, Any]) -> dict[str, int]:
        """Read a decoded reply. A value that is no tie and names both drafts, or neither, is left out."""
        margins = ((self._named(str(key)), self._margin(value)) for key, value in verdict.items())
        return {name: margin for name, margin in margins if name and margin is not None}

    def first_share(self, margins: Mapping[str, int]) -> float:
        """Work out the first draft's share, in [0, 1]: 1 is five pluses on every criterion answered."""
        weights = {name: self.weights[name] for name in margins}
        return 0.5 + sum(weights[name] * margins[name] for name in margins) / (10 * sum(weights.values()))

    def _is_enough(self, margins: Mapping[str, int]) -> bool:
        return 3 * len(margins) >= 2 * len(self.weights)

    def _margin(self, value: object) -> int | None:
        if not isinstance(value, str):
            return None
        said = plain_form(value)
        return _lead(said) or (0 if self.allows_ties and _TIE.match(said) else None)

    def _decoded(self, text: str) -> Iterator[dict[str, int]]:
        """Read the verdicts of each JSON object in the text."""
        decoder = json.JSONDecoder(strict=False)
        for brace in islice(re.finditer(r'\{\s*+"', text), MAX_OBJECTS):
            try:
                yield self.margins_of(decoder.raw_decode(text, brace.start())[0])
            except (ValueError, RecursionError):
                continue

    def _loose_verdicts(self, text: str) -> Iterator[tuple[str, int]]:
        """Find each `criterion: verdict` in the text, in JSON or out of it."""
        for match in self._loose.finditer(plain_form(text)):
            name, margin = self._named(match["key"]), self._margin(match["quoted"] or match["bare"])
            if name and margin is not None:
                yield name, margin

    def _named(self, spelling: str) -> str | None:
        return self._names.named(spelling) or self._names.named(_ASIDE.sub("", spelling))

    @cached_property
    def _names(self) -> Rubric:
        return Rubric(tuple(self.weights))

    @cached_property
    def _loose(self) -> re.Pattern[str]:
        names = sorted(map(plain_form, self.weights), key=len, reverse=True)
        keys = "|".join("[_ -]".join(map(re.escape, re.split("[_ -]", name))) for name in names)
        opening = f"(?:A04|(?={_TIE_WORD}))" if self.allows_ties else "A04"
        return re.compile(_LOOSE.replace("OPENING", opening).replace("KEYS", keys), re.I)


class WeightedPairRubric(PairRubric):
    """A user's own criteria, of which one may outweigh the rest: a verdict needs most of the weight."""

    def _is_enough(self, margins: Mapping[str, int]) -> bool:
        return super()._is_enough(margins) and has_most_weight(self.weights, margins)


@dataclass(frozen=True)
class PairProtocol:
    """A way of choosing pairs."""

    name: Literal["adaptive", "eqbench"]
    orders: int  # how many of a pair's two orders are judged together
    # A fixed schedule covers all iterations at once, and takes no account of a quota or of others' pairs.
    is_fixed: bool


PROTOCOLS = {
    "adaptive": PairProtocol("adaptive", orders=1, is_fixed=False),
    "eqbench": PairProtocol("eqbench", orders=2, is_fixed=True),
}


@dataclass(frozen=True)
class Pairing:
    template: str
    rubric: PairRubric
    protocol: PairProtocol
    calls: int  # for each new model, unless the protocol is fixed
    skipped_prompts: frozenset[str] = frozenset()
    keeps_seed_mark: bool = False
    length: LengthNote | None = None
    context: Callable[[Prompt], Mapping[str, str]] = lambda prompt: {}  # more fields, from a prompt's columns

    @property
    def wording(self) -> tuple[object, ...]:
        """All that shapes a verdict, as JSON values."""
        parts = (self.rubric if self.rubric.is_fingerprinted else None, self.length)
        return self.template, self.keeps_seed_mark, *(asdict(part) for part in parts if part)

    def message(self, prompt: Prompt, first: str, second: str) -> Message:
        # The two drafts may have had different modifiers, so the judge sees neither.
        task = prompt.text if self.keeps_seed_mark else prompt.text.replace(SEED_MARK, "").strip()
        drafts = {"model_a_analysis": self.rubric.shown(first), "model_b_analysis": self.rubric.shown(second)}
        lengths = (
            self.length.fields(words_asked(prompt), words_a=first, words_b=second) if self.length else {}
        )
        return request(
            self.template, {}, {"writing_prompt": task, **drafts, **lengths, **self.context(prompt)}
        )


def spelled_verdict(margin: int) -> str:
    """Write a margin as a judge would."""
    return (FIRST if margin > 0 else SECOND) + "+" * abs(margin) if margin else TIE


def _lead(value: str) -> int | None:
    if len(labels := {label.upper() for label in _LABEL.findall(value)}) != 1:
        return None
    if not (match := _PLUSES.search(value)):
        return None
    pluses = int(match["count"]) if match["count"] else (match["after"] or match["before"]).count("+")
    return (pluses if FIRST in labels else -pluses) if 1 <= pluses <= 5 else None
