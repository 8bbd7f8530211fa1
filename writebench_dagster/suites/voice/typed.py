"""Read a judge that writes nothing: its score is the expected value of the level that it would pick."""

import math
import re
from collections.abc import Sequence

from writebench_dagster.errors import Unreadable
from writebench_dagster.records import Answer, Judgment

VALUES = (0.0, 25.0, 50.0, 75.0, 100.0)  # of levels 1 to 5
_LEVELS = {str(number): number for number in range(1, len(VALUES) + 1)}
_LEAST_MASS = 0.1  # on all the levels together; below it, the judge was not answering
UNSURE = "typed judge unsure"
_DRESS = " \t\n*_`\"'([.:▁Ġ"  # the last two are how some tokenizers spell a space
_LEAD_IN = re.compile(r"[\W_]*(?:(?:the|answer|level|is)[\W_]*){0,4}", re.I)

Candidates = Sequence[tuple[str, float]]


def level_probabilities(answer: Answer) -> list[float]:
    """The probability of each level. A level that is not among the candidates has none."""
    if answer.refused:
        raise Unreadable("the judge refused")
    if not answer.logprobs:
        raise Unreadable("the reply has no logprobs; use an endpoint that gives them, or remove typed = true")
    positions = [candidates for candidates in answer.logprobs if candidates]
    likeliest = [max(candidates, key=lambda pair: pair[1])[0] for candidates in positions]
    start = max((at + 1 for at, token in enumerate(likeliest) if "</think>" in token), default=0)
    best: list[float] = []
    for at in range(start, len(positions)):
        if not _LEAD_IN.fullmatch("".join(likeliest[start:at])):
            break
        # In "10" or "3.5", the first digit is no level.
        if not re.match(r"\d\.?\d", "".join(likeliest[at : at + 3]).lstrip()):
            best = max(best, _masses(positions[at]), key=sum)
    if sum(best) < _LEAST_MASS:
        raise Unreadable(f"the reply does not start with a level from 1 to {len(VALUES)}")
    return best


def expected_value(probabilities: Sequence[float]) -> float:
    """Given that the judge names a level."""
    return sum(p * value for p, value in zip(probabilities, VALUES, strict=True)) / sum(probabilities)


def read_typed(answer: Answer, metric: str) -> Judgment:
    chances = level_probabilities(answer)
    note = {
        "level": str(1 + chances.index(max(chances))),
        "probabilities": " ".join(f"{chance:.3g}" for chance in chances),
    }
    return Judgment(
        {metric: expected_value(chances)}, {metric: note}, (UNSURE,) if sum(chances) < 0.5 else ()
    )


def _masses(candidates: Candidates) -> list[float]:
    masses = [0.0] * len(VALUES)
    for token, logprob in candidates:
        if (level := _LEVELS.get(token.strip(_DRESS))) and not math.isnan(logprob):
            masses[level - 1] += math.exp(min(logprob, 0.0))
    return masses
