"""A task's checks in code."""

import random
import re
import unicodedata

import pytest

from writebench_dagster.config.validation import validate
from writebench_dagster.errors import InputError
from writebench_dagster.suites.task.checks import Checks

GERMAN = "Vielen Dank für Ihre Nachricht. Wir erstatten Ihnen den vollen Betrag bis Freitag."
ENGLISH = "Thank you for your message. We will refund the whole amount by Friday."


def checks(**table):
    return validate(Checks, table, "writebench.toml", "checks")


def test_each_failure_is_named():
    table = {"max_words": 12, "required": "Erstattung", "banned": ["refund", "delve"], "pattern": r"#\d+"}
    assert checks(**table, language="German").failures(ENGLISH) == [
        "over 12 words",
        'lacks "Erstattung"',
        'says "refund"',
        "does not match the pattern",
        "not in German",
    ]
    assert checks(min_words=14).failures(GERMAN) == ["under 14 words"]
    assert checks(min_words=13, max_words=13, language="de-AT").failures(GERMAN) == []
    assert checks(banned="x")
    assert not checks(required=[])


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("ass", "First class.", False),
        ("ass", "A class ass.", True),
        ("we're sorry", "**WE’RE**\r\n> _sorry_.", True),
        ("Grüße", unicodedata.normalize("NFD", "VIELE GRÜSSE"), True),
        ("cafe", unicodedata.normalize("NFD", "café"), False),
        ("kırmızı iade", "KIRMIZI İADE", True),
        ("Acme", "Try Acme™.", True),
        ("A-17", "Order A‑17", True),
        ("A-17", "Order A-170", False),
        ("ORD_1", r"See ORD\_1.", True),
        ("A17", "ご注文Ａ１７について", True),
        ("退款", "我们会退\n款给您", True),
        ("คืนเงิน", "เราจะคืนเงินให้คุณ", True),
        ("환불", "전액 환불을 해 드립니다", True),
        ("कम", "कमी नहीं", False),
        ("$5", "Only US$5!", True),
        ("—", "Well—no.", True),
        ("**", "Some **bold**.", True),
        ("**", "None.", False),
    ],
)
def test_a_phrase_is_found_however_it_is_typeset(phrase, text, found):
    assert bool(checks(banned=phrase).failures(text)) is found


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"min_words": 9, "max_words": 5}, r"min_words \(9\) is above max_words \(5\)"),
        ({"required": "a full Refund", "banned": "refund"}, "holds the banned"),
        ({"required": ["thank you", "kind regards"], "max_words": 3}, "take 4 words"),
        ({"required": [" \u200b"]}, "checks.required has a blank phrase"),
        ({"pattern": "(a"}, "checks.pattern is not a regular expression.*missing \\)"),
        ({"pattern": "^(?!Sorry)"}, "lookahead"),
        ({"pattern": r"\bÜber"}, "only the letters a to z"),
        ({"pattern": "\bword"}, "single quotes"),
        ({"language": "Germn"}, "Did you mean 'German'"),
        ({"language": "German or French"}, "not known to the detector"),
    ],
)
def test_a_check_that_cannot_be_met_is_an_error(table, message):
    with pytest.raises(InputError, match=message):
        checks(**table)


def test_phrases_are_filled_from_a_row():
    unfilled = checks(required=["{order id}", "{extra}"], banned=["{rival}", "{{name}}"], max_words=4)
    row = {"order_id": "A-17", "extra": " ", "rival": "Acme"}
    assert unfilled.filled(row, row).failures("About A-17.") == []
    assert unfilled.filled(row, row).failures("{name}, ask Acme") == [
        'lacks "{order id}"',
        'says "{rival}"',
        'says "{{name}}"',
    ]
    with pytest.raises(ValueError, match="holds the banned"):
        unfilled.filled(row, row | {"extra": "Acme Ltd"})
    with pytest.raises(ValueError, match="take 5 words"):
        unfilled.filled(row, row | {"extra": "one two three four"})
    with pytest.raises(InputError, match=r"no such column\. Did you mean 'rival'"):
        checks(banned="{rivals}").filled(row, row)


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert checks(pattern=r"^(\w+\s?)+$").failures("a" * 100_000 + "!") == ["does not match the pattern"]


def test_patterns_agree_with_pythons_own():
    draw = random.Random(0)
    atoms = [
        r"\w",
        r"\W",
        r"\d",
        r"\S",
        r"\s",
        r"[\w-]",
        r"[^\d\s]",
        r"[\u4e00-\u9fff]",
        ".",
        "ü",
        r"\\w",
        "a",
    ]
    for _ in range(150):
        body = "".join(
            draw.choice(atoms) + draw.choice(["", "", "+", "?"]) for _ in range(draw.randint(1, 3))
        )
        pattern = draw.choice(["", "^"]) + body + draw.choice(["", "$", r"\Z"])
        text = "".join(draw.choices("aüw中٣7 \u00a0-\\", k=4)).strip()
        assert bool(checks(pattern=pattern).failures(text)) is not bool(re.search(pattern, text)), pattern


@pytest.mark.parametrize(
    ("language", "text", "passes"),
    [
        ("de", "Danke!", True),
        ("de", "OK, thanks", True),
        ("de", "", True),
        ("de", f"{GERMAN} https://example.com/the/page/that/you/should/read/about/your/order", True),
        ("de", f"{ENGLISH} " * 12 + GERMAN, False),
        ("de", f"{GERMAN} " * 12 + ENGLISH, True),
        ("Brazilian Portuguese", "Obrigado pela sua mensagem. Vamos devolver o valor até sexta-feira.", True),
        ("pt-BR", "Gracias por su mensaje. Le devolveremos el importe antes del viernes.", False),
        ("zh-TW", "感謝您的來信，我們會在星期五之前全額退款。", True),
        ("Japanese", "感谢您的来信，我们会在星期五之前全额退款。", False),
    ],
)
def test_the_language_is_that_of_most_of_the_text(language, text, passes):
    assert (not checks(language=language).failures(text)) is passes
