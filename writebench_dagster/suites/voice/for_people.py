"""What raters and readers are shown of a voice, and what is kept from them."""

import re
from dataclasses import replace

from writebench_dagster.records import Prompt
from writebench_dagster.suites.base import WITHHELD
from writebench_dagster.suites.voice.folder import VoiceFolder

_FOR_JUDGES = re.compile(r"\s*(?<![^\s])(?:Quote|A higher level) [^.]*\.")


def rating_line(question: str) -> str:
    """Take from a metric's question the sentences on how a judge must reply."""
    return _FOR_JUDGES.sub("", question).strip() or question


def background(voice: VoiceFolder) -> dict[str, str]:
    pieces = {f"Past piece: {name}": text for name, text in voice.examples.items()}
    return {"Voice guide": voice.voice_guide, "Storytelling guide": voice.storytelling_guide, **pieces}


def without_research(prompt: Prompt) -> Prompt:
    research = prompt.details["research"]
    return replace(prompt, text=prompt.text.removesuffix(research) + WITHHELD) if research else prompt
