"""Bytes to text: UTF-8, UTF-16, UTF-32 and Windows-1252 are read; any other encoding is refused."""

import codecs
import re

from writebench_dagster.errors import InputError

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY = re.compile("[\x00-\x06]")
# Not every valid sequence: in Windows-1252, the end of `café…”` is one too.
_UTF8_SEQUENCE = re.compile(
    rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\xbf]{2}|\xf0\x9f[\x80-\xbf]{2}|(?:[\xc6-\xef][\x80-\xbf]{1,2}){3}"
)
# Any bytes decode as Windows-1252, so other code pages show only by what Western text never holds:
# a run of accented letters, an accented capital or a symbol inside a word, a mark before a letter.
_NOT_WESTERN = re.compile(
    "[À-ÖØ-öø-ÿ]{4}|[a-z][À-ÖØ-ÞŠŽŸ]|[A-Za-z][¹³¾±¶¼¿£¥¤¦¨¯¸ˆ˜‚„†‡‰ƒ][a-z]|[ƒ‚ˆ‰][À-ÿ]|[\x81\x8d\x8f\x90\x9d]"
)
_WINDOWS_1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)}


def decode(data: bytes, name: object) -> str:
    """The text of a file, with no byte-order mark and with every line ending as a line feed."""
    text = re.sub("\r\r\n|\r\n?", "\n", _characters(data, name))
    # Marks also turn up at the start of a line, where files were joined; DOS ends a file with Ctrl-Z.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")
    if _BINARY.search(text):
        raise InputError(f"{name} is not a text file. Save it as plain text in UTF-8, or check the path.")
    return text


def _characters(data: bytes, name: object) -> str:
    declared = next((codec for mark, codec in _MARKS if data.startswith(mark)), None) or _bare_utf16(data)
    try:
        return data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        if not declared and b"\0" in data:
            return "\0"
        if declared or _UTF8_SEQUENCE.search(data):
            line = data[: error.start].decode(declared or "utf-8", "ignore").count("\n") + 1
            raise InputError(
                f"{name}, line {line}: the text is damaged or mixes two encodings. Save it again as UTF-8."
            ) from None
    text = data.decode("latin-1").translate(_WINDOWS_1252)
    if odd := _NOT_WESTERN.search(text):
        line = text.count("\n", 0, odd.start()) + 1
        raise InputError(
            f"{name}, line {line}: the encoding is not UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8."
        )
    return text


def _bare_utf16(data: bytes) -> str | None:
    """UTF-16 with no mark: spaces and Latin letters leave a zero in every second byte."""
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if len(data) % 2 or max(even, odd) <= max(10 * min(even, odd), min(len(data), 4096) / 20):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"
