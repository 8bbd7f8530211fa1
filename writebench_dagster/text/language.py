"""Tell whether a text is in a language. A text in doubt is taken to be."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from threading import Lock
from typing import Any

from writebench_dagster.text.words import length_in_words, tokens, units

FEWEST_WORDS = 5  # different ones
LEAST_ODDS = 0.1  # of the language against the likeliest one
PASSAGE_CHARACTERS = 300
MOST_PASSAGES = 9
# Too close to tell apart in a few sentences. The codes are the detector's.
_KIN = (
    {"ar", "ary", "arz"}, {"bs", "hr", "sr"}, {"el", "grc"}, {"en", "pcm"}, {"he", "hbo"}, {"id", "ms"},
    {"ku", "sdh"}, {"lv", "ltg"}, {"no", "nn"}, {"uz", "uzs"}, {"zh", "yue", "wuu"},
)  # fmt: skip
# These make about a quarter of English prose, and are rare in any other language.
_ENGLISH_WORDS = frozenset(
    """
    the and that with you your it its this these they their them there she his him from has were
    been would could should which what when who not but our about into than then
    """.split()  # noqa: SIM905
)
_SURELY_ENGLISH = 0.1
_NO_PROSE = re.compile(r"```.*?```|https?://\S++|(?<!\S)[^\s@]++@\S++|</?[a-z][^<>\n]{0,200}+>", re.S)
_LATIN = re.compile("[A-Za-z]")
_LOADING = Lock()


def in_english(texts: Iterable[str]) -> list[str]:
    """The texts that a metric which knows only English may measure."""
    return list(filter(is_english, texts))


def is_english(text: str) -> bool:
    """As `is_in`, but a text in another script is not English however short it is."""
    return (bool(_LATIN.search(text)) or not any(map(str.isalpha, text))) and is_in(text, "en")


@lru_cache(maxsize=128)  # one draft goes through several metrics
def is_in(text: str, code: str) -> bool:
    """False if most of the text is plainly in another language."""
    passages = _passages(_NO_PROSE.sub(" ", text))
    if code == "en" and _is_most([_is_plainly_english(passage) for passage in passages]):
        return True
    return _is_most([_may_be_in(passage, code) for passage in passages])


def _is_most(votes: list[bool]) -> bool:
    return 2 * sum(votes) > len(votes)


def _passages(text: str) -> list[str]:
    """An odd number of passages of one length, spread evenly over the text."""
    line = " ".join(text.split())
    count = min(MOST_PASSAGES, len(line) // PASSAGE_CHARACTERS | 1)
    step = len(line) // count
    return [line[at * step : at * step + min(step, 2 * PASSAGE_CHARACTERS)] for at in range(count)]


def _may_be_in(passage: str, code: str) -> bool:
    if length_in_words([unit for unit in set(units(passage)) if unit.isalpha()]) < FEWEST_WORDS:
        return True
    with _LOADING:
        ranked = _detector().rank(passage)
    kin = next((group for group in _KIN if code in group), {code})
    return bool(sum(chance for found, chance in ranked if found in kin) >= LEAST_ODDS * ranked[0][1])


def _is_plainly_english(passage: str) -> bool:
    """Spare most English the detector, which takes half a second to load."""
    found = tokens(passage)
    common = [token for token in found if token in _ENGLISH_WORDS]
    return len(set(common)) > 1 and len(common) >= _SURELY_ENGLISH * len(found)


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
