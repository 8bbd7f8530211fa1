"""The posts in the exports of Substack, Medium, Ghost and WordPress.

A post counts as public only where its export says so.
"""

import html
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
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
_MEDIUM_DATED = re.compile(r"\d{4}-\d\d-\d\d_")
_MEDIUM_BODY = re.compile(r"""<section[^<>]* data-field=["']?body\b""")
_GHOST_GATED = re.compile(
    r"<!--kg-gated-block:begin(?![^>]*nonMember:true).*?(?:kg-gated-block:end-->|\Z)", re.S
)
_WORDPRESS = re.compile(rb"wordpress\.org/export/")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")  # exports hold them, though XML and text may not
_MEDIA_CODE = re.compile(r"\[((?:wp_)?caption|embed|audio|video|contact-form)\b[^\[\]]*\][^\[]*\[/\1\]")
_OTHER_CODE = re.compile(r"\[(?:/[a-z][\w-]*|[a-z][\w-]* [\w-]+=[^\[\]]*|[a-z]+_\w+|gallery)\]")


def substack_index(data: bytes, path: Path) -> dict[str, Cells]:
    """The rows of posts.csv, by post_id: a post's file name without its suffix, or only its number."""
    rows = parse_table(data, path, ("post_id", "is_published")).rows
    return {row.cells["post_id"]: row.cells for row in rows}


def substack_posts(data: bytes, path: Path, index: Mapping[str, Cells]) -> Iterator[Post]:
    """Nothing, for a page such as About."""
    row = index.get(path.stem) or index.get(path.name.partition(".")[0])
    if row is None:
        raise unlisted(path)
    if row.get("type") == "page":
        return
    withheld = None if row.get("audience", "everyone").casefold() == "everyone" else Withheld.subscribers
    if row["is_published"].casefold() != "true":
        withheld = Withheld.unpublished
    page = parse_html(decode(data, path), path)
    for mention in page.select(".mention-wrap[data-attrs]"):  # an empty tag, which a script fills
        with suppress(ValueError, AttributeError, RecursionError):
            mention.string = _text(json.loads(mention["data-attrs"]), "name")
    yield _post(path, row.get("title", ""), page, withheld)


def unlisted(path: Path) -> InputError:
    return InputError(
        f"{path} is in no {SUBSTACK_INDEX}, which alone says whether it was published. "
        "Name the whole Substack export."
    )


def marks_medium(path: Path) -> bool:
    """Say whether a page has a name and a place that only a Medium export gives."""
    is_post = path.parent.name == "posts" and bool(_MEDIUM_DATED.match(path.name))
    return is_post or path.parts[-2:] == ("profile", "profile.html")


def is_medium_post(data: bytes, path: Path) -> bool:
    return bool(_MEDIUM_BODY.search(decode(data, path)))


def medium_posts(data: bytes, path: Path) -> Iterator[Post]:
    """Nothing, for a reply to a story, which the export files among the posts."""
    page = parse_html(decode(data, path), path)
    heading, body = page.select_one(".p-name") or page.title, page.select_one("[data-field=body]") or page
    is_published = page.select_one(".dt-published") or _MEDIUM_DATED.match(path.name)
    withheld = None if is_published and not path.name.startswith("draft_") else Withheld.unpublished
    post = _post(path, heading.get_text() if heading else "", body, withheld)
    # A reply has no title of its own, so Medium takes its first words for one.
    if not (post.title and "\n" not in post.body and post.body.startswith(post.title.removesuffix("…"))):
        yield post


def ghost_posts(data: bytes, path: Path) -> Iterator[Post]:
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
                    page = parse_html(markup, path)
                    yield _post(path, _text(post, "title"), page, _ghost_withheld(post), author)
        case _:
            raise InputError(f"{path} is JSON, but not a Ghost export.")


def wordpress_posts(data: bytes, path: Path) -> Iterator[Post]:
    """Pages, readers' comments and the trash are never read."""
    from lxml import etree

    if not _WORDPRESS.search(data[:20_000].replace(b"\0", b"")):
        raise InputError(f"{path} is XML, but not a WordPress export.")
    text = _CONTROL.sub("", decode(data.translate(None, bytes(range(1, 7))), path)).lstrip()
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: the XML is damaged. Export it again.") from None
    for item in root.iterfind("channel/item"):
        if item.findtext("{*}post_type") == "post" and item.findtext("{*}status") != "trash":
            content = item.findtext("{http://purl.org/rss/1.0/modules/content/}encoded", "")
            markup = _OTHER_CODE.sub("", _MEDIA_CODE.sub("", content))
            page = parse_html(markup if "<!-- wp:" in markup else _paragraphs(markup), path)
            title = parse_html(item.findtext("title", ""), path).get_text()
            yield _post(path, title, page, _wordpress_withheld(item), item.findtext("{*}creator", ""))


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


def _post(path: Path, title: str, page: Any, withheld: Withheld | None, author: str = "") -> Post:
    title = " ".join(_CONTROL.sub("", title).split())
    source = f'"{title}"' if title else f"An untitled post in {path}"
    body = re.sub(rf"\A#+ {re.escape(title)}\n+", "", _CONTROL.sub("", as_markdown(page, path)))
    return Post(title or path.stem, source, title, body, withheld, author)


def _paragraphs(markup: str) -> str:
    """Mark the paragraphs of a text that has only blank lines between them, as the classic editor's does."""
    return re.sub(r"\n[ \t]*\n\s*", "\n<p>", markup)


def _rows(tables: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    rows = tables.get(name)
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []


def _text(row: Mapping[str, Any], key: str) -> str:
    value = row.get(key)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
