import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from writebench_dagster.text.codes import distinct, distinct_share, encode, look_up, ngrams, places
from writebench_dagster.text.prose import read_prose
from writebench_dagster.text.words import paragraphs, sentences, token_line, tokens, words


def test_tokens_split_contractions_and_words_do_not():
    text = "She couldn’t—wouldn't—pay 40 'café' bills_due."
    assert tokens(text) == ["she", "couldn", "t", "wouldn", "t", "pay", "40", "café", "bills", "due"]
    assert words(text) == ["she", "couldn't", "wouldn't", "pay", "café", "bills", "due"]


@given(st.text() | st.text(min_size=200))
def test_the_fast_tokenizer_agrees_with_a_plain_one_and_keeps_offsets(text):
    assert tokens(text) == re.findall(r"[^\W_]+", text.replace("İ", "i").lower())
    assert len(token_line(text)) == len(text)


@given(st.text() | st.text("ab .!'\n\"é1²"))
def test_sentences_hold_every_word_once(text):
    prose = read_prose(text)
    assert prose.words.line.split() == words(text)
    assert prose.sentence_lengths.sum() == len(prose.words) == len(words(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. two! Three", ["One.", "two!", "Three"]),
        ("“Go!” she said. “Now.” He went.", ["“Go!” she said.", "“Now.”", "He went."]),
        ("Dr. Lee paid 3.50 to Mrs. Kay.", ["Dr. Lee paid 3.50 to Mrs. Kay."]),
        ("Well... maybe… no... Yes.", ["Well... maybe… no...", "Yes."]),
        ("Title\r\n\r\nA wrapped\r\nline.\n\n* * *", ["Title", "A wrapped\r\nline."]),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


def test_wrapping_makes_no_paragraph():
    assert paragraphs("One\ntwo.\nThree\n\n---\n\nFour") == ["One\ntwo.", "Three", "Four"]


@given(st.lists(st.sampled_from(["a", "b", "ab", "ba", "aab", "é", "語"]), max_size=40), st.integers(1, 4))
def test_codes_are_equal_only_for_equal_phrases(found, size):
    phrases = [" ".join(found[at : at + size]) for at in range(len(found) - size + 1)]
    codes = ngrams(encode(" ".join(found)).codes, size)
    assert distinct(codes) == len(set(phrases))
    assert sorted(Counter(codes.tolist()).values()) == sorted(Counter(phrases).values())
    wanted = frozenset(phrases[::3])
    assert places(codes, wanted).tolist() == [at for at, phrase in enumerate(phrases) if phrase in wanted]


def test_a_word_has_one_code_however_long_the_line():
    assert look_up(encode("pad " * 50_000 + "end").codes[-2:], ("end", "other")).tolist() == [2, 0]


def test_distinct_share_averages_windows():
    # Windows of 4 start at 0 and 2: "a a b b" and "b b c d".
    assert distinct_share(encode("a a b b c d").codes, 4) == (2 + 3) / 8
