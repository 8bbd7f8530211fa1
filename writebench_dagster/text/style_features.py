"""The surface features that the style judge reads.

Each is a rate or is taken in fixed windows, so that length alone moves none of them. Dashes count as
spaces and commas are ignored, so that neither can buy points.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from writebench_dagster.text.words import STOP_WORDS, ngrams, sentences

FUNCTION_WORDS = {
    "the": "the",
    "a": "a an",
    "and": "and",
    "but": "but",
    "or": "or",
    "of": "of",
    "to": "to",
    "in": "in",
    "on": "on",
    "at": "at",
    "with": "with",
    "for": "for",
    "from": "from",
    "by": "by",
    "as": "as",
    "like": "like",
    "than": "than",
    "that": "that",
    "this": "this these",
    "it": "it",
    "its": "its",
    "they": "they their them",
    "we": "we our us",
    "was": "was were",
    "be": "be been being",
    "had": "had",
    "would": "would",
    "could": "could can",
    "will": "will must",
    "not": "not no",
    "if": "if",
    "when": "when while until",
    "wh": "what who which where",
    "particles": "up down out off back",
    "numbers": "two three four five six seven eight nine ten twelve twenty thirty forty fifty hundred",
    "feeling": "felt feel feeling knew realized sense seemed",
    "beginning": "began started continued",
    "said": "said asked replied",
}
_MEMBERS = {name: members.split() for name, members in FUNCTION_WORDS.items()}
_DASHES = re.compile(r"[—–―]|--+")


def without_dashes(text: str) -> str:
    return _DASHES.sub(" ", text)


def distinct_share(items: Sequence[object], window: int) -> float:
    """The mean share of distinct items, over windows that cover `items` evenly."""
    if len(items) <= window:
        return len(set(items)) / len(items) if items else 1.0
    count = math.ceil(len(items) / window)
    starts = [(len(items) - window) * step // (count - 1) for step in range(count)]
    return sum(len(set(items[start : start + window])) for start in starts) / (count * window)


def style_features(text: str, found: Sequence[str]) -> dict[str, float]:
    """`found` is the words of `text`, and is not empty."""
    text = without_dashes(text)
    total = len(found)
    counts = Counter(found)
    parts = [part.split() for part in sentences(text)]
    lengths = np.array([len(part) for part in parts])
    paragraphs = np.array([len(line.split()) for line in text.split("\n") if any(map(str.isalpha, line))])
    word_lengths = np.fromiter(map(len, found), int, total)
    content = [word for word in found if word not in STOP_WORDS]

    def ending(*suffixes: str) -> float:
        return sum(n for word, n in counts.items() if word.endswith(suffixes) and len(word) > 5) / total

    return {
        "variety_50": distinct_share(found, 50),
        "variety_200": distinct_share(found, 200),
        "content_variety": distinct_share(content, 300),
        "fresh_bigrams": distinct_share(list(ngrams(found, 2)), 500),
        "fresh_trigrams": distinct_share(list(ngrams(found, 3)), 500),
        "opening_variety": distinct_share([part[0].lower() for part in parts], 10),
        "stop_words": 1 - len(content) / total,
        "word_length": float(word_lengths.mean()),
        "word_length_spread": float(word_lengths.std()),
        "long_words": float((word_lengths >= 9).mean()),
        "sentence_length": float(np.log(lengths).mean()),
        "sentence_length_spread": float(np.log(lengths).std()),
        "short_sentences": float((lengths <= 4).mean()),
        "long_sentences": float((lengths >= 30).mean()),
        "paragraph_length": float(np.log(paragraphs).mean()),
        "paragraph_length_spread": float(np.log(paragraphs).std()),
        "ends_ly": ending("ly"),
        "ends_ing": ending("ing"),
        "ends_abstract": ending("tion", "ness", "ment", "ity", "ence"),
        "apostrophes": sum(n for word, n in counts.items() if "'" in word) / total,
        "questions": text.count("?") / total,
        "exclamations": text.count("!") / total,
        **{f"word_{name}": sum(counts[w] for w in members) / total for name, members in _MEMBERS.items()},
    }
