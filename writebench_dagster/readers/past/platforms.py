"""The posts in the exports of Substack, Medium, Ghost and WordPress.

A post counts as public only where its export says so.
"""

import html
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from writebench_dagster.errors import InputError
from writebench_dagster.readers.encoding import decode
from writebench_dagster.readers.past.markup import as_markdown, parse_html
from writebench_dagster.readers.past.post import Post, Withheld
from writebench_dagster.readers.tabular import parse_table

Cells = Mapping[str, str]

SUBSTACK_INDEX = "posts.csv"
SUBSTACK_POST = re.compile(r"\d{5,}\..*\.html")
_GHOST_GATED = re.compile(
    r"<!--kg-gated-block:begin(?![^>]*nonMember:true).*?(?:kg-gated-block:end-->|\Z)", re.S
)
_WORDPRESS = re.compile(rb"wordpress\.org/export/")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")  # WordPress writes them all the same
_MEDIA_CODE = re.compile(r"\[((?:wp_)?caption|embed|audio|video|contact-form)\b[^\[\]]*\][^\[]*\[/\1\]")
_OTHER_CODE = re.compile(r"\[(?:/[a-z][\w-]*|[a-z][\w-]* [\w-]+=[^\[\]]*|[a-z]+_\w+|gallery)\]")


def substack_index(data: bytes, path: Path) -> dict[str, Cells]:
    """The rows of posts.csv, by post_id: a post's file name without its suffix, or only its number."""
    rows = parse_table(data, path, ("post_id", "is_published")).rows
    return {row.cells["post_id"]: row.cells for row in rows}


def substack_post(data: bytes, path: Path, index: Mapping[str, Cells]) -> Post | None:
    """None for a page, such as About."""
    row = index.get(path.stem) or index.get(path.name.partition(".")[0])
    if row is None:
        raise unlisted(path)
    if row.get("type") == "page":
        return None
    withheld = None if row.get("audience", "everyone") == "everyone" else Withheld.subscribers
    if row["is_published"].casefold() != "true":
        withheld = Withheld.unpublished
    return _post(path, row.get("title", ""), decode(data, path), withheld)


def unlisted(path: Path) -> InputError:
    return InputError(
        f"{path} is in no {SUBSTACK_INDEX}, which alone says whether it was published. "
        "Name the whole Substack export."
    )


def is_medium_post(data: bytes) -> bool:
    return b"h-entry" in data and b"data-field" in data


def medium_post(data: bytes, path: Path) -> Post:
    page = parse_html(decode(data, path), path)
    title, body = page.select_one(".p-name"), page.select_one("[data-field=body]")
    is_published = page.select_one("footer .dt-published") and not path.name.startswith("draft_")
    withheld = None if is_published else Withheld.unpublished
    return _post(path, title.get_text() if title else "", str(body or ""), withheld)


def ghost_posts(data: bytes, path: Path) -> Iterator[Post]:
    """Nothing, for JSON of another kind."""
    try:
        export = json.loads(decode(data, path))
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not whole JSON. If it is a Ghost export, download it again.") from None
    match export:
        case {"db": [{"data": {"posts": list()} as tables}, *_]} | {"data": {"posts": list()} as tables}:
            names = {str(user.get("id")): _text(user, "name") for user in _rows(tables, "users")}
            links = reversed(_rows(tables, "posts_authors"))
            authors = {str(link.get("post_id")): names.get(str(link.get("author_id")), "") for link in links}
            for post in _rows(tables, "posts"):
                if post.get("type") != "page" and not post.get("page"):
                    markup = _GHOST_GATED.sub("", _text(post, "html"))
                    markup = markup or _paragraphs(html.escape(_text(post, "plaintext")))
                    author = authors.get(str(post.get("id")), "")
                    yield _post(path, _text(post, "title"), markup, _ghost_withheld(post), author)


def wordpress_posts(data: bytes, path: Path) -> Iterator[Post]:
    """Nothing, for XML of another kind. Pages, readers' comments and the trash are never read."""
    from lxml import etree

    if not _WORDPRESS.search(data[:20_000].replace(b"\0", b"")):
        return
    text = _NOT_XML.sub("", decode(data.translate(None, bytes(range(1, 7))), path)).lstrip()
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: the XML is damaged. Export it again.") from None
    for item in root.iterfind("channel/item"):
        if item.findtext("{*}post_type") == "post" and item.findtext("{*}status") != "trash":
            content = item.findtext("{http://purl.org/rss/1.0/modules/content/}encoded", "")
            markup = _OTHER_CODE.sub("", _MEDIA_CODE.sub("", content))
            markup = markup if "<!-- wp:" in markup else _paragraphs(markup)
            title = parse_html(item.findtext("title", ""), path).get_text()
            yield _post(path, title, markup, _wordpress_withheld(item), item.findtext("{*}creator", ""))


def _ghost_withheld(post: Mapping[str, Any]) -> Withheld | None:
    if post.get("status") not in ("published", "sent"):
        return Withheld.unpublished
    is_public = post["status"] == "published" and post.get("visibility", "public") == "public"
    return None if is_public else Withheld.subscribers


def _wordpress_withheld(item: Any) -> Withheld | None:
    status = item.findtext("{*}status")
    if status == "private" or (status == "publish" and item.findtext("{*}post_password")):
        return Withheld.private
    if status != "publish":
        return Withheld.unpublished
    meta = {
        each.findtext("{*}meta_key"): each.findtext("{*}meta_value") for each in item.iterfind("{*}postmeta")
    }
    return None if meta.get("_jetpack_newsletter_access") in (None, "", "everybody") else Withheld.subscribers


def _post(path: Path, title: str, markup: str, withheld: Withheld | None, author: str = "") -> Post:
    title = " ".join(title.split())
    source = f'"{title}"' if title else f"An untitled post in {path}"
    return Post(
        title or path.stem, source, title, as_markdown(parse_html(markup, path), path), withheld, author
    )


def _paragraphs(markup: str) -> str:
    """Mark the paragraphs of a text that has only blank lines between them, as the classic editor's does."""
    return re.sub(r"\n[ \t]*\n\s*", "\n<p>", markup)


def _rows(tables: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    rows = tables.get(name)
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []


def _text(row: Mapping[str, Any], key: str) -> str:
    value = row.get(key)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
