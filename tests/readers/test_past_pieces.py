import io
import json
import random

import docx
import pytest

from tests.support import exports
from tests.support.exports import PLATFORMS, TITLES, body, pdf, unpacked, zipped
from writebench_dagster.readers.documents import read_document
from writebench_dagster.readers.past.collection import read_past_pieces
from writebench_dagster.readers.past.furniture import without_furniture

DRAFT, PAID = {"Half an idea": "unpublished"}, {"For those who pay": "subscribers"}
WITHHELD = {
    "substack": DRAFT | PAID,
    "ghost": DRAFT | PAID,
    "medium": DRAFT,
    "wordpress": DRAFT | PAID | {"My diary": "private", "Locked": "private"},
}
LAYOUTS = {
    "zip": lambda folder, files: zipped(folder / "export.zip", files),
    "folder": unpacked,
    "zip from Windows, in a folder": lambda folder, files: (
        zipped(
            folder / "a.ZIP", {f"top/{name}".replace("/", "\\"): text for name, text in files.items()}
        ).parent
    ),
}
LONG = "the ferry went over the river and came back with the bread and the salt and"
PDF = pdf(
    [(9, 760, "My letter, page 1"), (20, 690, "The ferry"), (11, 660, f"First {LONG}"), (11, 646, "more."),
     (11, 618, f"Then {LONG}"), (11, 604, f"so {LONG} let-"), (9, 40, "1")],
    [(9, 760, "My letter, page 2"), (11, 690, "ters."), (9, 40, "2")],
)  # fmt: skip


def public(found):
    return {post.title: post.body for post in found.posts if not post.withheld}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_an_export_gives_its_titles_and_words_and_knows_what_is_not_public(tmp_path, platform, layout):
    found = read_past_pieces(LAYOUTS[layout](tmp_path, PLATFORMS[platform]()))
    assert public(found) == {title: body(title) for title in TITLES}
    assert {post.title: post.withheld for post in found.posts if post.withheld} == WITHHELD[platform]
    assert found.skipped == []


def test_a_substack_post_is_not_used_without_its_row(tmp_path):
    files = exports.substack()
    assert len(public(read_past_pieces(unpacked(tmp_path / "a", files) / "posts"))) == len(TITLES)
    (tmp_path / "a" / "posts.csv").unlink()
    alone = read_past_pieces(tmp_path / "a" / "posts")
    damaged = read_past_pieces(unpacked(tmp_path / "b", files | {"posts.csv": "post_id,title\n1,A\n"}))
    assert alone.posts == damaged.posts == []
    assert "Name the whole Substack export" in alone.skipped[0] and "is_published" in damaged.skipped[0]


def test_a_flattened_substack_export_keeps_its_draft_back_and_its_mentions_in(tmp_path):
    mention = """<span class="mention-wrap" data-attrs='{"name": "Ada"}'></span>"""
    files = {
        "posts.csv": "post_id,is_published,title\n1.a,TRUE,Out\n2.b,FALSE,Not yet\n",
        "1.a.html": f"<h1>Out</h1><p>As {mention} says.</p>",
        "2.b.html": "<p>Words.</p>",
    }
    assert public(read_past_pieces(unpacked(tmp_path, files))) == {"Out": "As Ada says."}


def test_a_medium_export_is_known_without_its_profile(tmp_path):
    files = {name: text for name, text in exports.medium().items() if "profile" not in name}
    assert sorted(public(read_past_pieces(unpacked(tmp_path, files)))) == sorted(TITLES)


def test_an_exports_control_characters_go_and_a_title_is_found_as_it_is_typed(tmp_path):
    post = {"title": "Cafe\u0301’s end\0", "html": "<p>A\1 b</p>", "status": "published"}
    (found,) = read_past_pieces(unpacked(tmp_path, {"a.json": json.dumps({"data": {"posts": [post]}})})).posts
    assert found.text == "# Cafe\u0301’s end\n\nA b" and found.is_called("café's")


