"""Read verdicts that quote the draft, pick a level and score inside it."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.json_replies import json_values
from writebench_dagster.records import Answer, Judgment

# The scores of levels 1 to 6. They narrow toward the top, where usable drafts differ.
BANDS = ((0, 29), (30, 49), (50, 64), (65, 79), (80, 89), (90, 100))
FALSE_QUOTE = "quote not in draft"
OUTSIDE_LEVEL = "score outside level"

_SHORTEST_QUOTE = 3  # letters

_ELLIPSIS = re.compile(r"\.{3}|…")
_NUMBER = re.compile(r"(?:level\s*)?(\d{1,3}(?:\.\d+)?)(?:\s*/\s*(?:6|100))?", re.I)

Verdicts = dict[str, dict[str, Any]]


def letters(text: str) -> str:
    """What is left of a text when case, spacing and punctuation are set aside."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold().replace("&", "and"))


def is_quoted(quote: str, draft: str) -> bool:
    """Whether the quote is in the draft. An ellipsis may skip ahead."""
    source, at = letters(draft), 0
    fragments = [letters(part) for part in _ELLIPSIS.split(quote)]
    for fragment in fragments:
        if (at := source.find(fragment, at)) < 0:
            return False
        at += len(fragment)
    return sum(map(len, fragments)) >= min(_SHORTEST_QUOTE, len(source))


def in_level(score: float, level: float) -> bool:
    if level not in range(1, len(BANDS) + 1):
        return False
    low, high = BANDS[int(level) - 1]
    return low <= score < high + 1 and score <= 100


def read_levels(answer: Answer, metrics: Sequence[str], draft: str) -> Judgment:
    """The verdicts that pass both checks. One that fails keeps its notes and has no score."""
    if answer.refused:
        raise Unreadable("the judge refused")
    if answer.cut_off and not answer.text.rstrip("` \n").endswith("}"):
        raise Unreadable("the reply was cut off before its verdicts ended; raise the judge's max_tokens")
    scores: dict[str, float] = {}
    notes: dict[str, dict[str, str]] = {}
    for metric, verdict in _own_verdicts(answer.text, metrics, draft).items():
        score, level, quote = _number(verdict["score"]), _number(verdict.get("level")), verdict.get("quote")
        if score is None or level is None:
            continue
        quote = quote if isinstance(quote, str) else ""
        notes[metric] = {"quote": quote, "level": f"{level:g}", "reason": str(verdict.get("reason") or "")}
        if isinstance(verdict.get("change"), str):
            notes[metric]["change"] = verdict["change"]
        if not is_quoted(quote, draft):
            notes[metric]["caught"] = FALSE_QUOTE
        elif not in_level(score, level):
            notes[metric]["caught"] = OUTSIDE_LEVEL
        else:
            scores[metric] = score
    caught = sorted({note["caught"] for note in notes.values() if "caught" in note})
    if answer.cut_off and len(notes) < len(metrics):
        raise Unreadable("the reply was cut off before its verdicts ended; raise the judge's max_tokens")
    if not enough(scores, metrics):
        why = f" ({', '.join(caught)})" if caught else ""
        raise Unreadable(f"the reply has sound verdicts on {len(scores)} of {len(metrics)} metrics{why}")
    return Judgment(scores, notes, tuple(caught))


def enough(scores: Mapping[str, float], metrics: Sequence[str]) -> bool:
    return 3 * len(scores) >= 2 * len(metrics)


def _own_verdicts(reply: str, metrics: Sequence[str], draft: str) -> Verdicts:
    """The judge's last word on each metric, passing over verdicts that it copied from the draft."""
    names = {letters(metric): metric for metric in metrics}
    forged = _verdicts(json_values(draft), names)
    return {
        name: entry for name, entry in _verdicts(json_values(reply), names) if (name, entry) not in forged
    }


def _verdicts(value: Any, names: Mapping[str, str], depth: int = 0) -> list[tuple[str, dict[str, Any]]]:
    """Verdicts keyed by metric, or naming theirs, however the judge wrapped them."""
    if depth > 5 or not isinstance(value, dict | list):
        return []
    found = []
    for key, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
        fields = {letters(name): field for name, field in item.items()} if isinstance(item, dict) else {}
        name = names.get(letters(key)) or names.get(letters(str(fields.get("metric", ""))))
        found += [(name, fields)] if name and "score" in fields else _verdicts(item, names, depth + 1)
    return found


def _number(value: Any) -> float | None:
    match = _NUMBER.fullmatch(str(value).strip())
    return float(match[1]) if match else None
