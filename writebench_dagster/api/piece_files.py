"""A finished piece as a web page or a Word document. Its text is never taken for HTML."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

from writebench_dagster.text.display import printable

_PAGE = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>body {{ max-width: 40em; margin: 2em auto; padding: 0 1em; font: 1.1em/1.6 Georgia, serif }}</style>
</head>
<body>
{body}</body>
</html>
"""
_LIST_STYLES = {"bullet_list": "List Bullet", "blockquote": "Quote"}


def as_html(text: str) -> bytes:
    return _PAGE.format(body=_markdown().render(printable(text))).encode()


def as_docx(text: str) -> bytes:
    import docx

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    styles: list[str] = []
    number = ""
    for token in _markdown().parse(printable(text).translate({0xFFFE: None, 0xFFFF: None})):
        kind, _, edge = token.type.rpartition("_")
        if kind == "heading" or kind in _LIST_STYLES or kind == "ordered_list":
            style = _LIST_STYLES.get(kind) or (f"Heading {token.tag[1]}" if kind == "heading" else "List")
            styles = [*styles, style] if edge == "open" else styles[:-1]
        elif token.type == "list_item_open":  # Word would number every list on from the one before
            number = f"{token.info}. " if token.info else ""
        elif token.type == "inline":
            _add_runs(document.add_paragraph(number, styles[-1] if styles else None), token.children or [])
            number = ""
        elif token.type in ("fence", "code_block"):
            document.add_paragraph().add_run(token.content.rstrip("\n")).font.name = "Courier New"
        elif token.type == "hr":
            document.add_paragraph("* * *")
    document.save(saved := io.BytesIO())
    return _undated(saved)


FORMATS: dict[str, Callable[[str], bytes]] = {"html": as_html, "docx": as_docx}


def _markdown() -> Any:
    from markdown_it import MarkdownIt

    # A picture would be fetched, as the page opens, from an address that a model wrote.
    return MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")


def _add_runs(paragraph: Any, tokens: list[Any]) -> None:
    depth, address = {"strong": 0, "em": 0}, ""
    for token in tokens:
        if token.tag in depth:
            depth[token.tag] += token.nesting
        elif token.type == "link_open":
            address = "" if token.markup == "autolink" else f" ({token.attrs['href']})"
        else:
            words = {"link_close": address, "softbreak": "\n", "hardbreak": "\n"}.get(
                token.type, token.content
            )
            run = paragraph.add_run(words)
            run.bold, run.italic = (bool(depth[tag]) or None for tag in ("strong", "em"))


def _undated(saved: io.BytesIO) -> bytes:
    """The same text must give the same bytes, or an untouched file would pass for an edited one."""
    with zipfile.ZipFile(saved) as dated, zipfile.ZipFile(undated := io.BytesIO(), "w") as archive:
        for name in dated.namelist():
            archive.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
