"""Words and phrases as 64-bit hashes, so that numpy counts them and Python makes no string for each."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint64]
Indices = NDArray[np.intp]
# Both are odd, so that multiplying modulo 2⁶⁴ loses no bits and can be undone.
_CHARACTER_BASE = 0x9E3779B97F4A7C15
_WORD_BASE = 0x5851F42D4C957F2D
_BUCKET_BITS = 14
_USUAL_LENGTH = 100_000  # characters; the powers for shorter lines are computed once


@dataclass(frozen=True)
class Coded:
    """The words of a line, in order."""

    line: str
    characters: NDArray[np.uint32]
    starts: Indices
    ends: Indices
    codes: Codes

    def __len__(self) -> int:
        return len(self.codes)

    def phrase(self, at: int, size: int) -> str:
        return " ".join(self.line[self.starts[at] : self.ends[at + size - 1]].split())


def encode(line: str) -> Coded:
    """Split at spaces and line breaks. A word's code is a polynomial in its characters."""
    characters = np.frombuffer(f" {line} ".encode("utf-32-le"), np.uint32)
    inside = characters > ord(" ")
    edges = (inside[1:] != inside[:-1]).nonzero()[0]
    starts, ends = edges[::2], edges[1::2]
    powers, inverses = _powers(len(line)) if len(line) > _USUAL_LENGTH else _usual_powers()
    # Summing the whole line and subtracting is faster than summing each word.
    sums = (characters[:-1] * powers[: len(line) + 1]).cumsum()
    return Coded(line, characters[1:-1], starts, ends, (sums[ends] - sums[starts]) * inverses[starts])


def ngrams(codes: Codes, size: int) -> Codes:
    """One code for each run of `size` words."""
    phrases = codes
    for offset in range(1, size):
        phrases = phrases[:-1] * _WORD_BASE + codes[offset:]
    return phrases


def look_up(codes: Codes, entries: tuple[str, ...]) -> Indices:
    """For each code, the number of its entry, or `len(entries)` if it has none."""
    where, numbers = _matches(codes, entries)
    found = np.full(len(codes), len(entries))
    found[where] = numbers
    return found


def places(codes: Codes, entries: frozenset[str]) -> Indices:
    """Where in `codes` the entries stand. The words of a phrase are joined by spaces."""
    return _matches(codes, entries)[0]


def distinct(codes: Codes) -> int:
    ordered = np.sort(codes)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + (len(codes) > 0)


def distinct_share(codes: Codes, window: int) -> float:
    """The mean share of distinct codes, over windows that cover them evenly."""
    if len(codes) <= window:
        return distinct(codes) / len(codes) if len(codes) else 1.0
    count = math.ceil(len(codes) / window)
    starts = np.arange(count) * (len(codes) - window) // (count - 1)
    windows = codes[starts[:, None] + np.arange(window)]
    windows.sort()
    return (int(np.count_nonzero(windows[:, 1:] != windows[:, :-1])) + count) / windows.size


def _matches(codes: Codes, entries: frozenset[str] | tuple[str, ...]) -> tuple[Indices, Indices]:
    table, numbers, occupied = _table(entries)
    likely = occupied.take(_bucket(codes)).nonzero()[0]  # most codes are ruled out without a search
    candidates = codes[likely]
    nearest = table[:-1].searchsorted(candidates)
    equal = table[nearest] == candidates
    return likely[equal], numbers[nearest[equal]]


@lru_cache(maxsize=128)
def _table(entries: frozenset[str] | tuple[str, ...]) -> tuple[Codes, Indices, NDArray[np.bool_]]:
    words = [encode(entry).codes for entry in entries]
    table = np.array([ngrams(codes, len(codes))[0] if len(codes) else 0 for codes in words], np.uint64)
    occupied = np.zeros(1 << _BUCKET_BITS, bool)
    occupied[_bucket(table)] = True
    order = table.argsort()
    return table[order], order, occupied


def _bucket(codes: Codes) -> NDArray[np.int64]:
    return (codes >> (64 - _BUCKET_BITS)).view(np.int64)


def _powers(length: int) -> tuple[Codes, Codes]:
    bases = (_CHARACTER_BASE, pow(_CHARACTER_BASE, -1, 1 << 64))
    powers, inverses = (np.full(length + 1, base, np.uint64).cumprod() for base in bases)
    return powers, inverses


@lru_cache(maxsize=1)
def _usual_powers() -> tuple[Codes, Codes]:
    return _powers(_USUAL_LENGTH)
