"""Put two drafts before a judge, and read the margin."""

import json
import re
from dataclasses import dataclass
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
_LABEL = re.compile(f"{FIRST}|{SECOND}", re.I)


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
    """Pluses by criterion: positive for the draft shown first, negative for the other."""
    if answer.refused:
        raise Unreadable("the judge refused")
    quoted = [margins for draft in drafts if _LABEL.search(draft) for margins in _verdicts(draft)]
    own = [margins for margins in _verdicts(answer.text) if margins not in quoted]
    margins = max(reversed(own), key=len, default={})
    if answer.cut_off and (len(margins) < len(CRITERIA) or not answer.text.rstrip("` \n").endswith("}")):
        raise Unreadable("the reply was cut off before its verdicts ended; raise the judge's max_tokens")
    if 3 * len(margins) < 2 * len(CRITERIA):
        raise Unreadable(f"the reply gives {len(margins)} of {len(CRITERIA)} verdicts")
    return margins


def margins_of(verdict: dict[str, Any]) -> dict[str, int]:
    """Read a decoded reply. A value that names both drafts, or neither, is left out."""
    margins = {}
    for key, value in verdict.items():
        name = re.sub(r"[\s-]+", "_", str(key).strip().lower())
        if name in CRITERIA and isinstance(value, str):
            labels = {label.upper() for label in _LABEL.findall(value)}
            pluses = value.count("+")
            if len(labels) == 1 and 1 <= pluses <= 5:
                margins[name] = pluses if FIRST in labels else -pluses
    return margins


def first_share(margins: dict[str, int]) -> float:
    """The first draft's share of the matchup, in [0, 1]: 1 is five pluses on every criterion answered."""
    weights = {name: 2 if name in DOUBLE else 1 for name in margins}
    return 0.5 + sum(weights[name] * margins[name] for name in margins) / (10 * sum(weights.values()))


def _verdicts(text: str) -> list[dict[str, int]]:
    """Every JSON object in the text that holds a verdict."""
    found, decoder = [], json.JSONDecoder(strict=False)
    for count, brace in enumerate(re.finditer(r'\{\s*"', text)):
        if count == 50:
            break
        try:
            found.append(margins_of(decoder.raw_decode(text, brace.start())[0]))
        except (ValueError, RecursionError):
            continue
    # Judges often leave quotes unescaped in their reasoning, which breaks the JSON and not the verdicts.
    loose = margins_of(dict(re.findall(r"""["']([\w -]{5,40})["']\s*:\s*["']([^"'\n]{0,80})["']""", text)))
    found = [margins for margins in found if margins]
    return found if any(3 * len(margins) >= 2 * len(CRITERIA) for margins in found) else [*found, loose]
