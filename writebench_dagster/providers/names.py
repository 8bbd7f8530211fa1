"""Tell whether two model names mean one model, however an alias, a date or a host spells it."""

import re
from collections.abc import Iterable
from itertools import combinations

from writebench_dagster.audit.labs import lab_of

# OpenRouter's ways of routing one model, and tags that name no model.
_ROUTING = re.compile(r"(?::(?:nitro|floor|online|exacto|free|extended|thinking|batch|latest))+$")
_DATE = re.compile(r"[-@_](?:20\d\d-?\d\d-?\d\d|\d\d-(?:20)?\d\d|\d{4}|00\d)(?=$|-v\d:\d$)")
_BEDROCK = re.compile(r"^(?:[a-z]+\.)?(?:anthropic|amazon|meta|mistral|cohere|deepseek)\.|-v\d:\d$")
_FILLERS = {"latest", "preview", "exp"}
_SMALLER = {"mini", "nano", "lite"}
_TIERS = _SMALLER | {"flash", "pro", "haiku", "sonnet", "opus", "small", "medium", "large", "luna", "sol"}


def without_routing(model_id: str) -> str:
    return _ROUTING.sub("", model_id)


def same_model(one: str, other: str) -> bool:
    """Say whether they differ only in spelling, or in a date that just one of them gives."""
    if all(name.startswith(("/", "./", "../")) for name in (one, other)):
        return one == other  # checkpoints often differ only in their folder
    (name, date), (other_name, other_date) = _parsed(one), _parsed(other)
    is_alike = _in_order(name) == _in_order(other_name)
    return is_alike and (date == other_date or not (date and other_date))


def has_changed(served: Iterable[str]) -> bool:
    return not all(same_model(*two) for two in combinations(served, 2))


def is_another_model(asked: str, served: str) -> bool:
    """Say whether the reply plainly came from another model.

    A deployment's name, an alias or a local server's label says nothing of what stands behind it.
    """
    if asked.startswith(("@", "openrouter/")):  # a preset or a router
        return False
    (wanted, _), (got, _) = _parsed(asked), _parsed(served)
    lab, other_lab = lab_of(" ".join(wanted)), lab_of(" ".join(got))
    if lab is None or other_lab is None:
        return "/" in asked and served.count("/") == 1 and not {*_words(asked)} & {*_words(served)}
    if lab != other_lab:
        return True
    numbers = [(_version(name), [word for word in name if _is_size(word)]) for name in (wanted, got)]
    if any(one and other and one != other for one, other in zip(*numbers, strict=True)):
        return True
    tiers, other_tiers = _TIERS.intersection(wanted), _TIERS.intersection(got)
    return tiers != other_tiers and bool((tiers and other_tiers) or (tiers | other_tiers) & _SMALLER)


def _parsed(model: str) -> tuple[list[str], str]:
    """Split a name into its words, without its owner or folder, and its date."""
    name = re.split(r"[/\\]", without_routing(model.strip().lower()))[-1]
    date = _DATE.search(name)
    plain = _BEDROCK.sub("", _DATE.sub("", name)).removesuffix(".gguf")
    words = _words(re.sub(r"(?<=\d)[-.]0\b", "", plain))  # 4.0 is 4
    return [word for word in words if word not in _FILLERS], re.sub(r"\D", "", date[0])[-4:] if date else ""


def _words(name: str) -> list[str]:
    return re.findall(r"\d+(?:\.\d+)?[bm]\b|\d+|[^\W\d_]+", name.lower().replace("_", "-"))


def _is_size(word: str) -> bool:
    return word[0].isdigit() and not word.isdigit()


def _in_order(words: list[str]) -> list[str]:
    """Sort the words and not the numbers: claude-4.5-haiku is claude-haiku-4-5."""
    return sorted(words, key=lambda word: "" if word[0].isdigit() else word)


def _version(words: list[str]) -> str:
    """Find the first number and its minor one, such as "45" in claude-sonnet-4-5."""
    plain = " ".join("size" if _is_size(word) else word for word in words)
    found = re.search(r"\d+(?: \d\b)?", re.split(r"\b(?:i?q|b?fp?) \d", plain)[0])  # q4 is no version
    return found[0].replace(" ", "") if found else ""
