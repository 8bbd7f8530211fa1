"""Count the Markdown in a text."""

import re

# Italics are left out: fiction uses them for thoughts and titles.
_MARK = re.compile(
    r"^ {0,8}(?:#{1,6}|[-*+•]|\d{1,3}[.)]) +(?=\S)|\*\*[^*\n]{1,200}\*\*|__[^_\n]{1,200}__", re.M
)


def markdown_marks(text: str) -> int:
    """Count the headings, list items and bold spans."""
    return len(_MARK.findall(text))
