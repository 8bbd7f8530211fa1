"""The paragraphs of a PDF, without its running heads and page numbers."""

import io
import logging
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from writebench_dagster.errors import InputError

PDF_MARK = b"%PDF-"
_MARGIN = 0.1  # of the page's height, at the top and at the bottom
_PAGE_NUMBER = re.compile(r"[\W_]*(?:page )?#(?: ?(?:/|of) ?#)?[\W_]*|(?:https?|file)://\S+", re.I)
_SENTENCE_END = re.compile(r"[.!?…:。！？][\"'”’)\]]*$")
_BULLET = re.compile(r"[•◦▪‣] ")
_COMMON = 2.8  # on the Zipf scale: a little under once in a million words
_UNMAPPED = re.compile(r"\(cid:\d+\)|[\x00-\x08\x0b-\x1f]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


@dataclass(frozen=True)
class _Line:
    text: str
    page: int
    left: float
    right: float
    bottom: float
    height: float
    is_in_margin: bool

    @property
    def shape(self) -> str:
        """What stays the same from page to page in a running head."""
        return re.sub(r"\d+", "#", self.text)


def pdf_prose(data: bytes, name: object) -> str:
    """A first line in larger type becomes a Markdown title."""
    lines = _lines(data, name)
    seen = Counter(shape for shape, _ in {(line.shape, line.page) for line in lines if line.is_in_margin})
    lines = [
        line
        for line in lines
        if not (line.is_in_margin and (seen[line.shape] > 1 or _PAGE_NUMBER.fullmatch(line.shape)))
    ]
    if not lines:
        raise InputError(f"{name} is a PDF with no text in it, as a scan is. Bring the original document.")
    pairs = list(pairwise(lines))
    steps = [a.bottom - b.bottom for a, b in pairs if a.page == b.page and a.bottom > b.bottom]
    height = median(line.height for line in lines)
    step = min(sorted(steps)[len(steps) // 4], 2.5 * height) if steps else height
    width = sorted(line.right - line.left for line in lines)[3 * len(lines) // 4]
    parts = ["# " if lines[0].height > 1.15 * height else "", lines[0].text]
    for above, line in pairs:
        if _starts_paragraph(above, line, step * max(1, line.height / height), width):
            parts.append("\n\n")
        elif _breaks_a_word(above.text, line.text):
            parts[-1] = parts[-1][:-1]
        elif not re.search(r"\w[-—]$", above.text):
            parts.append(" ")
        parts.append(line.text)
    return "".join(parts)


def _starts_paragraph(above: _Line, line: _Line, step: float, width: float) -> bool:
    drop = above.bottom - line.bottom
    is_new_column = line.page != above.page or drop < -step
    if abs(line.height - above.height) > 0.15 * line.height or (not is_new_column and drop > 1.25 * step):
        return True
    if _BULLET.match(line.text) or above.right - above.left < 0.5 * width:
        return True
    is_indented = not is_new_column and line.left - above.left > 0.8 * line.height
    return bool(_SENTENCE_END.search(above.text)) and (is_indented or above.right - above.left < 0.8 * width)


def _breaks_a_word(above: str, below: str) -> bool:
    """Tell "let-ters", which was broken to fit the line, from "well-known"."""
    start, end = re.search(r"([^\W\d]+)[-\u2010\u00ad]$", above), re.match(r"[^\W\d]+", below)
    if not (start and end and end[0].islower()):
        return False
    from wordfreq import zipf_frequency

    first, second, whole = (zipf_frequency(word, "en") for word in (start[1], end[0], start[1] + end[0]))
    return not above.endswith("-") or whole >= _COMMON or min(first, second) < _COMMON


def _lines(data: bytes, name: object) -> list[_Line]:
    from pdfminer.high_level import extract_pages
    from pdfminer.layout import LTTextBox
    from pdfminer.pdfdocument import PDFPasswordIncorrect

    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)  # it remarks on every odd font
    lines = []
    try:
        for number, page in enumerate(extract_pages(io.BytesIO(data))):
            for line in (line for box in page if isinstance(box, LTTextBox) for line in box):
                if text := " ".join(_UNMAPPED.sub("", line.get_text()).translate(_LIGATURES).split()):
                    is_in_margin = min(line.y0, page.height - line.y1) < _MARGIN * page.height
                    lines.append(_Line(text, number, line.x0, line.x1, line.y0, line.height, is_in_margin))
    except PDFPasswordIncorrect:
        raise InputError(f"{name} is a PDF with a password. Save it again without one.") from None
    except Exception as error:  # the library raises many unrelated types for a damaged file
        raise InputError(f"{name} is damaged, or is not a PDF file. Save it again as one.") from error
    return lines
