"""Small exports in each platform's shape. Each has public posts, and SECRET in all that must stay at home."""

import csv
import io
import json
import random
import re
import zipfile

from tests.support.provider import prose

SECRET = "NOT FOR MODELS"
FURNITURE = ("Subscribe", "Share", "Leave a comment", "Unsplash", "Exported from", "example.com", "[caption")
TITLES = (
    "The ferry", "Salt, again", "A ladder & a letter", "Market day", "The crooked orchard", "Winter bread",
    "What the kettle knows",
)  # fmt: skip


def body(title):
    return prose(random.Random(title), 100)


def paragraphs(title, secret=False):
    return "".join(f"<p>{each}</p>" for each in [*body(title).split("\n\n"), *[SECRET] * secret])


def substack():
    widgets = (
        '<div class="captioned-image-container"><figure><img src="https://example.com/a.png">'
        '<figcaption class="image-caption">By a stranger, on Unsplash</figcaption></figure></div>'
        '<div class="subscription-widget-wrap-editor"><div class="subscription-widget show-subscribe">'
        '<p class="cta-caption">Subscribe for free, do.</p><form><input type="email"></form></div></div>'
        '<p class="button-wrapper"><a class="button" href="https://example.com"><span>Share it</span></a></p>'
        '<div class="file-embed-wrapper"><div>Subscribers guide, 2MB</div></div>'
        '<p><a href="https://example.com/comments">Leave a comment</a></p>'
    )
    posts = [(title, "true", "newsletter", "everyone") for title in TITLES]
    posts += [("Half an idea", "false", "newsletter", "everyone"), ("About", "true", "page", "everyone")]
    posts += [("For those who pay", "true", "newsletter", "only_paid")]
    files = {"email_list.letter.csv": f"email,active_subscription\n{SECRET}@example.com,true\n"}
    index = csv.writer(table := io.StringIO())
    index.writerow(["post_id", "post_date", "is_published", "type", "audience", "title", "subtitle"])
    for number, (title, is_published, kind, audience) in enumerate(posts, 1400001):
        index.writerow(
            [f"{number}.slug", "2026-03-01T09:00:00.000Z", is_published, kind, audience, title, ""]
        )
        files[f"posts/{number}.slug.html"] = paragraphs(title, title not in TITLES) + widgets
        files[f"posts/{number}.opens.csv"] = f"email\n{SECRET}@example.com\n"
    return files | {"posts.csv": table.getvalue()}


def ghost():
    cards = (
        '<figure class="kg-card kg-image-card"><img src="a.png"><figcaption>Unsplash</figcaption></figure>'
        '<div class="kg-card kg-signup-card"><h2>Subscribe to this site</h2></div>'
        f'<!--kg-gated-block:begin nonMember:false memberSegment:"status:-free" --><p>{SECRET}</p>'
        "<!--kg-gated-block:end-->"
    )
    posts = [(title, "published", "post", "public") for title in TITLES]
    posts += [("Half an idea", "draft", "post", "public"), ("About", "published", "page", "public")]
    posts += [("For those who pay", "published", "post", "paid")]
    rows = [
        {"id": title, "title": title, "status": status, "type": kind, "visibility": visibility}
        | {"html": paragraphs(title, title not in TITLES) + cards}
        for title, status, kind, visibility in posts
    ]
    tables = {"posts": rows, "users": [{"id": "1", "name": "Owner", "email": f"{SECRET}@example.com"}]}
    export = {"db": [{"meta": {"exported_on": 1790000000000, "version": "6.0.0"}, "data": tables}]}
    return {"letter.ghost.json": json.dumps(export), "members.2026-03-01.csv": f"email\n{SECRET}\n"}


def medium():
    def page(title, dated):
        title_html = title.replace("&", "&amp;")
        return (
            f"<!DOCTYPE html><html><head><title>{title_html}</title></head><body>"
            f'<article class="h-entry"><header><h1 class="p-name">{title_html}</h1></header>'
            '<section data-field="subtitle" class="p-summary">Share this summary</section>'
            '<section data-field="body" class="e-content"><section class="section section--first">'
            f'<div class="section-divider"><hr></div><h3 class="graf graf--title">{title_html}</h3>'
            '<figure><figcaption class="imageCaption">On Unsplash</figcaption></figure>'
            f"{paragraphs(title, not dated)}</section></section><footer>"
            + '<p><time class="dt-published">March 1, 2026</time></p>' * dated
            + "<p>Exported from Medium.</p></footer></article></body></html>"
        )

    files = {f"posts/2026-03-01_post-{number}.html": page(title, True) for number, title in enumerate(TITLES)}
    others = ("README.html", "profile/profile.html", "ips/ips-0001.html", "bookmarks/bookmarks-0001.html")
    files |= {name: paragraphs(name, secret=True) for name in others}
    title = "Thank you for this, it made my…"
    reply = page("Half an idea", True).replace("Half an idea", title)
    reply = re.sub("<h3.*?</section>", f"<p>{title[:-1]} week. {SECRET}</p></section>", reply)
    files["posts/2026-03-02_Thank-you-9f8e.html"] = reply
    return files | {"posts/draft_Half-an-idea-1a2b.html": page("Half an idea", False)}


def wordpress():
    def item(title, status="publish", kind="post", more=""):
        text = body(title) + f"\n\n{SECRET}" * (title not in TITLES)
        if len(title) % 2:
            text = f'[caption id="1"]<img src="a.png"> Found on Unsplash[/caption]\n\n{text}\n\n[gallery]'
        else:
            text = f"<!-- wp:paragraph -->{paragraphs(title, title not in TITLES)}<!-- /wp:paragraph -->"
            text += '<div class="wp-block-buttons"><a href="https://example.com">Subscribe here</a></div>'
        return (
            f"<item><title><![CDATA[{title.replace('&', '&amp;')}]]></title>"
            f"<content:encoded><![CDATA[{text}]]></content:encoded><wp:status>{status}</wp:status>"
            f"<wp:post_type>{kind}</wp:post_type>{more}"
            f"<wp:comment><wp:comment_content>{SECRET}</wp:comment_content></wp:comment></item>"
        )

    paid = "<wp:meta_key>_jetpack_newsletter_access</wp:meta_key><wp:meta_value>subscribers</wp:meta_value>"
    items = [*map(item, TITLES), item("Half an idea", "draft"), item("About", kind="page")]
    items += [item("My diary", "private"), item("Locked", more="<wp:post_password>x</wp:post_password>")]
    items += [item("Binned", "trash"), item("For those who pay", more=f"<wp:postmeta>{paid}</wp:postmeta>")]
    return {
        "letter.WordPress.2026-03-01.xml": '<?xml version="1.0" encoding="UTF-8" ?>\n<rss version="2.0" '
        'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:wp="http://wordpress.org/export/1.2/">'
        f"<channel><wp:wxr_version>1.2</wp:wxr_version>{''.join(items)}</channel></rss>"
    }


PLATFORMS = {"substack": substack, "ghost": ghost, "medium": medium, "wordpress": wordpress}


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def unpacked(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def pdf(*pages):
    """Each page is a list of lines: a size of type, a height above the foot, and a text."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        drawn = "\n".join(f"BT /F {size} Tf 72 {height} Td ({text}) Tj ET" for size, height, text in lines)
        page = (
            f"/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}/Contents {len(objects) + 2} 0 R"
        )
        objects += [f"<<{page}>>", f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream"]
    numbered = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{numbered}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()
