import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from writebench_dagster.errors import InputError
from writebench_dagster.readers.word_lists import EQBENCH_SLOP_FILES, bundled_slop_lists, eqbench_slop_lists
from writebench_dagster.text.repetition import repeated_phrases, repetition
from writebench_dagster.text.slop import Hit, SlopLists, count_contrasts, find_slop, slop_score

LISTS = SlopLists(
    frozenset({"tapestry", "barely"}),
    frozenset({"deep breath", "voice barely"}),
    frozenset({"voice barely audible"}),
)


def test_slop_weighs_words_bigrams_and_trigrams():
    # 10 tokens: two words, two bigrams and one trigram.
    texts = ["A deep breath; a Tapestry.", "Her voice, barely audible, fell."]
    assert slop_score(texts, LISTS) == 1000 * (2 + 2 * 2 + 8) / 10


def test_no_words_is_missing_and_no_hits_is_zero():
    assert slop_score([], LISTS) is None
    assert slop_score(["", "…"], LISTS) is None
    assert slop_score(["so deep", "breath held"], LISTS) == 0
    assert slop_score(["deep breath"], SlopLists(frozenset(), frozenset(), frozenset())) == 0


def test_the_longest_entry_is_highlighted_at_its_place_in_the_text():
    text = "İzmir 🙂: Voice barely\naudible. So deep. Breath, TAPESTRY"
    assert find_slop(text, LISTS) == [
        Hit(9, 29, "voice barely audible", "trigram"),
        Hit(48, 56, "tapestry", "word"),
    ]


@given(
    st.lists(st.sampled_from(["it's not", "not", "but", "voice", "barely", "audible", ", it's", "\ud800"]))
)
def test_highlights_never_overlap(parts):
    edges = [edge for hit in find_slop(" ".join(parts), LISTS) for edge in (hit.start, hit.end)]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    "text",
    [
        "It was not fear but hunger.",
        "Not a wish, but a need.",
        "It wasn’t anger. It was grief.",
        "It's not about the money—it's about respect.",
        "She didn't just sing; she burned.",
        "They are not only late but rude.",
    ],
)
def test_contrasts_are_found(text):
    assert count_contrasts(text) == 1
    assert [hit.kind for hit in find_slop(text, LISTS)] == ["contrast"]


@pytest.mark.parametrize(
    "text",
    [
        "He did not know, but went anyway.",
        "It was not far, but he was tired.",
        "I wasn't sure what to say, but the door opened.",
        "It wasn't late. It wasn't early.",
        "A knot of rope, but no boat.",
        "It is not here. But the bus is.",
    ],
)
def test_plain_negations_are_left_alone(text):
    assert count_contrasts(text) == 0


def test_our_lists_flag_stock_prose_and_spare_plain_prose():
    lists = bundled_slop_lists()
    stock = "Elara took a deep breath, her voice barely audible, heart pounding."
    assert {"elara", "deep breath", "voice barely audible"} <= {hit.phrase for hit in find_slop(stock, lists)}
    assert slop_score(["The bus was late, so we walked to the shop and bought eggs."], lists) == 0


def test_lists_are_read_in_either_shape(tmp_path):
    for name, entries in zip(EQBENCH_SLOP_FILES, (["Tapestry"], [["deep  breath", 7]], []), strict=True):
        (tmp_path / name).write_text(json.dumps(entries), encoding="utf-16")
    assert eqbench_slop_lists(tmp_path) == SlopLists({"tapestry"}, {"deep breath"}, set())
    (tmp_path / "slop_list.json").write_text('["a", 3]')
    with pytest.raises(InputError, match=r"slop_list\.json: entry 2 is not text"):
        eqbench_slop_lists(tmp_path)
    with pytest.raises(InputError, match="is missing"):
        eqbench_slop_lists(tmp_path / "elsewhere")


TEXTS = {
    "a": ["The cold blue light fell.", "Cold, blue light!", "red door red door"],
    "b": ["In cold 99 and blue light", "cold blue"],
}


def test_repetition_counts_phrases_shared_between_prompts():
    # 20 words. "cold blue" 4, "blue light" 3, "cold blue light" 3; "red door" is under one prompt only.
    assert repetition(TEXTS) == 1000 * (4 + 3 + 3) / 20
    assert repeated_phrases(TEXTS, 5) == [("cold blue", 4), ("cold blue light", 3)]


def test_repetition_counts_forty_of_each_size():
    text = " ".join(f"{a}{b}x" for a in "abcdefghij" for b in "abcdefghij")
    assert repetition({"a": [text], "b": [text]}) == 1000 * (40 * 2 + 40 * 2) / 200


def test_repetition_needs_two_prompts():
    assert repetition({}) is None
    assert repetition({"a": TEXTS["a"], "b": [""]}) is None
    assert repetition({"a": ["the"], "b": ["of"]}) == 0
    assert repeated_phrases({}, 3) == []
