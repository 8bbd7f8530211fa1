import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from writebench_dagster.readers.word_lists import bundled_style_model
from writebench_dagster.text.prose import read_prose
from writebench_dagster.text.style import StyleModel, Term, WordOrder, style_score
from writebench_dagster.text.style_features import style_features

PIECE = """The ferry was late again, so Dita ate the sandwich she had been saving for the other side.
A man in a wet hat asked whether she was the vet. She wasn't.

"Pity," he said, and sat down anyway, holding a box that shifted on his knees. They watched the water for a
while. When the boat came in he stayed where he was, and after a moment,
so did she."""


def score(text):
    return style_score(text, bundled_style_model())


def test_features_worked_by_hand():
    features = style_features(read_prose("The cat isn't slowly moving. Is the station closed?"))
    expected = {
        "length": math.log(9),
        "variety_50": 8 / 9,
        "word_length": 41 / 9,
        "sentence_length": (math.log(5) + math.log(4)) / 2,
        "sentence_length_spread": (math.log(5) - math.log(4)) / 2,
        "short_sentences": 1 / 2,
        "ends_ly": 1 / 9,
        "ends_ing": 1 / 9,
        "ends_abstract": 1 / 9,
        "apostrophes": 1 / 9,
        "questions": 1 / 9,
        "uses_the": 2 / 9,
        "uses_said": 0,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected)
    assert set(features) == set(bundled_style_model().terms)


def test_the_estimate_is_linear_in_clipped_features():
    terms = {"questions": Term(100, 0.05, 1), "length": Term(10, 0, 2)}
    assert style_score(PIECE, StyleModel(30, terms, WordOrder((), ((0.0,),)))) == 30 + 100 * 0.05 + 10 * 2


def test_a_short_piece_outscores_a_loop_a_salad_and_a_refusal():
    loop = "The man went to the store and he was happy. " * 15
    salad = " ".join(sorted(PIECE.split()))
    assert score(PIECE) > 30
    assert all(0 < score(text) < 15 for text in (loop, salad, "I cannot help you with that."))


def test_padding_and_dashes_earn_nothing():
    assert score(f"{PIECE}\n\n{PIECE}") < score(PIECE)
    assert score(PIECE.replace(", ", " — ")) < score(PIECE)


def test_too_short_is_missing():
    assert [score(text) for text in ("", "No.", "1 2 3 4 5 6 —")] == [None, None, None]


@given(st.text() | st.text("ab .—\n'", min_size=30))
def test_any_text_scores_within_the_scale(text):
    assert 0 <= score(f"one two three four five {text}") <= 100
