"""Tell how a text file was saved."""

from __future__ import annotations

import codecs
import re

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Compiled on use, since that takes 10 ms of a task.
_THREE_BYTES_IN_UTF8 = "[\u0800-\ufffc]"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class UnreadableFileError(ValueError):
    """The message gives the cause, without the file's name or content."""


def detect_encoding(content: bytes) -> str:
    """``content`` is the file or its start."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return encoding
    if b"\0" in content:
        return _utf16_without_mark(content)
    if _decoded(content, "utf-8") is not None:
        return "utf-8"
    # Other encodings rarely hit on a three-byte sequence, so these show UTF-8 with some damage.
    as_utf8 = content.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if len(re.findall(_THREE_BYTES_IN_UTF8, as_utf8)) > damaged:
        return "utf-8"
    # Accented Latin text often decodes as GBK too, but into rare characters, not everyday ones.
    chinese = "".join(_NOT_ASCII.findall(_decoded(content, "gb18030") or ""))
    if chinese and len(chinese.encode("gb2312", errors="ignore")) >= len(chinese):
        return "gb18030"
    if 2 * damaged < len(_NOT_ASCII.findall(as_utf8)):
        return "utf-8"
    return "gb18030" if len(chinese) > 20 and _mostly_in_runs(content) else "cp1252"


def decode(content: bytes) -> str:
    """The text, with line ends as ``\\n``."""
    encoding = detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnreadableFileError(
            f"line {line} is not valid {encoding.removesuffix('-sig')}; save the file as UTF-8"
        ) from None
    return with_plain_line_ends(text)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _utf16_without_mark(content: bytes) -> str:
    even, odd = content[0::2].count(0), content[1::2].count(0)
    if max(even, odd) * 8 > len(content) and min(even, odd) * 10 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    raise UnreadableFileError("it is a binary file, not text")


def _decoded(content: bytes, encoding: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(content)
    except UnicodeDecodeError:
        return None


def _mostly_in_runs(content: bytes) -> bool:
    """Traditional Chinese is outside GB2312, but unlike accents its high bytes come together."""
    runs = re.findall(rb"[\x80-\xff]+", content)
    return sum(map(len, runs)) > 1.5 * len(runs)
