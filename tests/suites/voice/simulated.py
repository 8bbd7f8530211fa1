"""Replies to every request of the voice suite, for the simulated provider."""

import json
import random
import re

from tests.support.provider import QUALITY, prose
from writebench_dagster.suites.voice.levels import BANDS
from writebench_dagster.suites.voice.rubric import JUDGED

JOBS = {
    "judge": "you will mark it on ",
    "mend": "You are correcting",
    "titles": "You are suggesting titles",
    "revise": "has left you a note",
    "merge": "Several drafts exist",
    "rewrite": "You are revising",
    "claims": "You are checking the facts",
    "guide": "Below are pieces by one author",
    "reword": "These sentences of yours",
    "task": "Work backwards",
    "draft": "write to the brief at the end",
}


def job(call):
    return next(name for name, words in JOBS.items() if words in call.text)


def section(call, tag):
    return re.findall(rf"<{tag}>\n(.*?)\n</{tag}>", call.text, re.S)[-1]


def piece(quality, seed, words=100):
    return f"[[q={quality:.2f}]] {prose(random.Random(seed), words)}"


def verdicts(draft):
    found = QUALITY.search(draft)
    score = round(100 * float(found[1])) if found else 95
    level = next(number for number, (_, high) in enumerate(BANDS, 1) if score <= high)
    verdict = {"quote": draft[-40:], "level": level, "score": score, "reason": f"It earns {score}."}
    return json.dumps(dict.fromkeys(JUDGED, verdict) | {"Opening": verdict | {"change": "Start later."}})


def reply(call, merged=0.8, rewritten=0.9, words=100):
    """A writer called "w-50" writes at 0.50, 0.52, 0.54... as one request is repeated."""
    kind, seed = job(call), f"{call.identity}{call.attempt}"
    if kind == "draft":
        return piece(int(call.model[2:]) / 100 + 0.02 * (call.attempt - 1), seed, words)
    if kind in ("merge", "rewrite"):
        return piece(merged if kind == "merge" else rewritten, seed) + " It is not a door, but a wall."
    if kind == "judge":
        return verdicts(section(call, "draft"))
    if kind == "claims":
        claims = [{"quote": "but a wall", "reason": "The research has no wall."}]
        return json.dumps({"unsupported": claims * ("but a wall" in section(call, "draft"))})
    if kind == "mend":
        return section(call, "draft").replace("but a wall", "but a gate")
    if kind == "titles":
        return json.dumps({"titles": ["The door", "A gate, at last"]})
    if kind == "revise":
        return section(call, "draft").rpartition("\n\n")[0]
    if kind == "guide":
        return "# Guide\n\nI write plainly."
    facts = ["Kettles hold water."]
    if kind == "task":
        facts.append(" ".join(section(call, "piece").split()[:12]))
    return json.dumps({"brief": "A note for neighbours.", "facts": facts})


def counts(provider):
    jobs = [job(call) for call in list(provider.calls)]
    return {name: jobs.count(name) for name in JOBS if name in jobs}
