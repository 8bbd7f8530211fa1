"""The prose of a text, Markdown, HTML, Word or PDF file."""

import re
from pathlib import Path
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.encoding import decode
from writebench_dagster.readers.files import ZIP_MARK, office_file, read_bytes
from writebench_dagster.readers.pdf import PDF_MARK, pdf_prose

# Those that are read from any folder. A PDF is read only when it is named, or is part of a voice.
DOCUMENT_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".docx")
UNREAD_SUFFIXES = (".rtf", ".doc", ".odt", ".pages", ".epub")

FRONT_MATTER = re.compile(r"\A---[ \t]*\n[\w-]+:.*?\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_HTML_START = re.compile(r"\s*<(?:!doctype html|html)\b", re.IGNORECASE)
_NOT_PROSE = {"head", "title", "script", "style", "template", "noscript", "nav", "svg", "button", "select"}
_BLOCKS = {
    *("p", "div", "section", "article", "header", "footer", "blockquote", "pre", "li", "dt", "dd"),
    *("tr", "td", "th", "hr", "figcaption", "h1", "h2", "h3", "h4", "h5", "h6"),
}


def read_document(path: Path | str) -> str:
    """The file's prose, trimmed; it may be empty. Markdown keeps its marks and loses its front matter."""
    path = Path(path)
    data, suffix = read_bytes(path), path.suffix.lower()
    if suffix == ".docx" or data.startswith(ZIP_MARK):
        return _word_prose(data, path)
    text = plain_text(data, path)
    if is_html(text, path):
        return _html_prose(text, path)
    return (FRONT_MATTER.sub("", text) if suffix in (".md", ".markdown") else text).strip()


def plain_text(data: bytes, path: Path) -> str:
    """The characters of a text file, or the prose of a PDF."""
    if data.startswith(b"{\\rtf"):
        raise InputError(f"{path} is an RTF file. Save it as plain text, Markdown, HTML or .docx.")
    is_pdf = data.startswith(PDF_MARK) or path.suffix.lower() == ".pdf"
    return pdf_prose(data, path) if is_pdf else decode(data, path)


def is_html(text: str, path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm") or bool(_HTML_START.match(text))


def is_note(parts: tuple[str, ...]) -> bool:
    """Whether a path inside a folder of documents is hidden, or is a note for people."""
    return any(part.startswith((".", "_", "~$")) for part in parts) or parts[-1].lower().startswith("readme.")


def _word_prose(data: bytes, path: Path) -> str:
    import docx

    # `Paragraph.text` skips tracked insertions, tables and content controls, so walk the runs.
    shown = "not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)"
    with office_file(data, path, "a .docx") as file:
        paragraphs = docx.Document(file).element.xpath(f"w:body//w:p[{shown}]")
        texts = ["".join(run.text for run in p.xpath(f".//w:r[{shown}]")).strip() for p in paragraphs]
    return "\n\n".join(filter(None, texts))


def _html_prose(markup: str, path: Path) -> str:
    from lxml import etree

    if len(markup) > limits.MAX_MARKUP_BYTES:
        raise limits.too_large(path, limits.MAX_MARKUP_BYTES)

    def prose(node: Any, preformatted: bool) -> str:
        if node.tag in _NOT_PROSE or not isinstance(node.tag, str) or "hidden" in node.attrib:
            return ""
        preformatted = preformatted or node.tag == "pre"

        def spaced(text: str | None) -> str:
            return text or "" if preformatted else re.sub(r"[ \t\n]+", " ", text or "")

        inner = spaced(node.text) + "".join(
            [prose(child, preformatted) + spaced(child.tail) for child in node]
        )
        return "\n" if node.tag == "br" else f"\n\n{inner}\n\n" if node.tag in _BLOCKS else inner

    markup = re.sub(r"(?i)</(?:body|html)>", "", markup)  # a browser shows what follows them
    parser = etree.HTMLParser(encoding="utf-8")
    page = etree.fromstring(markup.encode(), parser) if markup.strip() else None
    # At its limit of depth the parser stops, and returns what it has.
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise limits.too_deep(path, limits.MAX_MARKUP_NESTING)
    if page is None:
        return ""
    articles = page.findall(".//article")
    body = articles[0] if len(articles) == 1 else next(page.iter("main"), page)
    lines = (re.sub(" +", " ", line).strip() for line in prose(body, False).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
