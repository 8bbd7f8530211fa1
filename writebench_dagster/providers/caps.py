"""Work out from an endpoint's error the largest output cap that it would take."""

import re

CAP_FIELD = re.compile(r"max_?(completion_?|output_?|new_?)?tokens", re.I)
_NUMBER = re.compile(r"(?<![\w./-])(?:\d{1,3}(?:,\d{3})+|\d{1,8})(?![\w/-]|\.\d)")
_TOTAL = re.compile(r"(?:requested|total of)\D{0,15}(\d[\d,]*)", re.I)
_LIMIT = re.compile(r"(?:<=|context length (?:is|of)|max_model_len ?=|\bLimit:?|\+ \d+ >) ?\(?(\d[\d,]*)")
_PROMPT = re.compile(r"(\d[\d,]*) (?:`?inputs?`?|in the messages|of text input|prompt|\+ \d)")


def model_cap(error: str, cap: int) -> int:
    """Find the most that the model ever writes, in an error which says that `cap` is above it."""
    stated = [number for number in _numbers(error) if 100 <= number < cap]
    return max(stated) - ("exclusive" in error) if stated else cap // 2


def cap_within_context(error: str, cap: int, prompt_guess: int) -> int | None:
    """Find the room that the prompt leaves under a limit on the two together.

    None if the error does not count the cap, so that no cap would help.
    """
    numbers = _numbers(error)
    total = next((number for number in _numbers(" ".join(_TOTAL.findall(error))) if number > cap), None)
    if not (cap in numbers or CAP_FIELD.search(error) or (total and total - cap <= 2 * prompt_guess + 100)):
        return None
    others = [number for number in numbers if number not in (cap, total)]
    limit = _first(_LIMIT, error) or max(others, default=None)
    if limit is None:
        return cap // 2
    rest = [number for number in others if number != limit]
    prompt = total - cap if total else _first(_PROMPT, error) or next(iter(rest), prompt_guess)
    if "at least" in error:  # vLLM stops counting once the prompt is too long
        prompt = max(prompt * 3 // 2, prompt_guess)
    # An error that leaves room for the cap that it refused has been misread.
    return limit - prompt if limit - prompt < cap else cap // 2


def _first(pattern: re.Pattern[str], error: str) -> int | None:
    return int(found[1].replace(",", "")) if (found := pattern.search(error)) else None


def _numbers(text: str) -> list[int]:
    return [int(number.replace(",", "")) for number in _NUMBER.findall(text)]
