"""A small support task, and a judge that answers on whatever criteria it is asked about."""

import json
import re

from tests.support.provider import QUALITY
from writebench_dagster.judging.pairwise import FIRST, SECOND

RUBRIC = "Correct (weight 3): Follows {policy}.\nTone: Kind.\nPadding (flaw): Could be cut.\n"
TICKETS = "id,Ticket,policy,Reference Answer\n" + "".join(
    f"t{n},Parcel {n} is late.,POLICY-{n},ANSWER-{n}\n" for n in range(1, 7)
)


def support(space, models=("w-30", "w-70"), rubric=RUBRIC, tickets=TICKETS, others=None, **options):
    """Configure the suite `support`. An option of None is left out."""
    (space.root / "tickets.csv").write_text(tickets, encoding="utf-8")
    (space.root / "rubric.txt").write_text(rubric, encoding="utf-8")
    table = {"kind": "task", "task": "Support replies.", "prompts": "tickets.csv", "rubric": "rubric.txt"}
    table |= {"template": "Answer this: {ticket}", "context": ["reference answer"], "pairwise_calls": 6}
    table = {key: value for key, value in (table | options).items() if value is not None}
    return space.configure(models, suites={"support": table, **(others or {})})


def judge(call):
    """Give each criterion of the request the draft's quality, and each pair to the better draft."""
    qualities = [float(quality) for quality in QUALITY.findall(call.text)] or [0.5]
    if call.kind == "pair":
        verdict = (FIRST if qualities[0] > qualities[-1] else SECOND) + "++"
        return json.dumps(dict.fromkeys(re.findall(r'^  "(.+)": "verdict"', call.text, re.M), verdict))
    if call.kind == "rubric":
        flaws = re.search("where lower is better, are: (.*)", call.text)[1].split(", ")
        listed = re.search(r"these (?:names, untranslated|spellings):\n\n(.*?)\n\n", call.text, re.S)[1]
        marks = {name: round(20 * qualities[-1]) for name in re.findall("^- (.+)", listed, re.M)}
        return "\n".join(f"{name}: {20 - mark if name in flaws else mark}" for name, mark in marks.items())
    return None
