"""The surface features that the style judge reads.

All but `length` are rates or are taken in windows of a fixed size. Dashes count as spaces and commas are
ignored, so that neither can buy points.
"""

import math

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.text.codes import Coded, distinct, distinct_share, look_up, ngrams, places
from writebench_dagster.text.prose import Prose, mean_and_deviation
from writebench_dagster.text.words import STOP_WORDS, paragraphs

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
_MEMBERS = tuple(" ".join(FUNCTION_WORDS.values()).split())
_GROUP = np.repeat(np.arange(len(FUNCTION_WORDS)), [len(group.split()) for group in FUNCTION_WORDS.values()])
_GROUP_FEATURES = [f"uses_{name}" for name in FUNCTION_WORDS]
_DASHES = ("—", "–", "―", "--")
FULL_LENGTH = 1200  # words; more earn nothing


def count_dashes(text: str) -> int:
    return sum(map(text.count, _DASHES))


def style_features(prose: Prose) -> dict[str, float]:
    """`prose` has at least one word."""
    text, words, lengths = prose.text, prose.words, prose.sentence_lengths
    codes, total, word_lengths = words.codes, len(words), words.ends - words.starts
    content = np.delete(codes, places(codes, STOP_WORDS))
    trigrams = ngrams(codes, 3)
    uses = (
        np.bincount(_GROUP, np.bincount(look_up(codes, _MEMBERS), minlength=len(_MEMBERS) + 1)[:-1]) / total
    )
    tails = _tails(words)

    def ending(*suffixes: bytes) -> float:
        return (
            sum(int(np.count_nonzero(tails & (256 ** len(s) - 1) == int.from_bytes(s))) for s in suffixes)
            / total
        )

    return {
        "length": math.log(min(distinct(trigrams) + 2, FULL_LENGTH)),  # repeats add none
        "variety_50": distinct_share(codes, 50),
        "variety_200": distinct_share(codes, 200),
        "content_variety": distinct_share(content, 300),
        "fresh_bigrams": distinct_share(ngrams(codes, 2), 500),
        "fresh_trigrams": distinct_share(trigrams, 500),
        "opening_variety": distinct_share(codes[lengths.cumsum() - lengths], 10),
        "stop_words": 1 - len(content) / total,
        **_mean_and_spread("word_length", word_lengths),
        "long_words": int(np.count_nonzero(word_lengths >= 9)) / total,
        **_mean_and_spread("sentence_length", np.log(lengths)),
        "short_sentences": int(np.count_nonzero(lengths <= 4)) / len(lengths),
        "long_sentences": int(np.count_nonzero(lengths >= 30)) / len(lengths),
        **_mean_and_spread("paragraph_length", np.log(list(map(len, paragraphs(text))))),
        "ends_ly": ending(b"ly"),
        "ends_ing": ending(b"ing"),
        "ends_abstract": ending(b"tion", b"ness", b"ment", b"ity", b"ence"),
        "apostrophes": words.line.count("'") / total,
        "questions": text.count("?") / total,
        "exclamations": text.count("!") / total,
        **dict(zip(_GROUP_FEATURES, uses.tolist(), strict=False)),
    }


def _tails(words: Coded) -> NDArray[np.uint32]:
    """The four characters that end each word, a byte each."""
    last = np.minimum(words.characters.take(words.ends - np.arange(4, 0, -1)[:, None], mode="clip"), 255)
    return last[0] << 24 | last[1] << 16 | last[2] << 8 | last[3]


def _mean_and_spread(name: str, values: NDArray[np.number]) -> dict[str, float]:
    return dict(zip((name, f"{name}_spread"), mean_and_deviation(values), strict=True))