def test_lists_of_readers_are_not_opened(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(
        "writebench_dagster.readers.past.collection.read_bytes",
        lambda path: opened.append(path.name) or path.read_bytes(),
    )
    addresses = "\n".join(f"reader{number}@example.com" for number in range(40))
    found = read_past_pieces(
        unpacked(tmp_path, exports.substack() | {"subscribers.txt": addresses, "all.txt": addresses})
    )
    assert [name for name in opened if not name.endswith(".html")] == ["posts.csv", "all.txt"]
    assert len(found.skipped) == 2 and not any("@" in post.text for post in found.posts)


def test_a_file_that_cannot_be_read_is_named_and_the_rest_go_on(tmp_path):
    bad = {
        "a.pdf": b"%PDF-1.7 cut",
        "b.pdf": pdf([]),
        "c.docx": b"PK\x03\x04",
        "d.rtf": "{\\rtf1}",
        "e.zip": "no",
    }
    bad |= {"f.json": '{"db": [', "g.xml": next(iter(exports.wordpress().values()))[:900], "h.txt": b"\0\1\2"}
    bad |= {"i.json": "{}", "j.xml": "<feed/>", "k.eml": "Dear all"}
    found = read_past_pieces(unpacked(tmp_path, bad | {"ferry.pdf": PDF, "photo.png": b"\x89PNG"}))
    assert list(public(found)) == ["The ferry"]
    assert [sum(str(tmp_path / name) in line for line in found.skipped) for name in bad] == [1] * len(bad)


def test_a_pdf_loses_its_running_heads_and_keeps_its_paragraphs(tmp_path):
    text = read_document(unpacked(tmp_path, {"a.pdf": PDF}) / "a.pdf")
    assert text == f"# The ferry\n\nFirst {LONG} more.\n\nThen {LONG} so {LONG} letters."


def test_a_pdf_keeps_a_long_title_a_list_and_a_words_own_hyphen(tmp_path):
    lines = [(20, 690, f"On {LONG[:40]}"), (20, 665, "again"), (11, 630, f"Now {LONG} well-")]
    lines += [(11, 616, f"known {LONG}"), (11, 602, f"so {LONG}:"), (11, 588, "Salt"), (11, 574, "Bread")]
    assert read_document(unpacked(tmp_path, {"a.pdf": pdf(lines)}) / "a.pdf") == (
        f"# On {LONG[:40].strip()} again\n\nNow {LONG} well-known {LONG} so {LONG}: Salt\n\nBread"
    )


def test_documents_keep_their_titles_and_emphasis_and_say_if_they_are_drafts(tmp_path):
    document = docx.Document()
    document.add_heading("From Word", 0)
    document.add_paragraph("It was ").add_run("mine").italic = True
    document.save(word := io.BytesIO())
    files = {
        "a.docx": word.getvalue(),
        "b.md": '---\ntitle: "From: front matter"\n---\nWords.',
        "c.md": "---\ntitle: Not yet\ndraft: true\n---\nWords.",
        "c2.md": '+++\ntitle = "Nor this"\ndraft = true\n+++\nWords.',
        "Drafts/e.md": "# In a drawer\n\nWords.",
        "private/f.md": "# A diary\n\nWords.",
        "d.html": "<title>Site</title><article><h1>From a page</h1><p>A <b>b</b>.</p></article>",
    }
    assert public(read_past_pieces(unpacked(tmp_path, files))) == {
        "From Word": "It was *mine*",
        "From: front matter": "Words.",
        "From a page": "A **b**.",
    }


def test_furniture_goes_and_the_authors_own_sentences_stay():
    furniture = [
        "Share", "[**Subscribe now**](https://example.com)", "Leave a comment",
        "*Photo by A. N. Other on Unsplash*", "(Image credit: an agency)", "Type your email…",
        "Share Leave a comment", "## Share this:", "Subscribe for free!", "Cover photo: A. N. Other",
        "Thanks for reading My Letter! Subscribe for free to receive new posts and support my work.",
    ]  # fmt: skip
    own = [
        "Share.",
        "I never subscribe for free things.",
        "Photo by photo, the album fell apart.",
        "Picture: a wet dog in a lift.",
    ]
    assert [line for line in furniture + own if without_furniture(line)] == own


@pytest.mark.parametrize("platform", [*PLATFORMS, "pdf"])
def test_a_damaged_export_never_stops_the_import(tmp_path, platform):
    files = PLATFORMS[platform]() if platform in PLATFORMS else {"a.pdf": PDF}
    chance, names = random.Random(platform), [name for name in files if "opens" not in name]
    for attempt in range(12):
        name = chance.choice(names)
        content = bytearray(files[name] if platform == "pdf" else files[name].encode())
        at = chance.randrange(len(content))
        content[at : at + chance.choice([1, 40, 10**6])] = chance.choice([b"", b"\xff", b"<", b'"', b"\0"])
        whole = zipped(tmp_path / "export.zip", files | {name: bytes(content), "safe.md": "# Safe\n\nWords."})
        if attempt % 4 == 0:
            whole.write_bytes(whole.read_bytes()[:60] + b"\0\0\0\0" + whole.read_bytes()[64:])
        read = public(read_past_pieces(whole))
        assert read["Safe"] == "Words." and "Half an idea" not in read
