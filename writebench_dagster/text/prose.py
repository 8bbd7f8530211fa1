"""A text split once, for all the metrics that need its sentences and words."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.text.codes import Coded, Indices, encode
from writebench_dagster.text.words import sentences, word_lines


@dataclass(frozen=True)
class Prose:
    text: str
    sentences: list[str]
    sentence_lengths: Indices  # in words, and never 0
    words: Coded


@lru_cache(maxsize=2)  # one metric after another asks for the same text
def read_prose(text: str) -> Prose:
    parts = sentences(text)
    words = encode(word_lines("\n".join(["", *[part.replace("\n", " ") for part in parts], ""])))
    before = words.starts.searchsorted((words.characters == ord("\n")).nonzero()[0])
    lengths = before[1:] - before[:-1]
    return Prose(text, parts, lengths[lengths > 0], words)


def mean_and_deviation(values: NDArray[np.number]) -> tuple[float, float]:
    """The population standard deviation, without the overhead that numpy's own has on short arrays."""
    mean = float(values.sum()) / len(values)
    deviations = values - mean
    return mean, float(deviations @ deviations / len(values)) ** 0.5
