"""A piece as Markdown, with its title and without the furniture of the page that it was on."""

import re
import warnings
from pathlib import Path
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.documents import FRONT_MATTER, is_html, plain_text
from writebench_dagster.readers.files import ZIP_MARK, office_file
from writebench_dagster.readers.past.post import Post, Withheld

_NOT_THE_PIECE = (
    "head, script, style, template, noscript, nav, footer, form, button, select, svg, iframe, video, audio, "
    "img, figcaption, [hidden], #comments, .comments, "
    # Substack
    "[class*=subscription-widget], .subscribe-widget, .button-wrapper, .captioned-button-wrap, "
    ".captioned-image-container, .footnote-anchor, .footnote-number, .paywall-jump, .dynamic-content-block, "
    ".tweet, .instagram, .youtube-wrap, [class^=embedded-p], div[class$=-embed], .file-embed-wrapper, "
    "div.comment, "
    # Ghost
    ".kg-signup-card, .kg-button-card, .kg-cta-card, .kg-bookmark-card, .kg-file-card, .kg-audio-card, "
    ".kg-video-card, .kg-product-card, .kg-embed-card, "
    # Medium
    ".graf--title, .graf--subtitle, .graf--kicker, .graf--mixtapeEmbed, .section--first .section-divider, "
    # WordPress
    ".wp-block-buttons, .wp-block-button, .wp-block-file, .wp-block-social-links, .wp-caption, "
    "[class*=wp-block-jetpack-subscri], .wp-block-embed, .sharedaddy, .entry-meta"
)
_BUTTON = (
    r"share(?: this(?: post)?)?|(?:subscribe|sign up)(?: now| for free)?|subscribed|leave a comment"
    r"|upgrade to paid|give a gift subscription|refer a friend|(?:read|open) in (?:the )?app"
    r"|view in (?:your )?browser|type your email|like this:|\d+ min read"
)
# The same furniture as it looks once it is only text. Each must be the whole of a line.
_FURNITURE = re.compile(
    rf"(?!share[.!]$)(?:(?:{_BUTTON})[ .!:…·•|/]*)+"  # a lone "Share." is a sentence of the author's
    r"|thanks for reading.{0,100} (?:subscribe for free|this post is public)\b.{0,60}"
    r"|subscribe for free to receive new posts\b.{0,40}"
    r"|.{1,80} is a reader-supported publication\. to receive new posts\b.{0,100}"
    r"|(?:cover |header |featured )?(?:photo(?:graph)?|image|picture|illustration)s?"
    r"(?: (?:credits?|source) ?: .|(?: ?:| by| via| courtesy of) (?-i:[A-Z@©]|the author|author\b)).{0,80}",
    re.I,
)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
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
        for furniture in node.select(_NOT_THE_PIECE):
            furniture.extract()
        text = converter.convert_soup(node)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to read. Save it as text.") from None
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def without_furniture(text: str) -> str:
    kept = (line for line in text.split("\n") if not _is_furniture(line))
    return re.sub(r"\A(?:\s*---\n)+|(?:\n---\s*)+\Z", "", re.sub(r"\n{3,}", "\n\n", "\n".join(kept))).strip()


def _is_furniture(line: str) -> bool:
    if len(line) > 1000 or not line.strip():
        return False
    words = " ".join(re.sub(r"[*_]", "", _LINK.sub(r"\1", line)).split()).strip("()[]#> ")
    return bool(_FURNITURE.fullmatch(words))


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
