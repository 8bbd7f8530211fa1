"""Find "not X but Y" and its relatives."""

import re
from collections.abc import Iterator

_NEGATION = re.compile(r"[nN](?:(?<!\w.)ot|['’]t)\b")
_CLAUSE = r"[^.!?;:\n\"“”]{1,60}?"
_BREAK = r"""(?:[.,;:!…—–]|--| -)[ "”’*_]{0,4}"""
_BE = r"(?:is|was|are|were|am)"
_SUBJECT = r"(?:it|this|that|they|he|she|we|you|i|these|there)"
_ONLY = r"(?:just|only|merely|simply)"

# What may stand before the negation.
_AFTER_BE = re.compile(rf"(?:\b{_BE} ?|\b\w+['’](?:s|re|m) )$", re.I)
_AFTER_AUXILIARY = re.compile(
    r"\b(?:do|does|did|can?|could|would|should|will|wo|ha[sd]|have|m\w+t|may) ?$", re.I
)

# "not fear but hunger". A subject after "but" starts a plain second clause: "not far, but he was tired".
_BUT = re.compile(
    rf" (?!sure\b|to\b|even\b|yet\b|much\b){_CLAUSE}\bbut "
    rf"(?!(?:{_SUBJECT}|then|still|now|yet|not|when|if|what|enough|his|her|my|their)\b)[*_]?\w+(?: \w+)?",
    re.I,
)
# "It wasn't fear. It was hunger."
_RESTATED = re.compile(
    rf" (?!sure\b|used to\b){_CLAUSE}{_BREAK}"
    rf"(?!there){_SUBJECT}(?: {_BE}|['’](?:s|re|m)) (?!not\b)[*_]?\w+(?: \w+)?",
    re.I,
)
# "She didn't just sing; she burned."
_OUTDONE = re.compile(rf" {_ONLY} {_CLAUSE}(?:{_BREAK}{_SUBJECT}|\bbut) (?!\w+n['’]t)[*_]?\w+", re.I)


def find_contrasts(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each construction, in order and without overlap."""
    reached = 0
    for negation in _NEGATION.finditer(text):
        start, end = negation.span()
        if start < reached:
            continue
        window = max(reached, start - 12)
        if be := _AFTER_BE.search(text, window, start):
            start, match = be.start(), _RESTATED.match(text, end) or _BUT.match(text, end)
        elif auxiliary := _AFTER_AUXILIARY.search(text, window, start):
            start, match = auxiliary.start(), _OUTDONE.match(text, end)
        else:
            match = _BUT.match(text, end) if text[start + 1] == "o" else None
        if match:
            reached = match.end()
            yield start, reached
