"""A document as Markdown, with its title."""

import re
import warnings
from pathlib import Path
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.documents import FRONT_MATTER, is_html, plain_text
from writebench_dagster.readers.files import ZIP_MARK, office_file
from writebench_dagster.readers.past.furniture import FURNITURE_SELECTOR
from writebench_dagster.readers.past.post import Post, Withheld

_TITLE = re.compile(r"\A#[ \t]+(.+?)[ \t#]*(?:\n|\Z)")
_TOML_FRONT_MATTER = re.compile(r"\A\+\+\+\n.*?\n\+\+\+(?:\n|\Z)", re.S)
_FRONT_FIELD = re.compile(r"""^(\w+)[ \t]*[:=][ \t]*(["']?)(.+?)\2[ \t]*$""", re.M)
_FRONT_WITHHELD = {
    Withheld.unpublished: re.compile(r"draft (?:true|yes)|published (?:false|no)|status draft", re.I),
    Withheld.private: re.compile(r"private (?:true|yes)|(?:status|visibility) private", re.I),
}


def read_piece(data: bytes, path: Path, name: str = "", keeps_links: bool = False) -> Post:
    """Read one document. Unlike `read_document`, this keeps headings, lists and emphasis."""
    is_word = path.suffix.lower() == ".docx" or data.startswith(ZIP_MARK)
    text = _word_html(data, path) if is_word else plain_text(data, path)
    title, withheld = "", None
    if is_word or is_html(text, path):
        title, text = _page(text, path, keeps_links)
    elif front := FRONT_MATTER.match(text := text.lstrip()) or _TOML_FRONT_MATTER.match(text):
        fields = {key.lower(): value for key, _, value in _FRONT_FIELD.findall(front[0])}
        said = [f"{key} {value}" for key, value in fields.items()]
        withheld = next(
            (kind for kind, words in _FRONT_WITHHELD.items() if any(map(words.match, said))), None
        )
        title, text = fields.get("title", ""), text[front.end() :]
    if heading := _TITLE.match(text := text.strip()):
        title, text = heading[1], text[heading.end() :]
    return Post(name or path.stem, str(path), title, text.strip(), withheld)


def parse_html(markup: str, source: object) -> Any:
    from bs4 import BeautifulSoup

    if len(markup) > limits.MAX_MARKUP_BYTES:
        raise limits.too_large(source, limits.MAX_MARKUP_BYTES)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it takes a post that is only an address for a slip
        return BeautifulSoup(markup, "lxml")


def as_markdown(node: Any, source: object, keeps_links: bool = False) -> str:
    """By default a link keeps its words and loses its address, which no writer should imitate."""
    from markdownify import MarkdownConverter

    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        strip=[] if keeps_links else ["a"],
        escape_asterisks=False,
        escape_underscores=False,
    )
    try:
        for furniture in node.select(FURNITURE_SELECTOR):
            furniture.extract()
        text = converter.convert_soup(node)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to read. Save it as text.") from None
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def _page(markup: str, path: Path, keeps_links: bool) -> tuple[str, str]:
    page = parse_html(markup, path)
    title = " ".join(page.title.get_text().split()) if page.title else ""
    articles = page.find_all("article")
    return title, as_markdown(articles[0] if len(articles) == 1 else page.main or page, path, keeps_links)


def _word_html(data: bytes, path: Path) -> str:
    import mammoth

    with office_file(data, path, "a .docx") as file:
        styles = "p[style-name='Title'] => h1:fresh\np[style-name='Quote'] => blockquote > p:fresh"
        return mammoth.convert_to_html(file, style_map=styles, convert_image=lambda _: []).value
