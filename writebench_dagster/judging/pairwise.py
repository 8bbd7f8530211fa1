"""Put two drafts before a judge, and read the margin."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.template import request
from writebench_dagster.records import SEED_MARK, Answer, Message, Prompt

FIRST, SECOND = "A0493", "A0488"
MAX_OBJECTS = 50  # each attempt to decode may read the whole reply
_LABEL = re.compile(f"{FIRST}|{SECOND}", re.I)
# Only the pluses beside the label count: a verdict may go on to give its reasons.
_PLUSES = re.compile(
    rf"(?:{FIRST}|{SECOND})[^\w+]{{0,4}}+(?:\+(?P<count>\d{{1,3}})|(?P<after>(?:\+ ?){{1,20}}))"
    rf"|^\W??(?P<before>\+{{1,20}}+) ?(?:{FIRST}|{SECOND})",
    re.I,
)
_LOOSE = (
    r"""(?<![A-Za-z_])(?P<key>KEYS)["'”*]{0,3}+ ?:"""
    r"""[\s*]{0,20}+(?:["'“](?P<quoted>[^"”\n]{1,400}?)(?:["”]|'(?!\w))"""
    r"""|(?=(?P<bare>A04[^"\n]{1,400}+)))"""
)


@dataclass(frozen=True)
class PairRubric:
    """What a judge compares two drafts on, and how much of each it sees."""

    weights: Mapping[str, int]  # by criterion
    cut_at: int  # characters, so that length alone cannot win

    def read(self, answer: Answer, drafts: tuple[str, str] = ("", "")) -> dict[str, int]:
        """Read the pluses by criterion: positive for the draft shown first, negative for the other.

        Verdicts that the judge quotes from `drafts` do not count.
        """
        if answer.refused:
            raise Unreadable("the judge refused")
        forged = {verdict for draft in drafts for verdict in self._loose_verdicts(draft[: self.cut_at])}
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
        """Read a decoded reply. A value that names both drafts, or neither, is left out."""
        margins = ((_criterion(str(key)), _margin(value)) for key, value in verdict.items())
        return {name: margin for name, margin in margins if name in self.weights and margin is not None}

    def first_share(self, margins: Mapping[str, int]) -> float:
        """Work out the first draft's share, in [0, 1]: 1 is five pluses on every criterion answered."""
        weights = {name: self.weights[name] for name in margins}
        return 0.5 + sum(weights[name] * margins[name] for name in margins) / (10 * sum(weights.values()))

    def _is_enough(self, margins: Mapping[str, int]) -> bool:
        return 3 * len(margins) >= 2 * len(self.weights)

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
        for match in self._loose.finditer(text):
            if (margin := _margin(match["quoted"] or match["bare"])) is not None:
                yield _criterion(match["key"]), margin

    @cached_property
    def _loose(self) -> re.Pattern[str]:
        keys = "|".join(re.escape(name).replace("_", "[_ -]") for name in self.weights)
        return re.compile(_LOOSE.replace("KEYS", keys), re.I | re.ASCII)


# Also the rubric of every workspace of the first format, so it never changes.
EQBENCH_PAIR_RUBRIC = PairRubric(
    {
        "character_authenticity_insight": 1,
        "interesting_original": 1,
        "writing_quality": 1,
        "instruction_following": 1,
        "world_and_atmosphere": 1,
        "avoids_cliches": 1,
        "coherence": 2,
        "avoids_verbosity": 2,
        "avoids_poetic_overload": 2,
    },
    cut_at=4000,
)
CRITERIA = tuple(EQBENCH_PAIR_RUBRIC.weights)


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
    protocol: PairProtocol
    calls: int  # for each new model, unless the protocol is fixed
    skipped_prompts: frozenset[str] = frozenset()
    keeps_seed_mark: bool = False
    rubric: PairRubric = EQBENCH_PAIR_RUBRIC

    @property
    def wording(self) -> tuple[object, ...]:
        """All that shapes a verdict, as JSON values. The first format's rubric adds nothing to it."""
        own = () if self.rubric == EQBENCH_PAIR_RUBRIC else (dict(self.rubric.weights), self.rubric.cut_at)
        return self.template, self.keeps_seed_mark, *own

    def message(self, prompt: Prompt, first: str, second: str) -> Message:
        # The two drafts may have had different modifiers, so the judge sees neither.
        task = prompt.text if self.keeps_seed_mark else prompt.text.replace(SEED_MARK, "").strip()
        cut_at = self.rubric.cut_at
        drafts = {"model_a_analysis": first[:cut_at], "model_b_analysis": second[:cut_at]}
        return request(self.template, {}, {"writing_prompt": task, **drafts})


def _criterion(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def _margin(value: object) -> int | None:
    if not isinstance(value, str) or len(labels := {label.upper() for label in _LABEL.findall(value)}) != 1:
        return None
    if not (match := _PLUSES.search(value.replace("＋", "+"))):
        return None
    pluses = int(match["count"]) if match["count"] else (match["after"] or match["before"]).count("+")
    return (pluses if FIRST in labels else -pluses) if 1 <= pluses <= 5 else None
