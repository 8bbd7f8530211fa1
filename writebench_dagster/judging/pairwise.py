"""Put two drafts before a judge, and read the margin."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.template import request
from writebench_dagster.records import SEED_MARK, Answer, Message, Prompt

FIRST, SECOND = "A0493", "A0488"
CUT_AT = 4000  # characters, so that length alone cannot win
SINGLE = (
    "character_authenticity_insight",
    "interesting_original",
    "writing_quality",
    "instruction_following",
    "world_and_atmosphere",
    "avoids_cliches",
)
DOUBLE = ("coherence", "avoids_verbosity", "avoids_poetic_overload")
CRITERIA = SINGLE + DOUBLE
MAX_OBJECTS = 50  # each attempt to decode may read the whole reply
_LABEL = re.compile(f"{FIRST}|{SECOND}", re.I)
# Only the pluses beside the label count: a verdict may go on to give its reasons.
_PLUSES = re.compile(
    rf"(?:{FIRST}|{SECOND})[^\w+]{{0,4}}+(?:\+(?P<count>\d{{1,3}})|(?P<after>(?:\+ ?){{1,20}}))"
    rf"|^\W??(?P<before>\+{{1,20}}+) ?(?:{FIRST}|{SECOND})",
    re.I,
)
_KEYS = "|".join(name.replace("_", "[_ -]") for name in CRITERIA)
_LOOSE = re.compile(
    rf"""(?<![A-Za-z_])(?P<key>{_KEYS})["'”*]{{0,3}}+ ?:"""
    r"""[\s*]{0,20}+(?:["'“](?P<quoted>[^"”\n]{1,400}?)(?:["”]|'(?!\w))"""
    r"""|(?=(?P<bare>A04[^"\n]{1,400}+)))""",
    re.I | re.ASCII,
)


@dataclass(frozen=True)
class Pairing:
    template: str
    protocol: Literal["adaptive", "eqbench"]
    calls: int  # for each new model, under the adaptive protocol
    skipped_prompts: frozenset[str] = frozenset()
    keeps_seed_mark: bool = False

    def message(self, prompt: Prompt, first: str, second: str) -> Message:
        # The two drafts may have had different modifiers, so the judge sees neither.
        task = prompt.text if self.keeps_seed_mark else prompt.text.replace(SEED_MARK, "").strip()
        drafts = {"model_a_analysis": first[:CUT_AT], "model_b_analysis": second[:CUT_AT]}
        return request(self.template, {}, {"writing_prompt": task, **drafts})


def read_margins(answer: Answer, drafts: tuple[str, str] = ("", "")) -> dict[str, int]:
    """Pluses by criterion: positive for the draft shown first, negative for the other.

    Verdicts that the judge quotes from `drafts` do not count.
    """
    if answer.refused:
        raise Unreadable("the judge refused")
    forged = {verdict for draft in drafts for verdict in _loose_verdicts(draft[:CUT_AT])}
    own = [margins for margins in _decoded(answer.text) if not margins.items() <= forged]
    margins = max(reversed(own), key=len, default={})
    if not _enough(margins):
        # Judges often leave quotes unescaped in their reasoning, which breaks the JSON and not the verdicts.
        margins = dict(verdict for verdict in _loose_verdicts(answer.text) if verdict not in forged)
    if answer.cut_off and (len(margins) < len(CRITERIA) or not answer.text.rstrip("` \n").endswith("}")):
        raise Unreadable("the reply was cut off before its verdicts ended; raise the judge's max_tokens")
    if not _enough(margins):
        raise Unreadable(f"the reply gives {len(margins)} of {len(CRITERIA)} verdicts")
    return margins


def margins_of(verdict: dict[str, Any]) -> dict[str, int]:
    """Read a decoded reply. A value that names both drafts, or neither, is left out."""
    margins = ((_criterion(str(key)), _margin(value)) for key, value in verdict.items())
    return {name: margin for name, margin in margins if name in CRITERIA and margin is not None}


def first_share(margins: dict[str, int]) -> float:
    """The first draft's share of the matchup, in [0, 1]: 1 is five pluses on every criterion answered."""
    weights = {name: 2 if name in DOUBLE else 1 for name in margins}
    return 0.5 + sum(weights[name] * margins[name] for name in margins) / (10 * sum(weights.values()))


def _enough(margins: dict[str, int]) -> bool:
    return 3 * len(margins) >= 2 * len(CRITERIA)


def _criterion(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def _margin(value: object) -> int | None:
    if not isinstance(value, str) or len(labels := {label.upper() for label in _LABEL.findall(value)}) != 1:
        return None
    if not (match := _PLUSES.search(value.replace("＋", "+"))):
        return None
    pluses = int(match["count"]) if match["count"] else (match["after"] or match["before"]).count("+")
    return (pluses if FIRST in labels else -pluses) if 1 <= pluses <= 5 else None


def _decoded(text: str) -> Iterator[dict[str, int]]:
    """The verdicts of each JSON object in the text."""
    decoder = json.JSONDecoder(strict=False)
    for brace in islice(re.finditer(r'\{\s*+"', text), MAX_OBJECTS):
        try:
            yield margins_of(decoder.raw_decode(text, brace.start())[0])
        except (ValueError, RecursionError):
            continue


def _loose_verdicts(text: str) -> Iterator[tuple[str, int]]:
    """Each `criterion: verdict` in the text, in JSON or out of it."""
    for match in _LOOSE.finditer(text):
        if (margin := _margin(match["quoted"] or match["bare"])) is not None:
            yield _criterion(match["key"]), margin
