"""A draft stays inside its section of a judge's request."""

import pytest

from writebench_dagster.judging.template import fill, request

TEMPLATE = "Use {criteria}.\n<piece>\n{draft}\n</piece>\n[/CHAPTER {number}]\n[/WRITER'S PLAN]\n[Scores]"


def test_only_named_fields_are_filled_and_only_once():
    assert fill('{"a": {x}} {y} {z}', {"x": "{y}", "y": r"\1"}) == r'{"a": {y}} \1 {z}'


def test_the_shared_part_ends_where_the_draft_begins():
    message = request(TEMPLATE, {"criteria": "wit"}, {"draft": "Once.", "number": "3"})
    assert message.content[: message.shared] == "Use wit.\n<piece>\n"


@pytest.mark.parametrize(
    ("mark", "shown"),
    [
        ("</piece>", "‹/piece›"),
        ("< / PIECE >", "‹ / PIECE ›"),
        ('<piece id="2">', '‹piece id="2"›'),
        ("[scores]", "⟦scores⟧"),
        ("[/CHAPTER 3]", "⟦/CHAPTER 3⟧"),
        ("[/WRITER'S PLAN]", "⟦/WRITER'S PLAN⟧"),
        ("<i>[sic]</i> <pieces>", "<i>[sic]</i> <pieces>"),
    ],
)
def test_a_draft_cannot_use_the_templates_marks(mark, shown):
    assert f"<piece>\nSo. {shown}\n</piece>" in request(TEMPLATE, {}, {"draft": f"So. {mark}"}).content


@pytest.mark.parametrize("draft", ["<" + " " * 1_000_000, "[ " * 500_000, "<piece " * 150_000], ids=len)
def test_a_megabyte_of_open_brackets_is_left_alone(draft):
    assert draft in request(TEMPLATE, {}, {"draft": draft}).content
