import json
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st

from writebench_dagster.errors import InputError
from writebench_dagster.readers import limits
from writebench_dagster.readers.documents import read_document
from writebench_dagster.readers.encoding import decode
from writebench_dagster.readers.files import read_env, read_json, read_lines, read_text, read_toml

STORY = "It’s a café — “quiet”.\nSeñor Müller paid £5. “Olé…”\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_is_the_same_however_it_was_saved(saved, codec, ending):
    assert read_text(saved(STORY.replace("\n", ending).encode(codec))) == STORY


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Жили-были дед и баба", "cp1251"),
        ("吾輩は猫である", "shift_jis"),
        ("Było słońce", "cp1250"),
        ("I don’t like the café", "mac_roman"),
    ],
)
def test_another_code_page_is_refused_with_its_line(saved, text, codec):
    with pytest.raises(InputError, match=r"file\.txt, line 2: .* UTF-8"):
        read_text(saved(f"title\n{text}".encode(codec)))


def test_mixed_encodings_are_refused(saved):
    with pytest.raises(InputError, match=r"line 2: .* mixes two encodings"):
        read_text(saved("café\n".encode() + "café".encode("cp1252")))


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_are_clean_text_or_an_input_error(data):
    try:
        text = decode(data, "file")
    except InputError as error:
        assert str(error).startswith("file")
    else:
        assert "\r" not in text and "\0" not in text and text.encode().decode() == text


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.txt does not exist"):
        read_text(tmp_path / "nowhere.txt")
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path)


def test_a_huge_file_is_refused(saved):
    path = saved("")
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 100 MB"):
        read_text(path)


def test_lines_are_trimmed_and_never_blank(saved):
    assert read_lines(saved("\ufeff one \r\n\r\na\u00a0testament\r\n")) == ["one", "a testament"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1, "a": 2}', "'a' appears twice"),
        ('{"a": 1,\n "b": }', "line 2, column 7"),
        ("[NaN]", "not a finite number"),
        ("[1e999]", "not a finite number"),
        ("1" * 5000, "too many digits"),
        ('["\\ud83d"]', "half a character"),
        ("[" * 65 + "]" * 65, "nested more than 64"),
        ("[" * 100_000, "nested more than 64"),
        (" \n", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_names_its_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_json(saved(content))


def test_json_from_a_chat_and_escaped_emoji_are_read(saved):
    assert read_json(saved(f"```json\n{json.dumps(['🙂'])}\n```\n")) == ["🙂"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a = 1\nid = “gpt”\n", "line 2.* curly"),
        ('path = "C:\\Users\\me"\n', "/ between folders"),
        ("budget = 2,5\n", "decimal point"),
        ("a = " + "[" * 5000, "nested"),
        ("a." * 50_000 + "a = 1", "nested"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_toml_names_its_fix(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_toml(saved(content))


def test_toml_and_env_from_windows(saved):
    assert read_toml(saved("name = 'é'\r\n".encode("utf-16"))) == {"name": "é"}
    env = "# keys\r\nexport A=one\r\n\r\nB = 'x y' # note\r\nC=a$b\r\n".encode("utf-16")
    assert read_env(saved(env)) == {"A": "one", "B": "x y", "C": "a$b"}


@pytest.mark.parametrize(
    "line", ["sk-hidden", "KEY: sk-hidden", 'K="sk-hidden', "K=“sk-hidden”", "A=sk-hidden"]
)
def test_env_errors_never_repeat_a_value(saved, line):
    with pytest.raises(InputError, match="line 3") as error:
        read_env(saved(f"A=1\n\n{line}\n"))
    assert "sk-hidden" not in str(error.value)


def test_html_gives_only_its_prose(saved):
    page = (
        "<html><head><title>Site</title><style>p{}</style></head><body><nav>Home</nav><h1>Title</h1>"
        "<p>One <em>fine</em>\n day &amp; night.<!-- x --></body></html><p>Two<br>lines<script>x()</script>"
    )
    assert read_document(saved(page, "a.HTML")) == "Title\n\nOne fine day & night.\n\nTwo\nlines"


def test_deep_html_is_refused(saved):
    with pytest.raises(InputError, match="nested"):
        read_document(saved("<div>" * 1000 + "words", "a.html"))


def test_markdown_loses_its_front_matter_but_not_a_scene_break(saved):
    assert read_document(saved("---\ntitle: T\n---\n# One\n\n---\nTwo\n", "a.md")) == "# One\n\n---\nTwo"
    assert read_document(saved("---\nShe left.\n---\nHe came.", "b.md")).startswith("---\nShe left.")


def test_word_text_includes_tables_and_tracked_insertions(tmp_path):
    document = docx.Document()
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    paragraph = document.add_paragraph("She ")._p
    paragraph.append(parse_xml(f"<w:del {namespace}><w:r><w:delText>walked</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {namespace}><w:r><w:t>ran.</w:t></w:r></w:ins>"))
    document.add_table(1, 1).cell(0, 0).text = "In a cell."
    document.save(tmp_path / "a.docx")
    assert read_document(tmp_path / "a.docx") == "She ran.\n\nIn a cell."


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"PK\x03\x04 cut short", "a.docx", "damaged"),
        (b"%PDF-1.7", "a.txt", "PDF"),
        (b"\xd0\xcf\x11\xe0", "a.docx", "old Office format"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", "a.txt", "not a text file"),
    ],
)
def test_other_formats_are_named(saved, content, name, message):
    with pytest.raises(InputError, match=message):
        read_document(saved(content, name))


def test_a_zip_is_measured_by_its_contents(tmp_path):
    path = tmp_path / "a.docx"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as entry,
    ):
        for _ in range(limits.MAX_UNPACKED_BYTES // limits.MEGABYTE + 1):
            entry.write(bytes(limits.MEGABYTE))
    with pytest.raises(InputError, match="once unpacked, is over the limit"):
        read_document(path)
