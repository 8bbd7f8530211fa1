"""Read a judge that writes nothing: its score is the expected value of the level that it would pick."""

import math
import re
from collections.abc import Sequence

from writebench_dagster.errors import Unreadable
from writebench_dagster.records import Answer

VALUES = (0.0, 25.0, 50.0, 75.0, 100.0)  # of levels 1 to 5
_LEVELS = {str(number): number for number in range(1, len(VALUES) + 1)}
_LEAST_MASS = 0.5  # below it, the judge was more likely to say something else than to answer
_DRESS = " \t\n*_`\"'([.:▁Ġ"  # the last two are how some tokenizers spell a space
_LEAD_IN = re.compile(r"[\W_]*(?:(?:the|answer|level|is)[\W_]*){0,4}", re.I)

Candidates = Sequence[tuple[str, float]]


def level_probabilities(answer: Answer) -> list[float]:
    """The probability of each level, summing to 1. A level that is not among the candidates has none."""
    if answer.refused:
        raise Unreadable("the judge refused")
    if not answer.logprobs:
        raise Unreadable("the reply has no logprobs; use an endpoint that gives them, or remove typed = true")
    positions = [candidates for candidates in answer.logprobs if candidates]
    likeliest = [max(candidates, key=lambda pair: pair[1])[0] for candidates in positions]
    start = max((at + 1 for at, token in enumerate(likeliest) if "</think>" in token), default=0)
    for at in range(start, len(positions)):
        if not _LEAD_IN.fullmatch("".join(likeliest[start:at])):
            break
        masses = _masses(positions[at])
        # In "10" or "3.5", the first digit is no level.
        longer = re.match(r"\.?\d", "".join(likeliest[at + 1 : at + 3]))
        if sum(masses) >= _LEAST_MASS and not longer:
            return [mass / sum(masses) for mass in masses]
    raise Unreadable(f"the reply does not start with a level from 1 to {len(VALUES)}")


def expected_value(probabilities: Sequence[float]) -> float:
    return sum(p * value for p, value in zip(probabilities, VALUES, strict=True))


def _masses(candidates: Candidates) -> list[float]:
    masses = [0.0] * len(VALUES)
    for token, logprob in candidates:
        if (level := _LEVELS.get(token.strip(_DRESS))) and not math.isnan(logprob):
            masses[level - 1] += math.exp(min(logprob, 0.0))
    return masses
