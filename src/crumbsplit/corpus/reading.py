"""Files as people save them, read into text."""

import codecs
import logging
import re
from pathlib import Path

from crumbsplit.chunker import join_pages
from crumbsplit.corpus.discovery import Input, page_numbers
from crumbsplit.errors import CrumbsplitError, LimitError, OptionError
from crumbsplit.markdown.pages import PageNumbers
from crumbsplit.markdown.source import MAX_CHARS

logger = logging.getLogger("crumbsplit")

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_SIGNATURES = (b"%PDF-", b"PK\3\4", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x1f\x8b")
_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])
_SAMPLE = 4096
_MOST_BYTES = 4 * MAX_CHARS


class UnreadableError(CrumbsplitError):
    """A file is missing, or is not text."""


def check_encoding(encoding: str | None) -> None:
    try:
        b"    ".decode(encoding or "utf-8", "ignore")
    except LookupError as error:
        raise OptionError(
            f"encoding {encoding!r} is unknown: give a name such as utf-8, cp1252 or shift_jis."
        ) from error


def read_input(item: Input, encoding: str | None) -> tuple[str, PageNumbers | None]:
    if item.error:
        raise UnreadableError(item.error)
    if item.data is not None:
        return decode(item.data, item.source, encoding), None
    if not item.pages:
        return read_text(item.source, encoding), None
    pages = []
    for page in item.pages:
        try:
            pages.append(read_text(page, encoding).lstrip("\ufeff"))
        except CrumbsplitError as error:
            raise UnreadableError(f"{page} {error}") from error
    text, numbers = join_pages(pages)
    return text, PageNumbers(numbers.starts, page_numbers(item.pages))


def read_text(path: str, encoding: str | None = None) -> str:
    """A file's text with its line ends as they are, so that spans count what is in the file."""
    try:
        file = Path(path)
        if file.stat().st_size > _MOST_BYTES:
            raise LimitError(f"is past the limit of {MAX_CHARS:,} characters: divide it.")
        return decode(file.read_bytes(), path, encoding)
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from error


def decode(data: bytes, name: str, encoding: str | None) -> str:
    encoding = encoding or next((codec for bom, codec in _BOMS if data.startswith(bom)), None)
    if encoding:
        try:
            return data.decode(encoding)
        except UnicodeError as error:
            raise UnreadableError(f"is not valid {encoding}: give another --encoding.") from error
    sample = data[:_SAMPLE]
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    if sample.startswith(_BINARY_SIGNATURES) or controls > 2 + len(sample) // 20:
        raise _binary()
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return _guess(data, name)


def _guess(data: bytes, name: str) -> str:
    if b"\0" in data:
        raise _binary()
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    if len(re.findall(r"[^\0-\x7f\ufffd]", text)) >= damaged:
        logger.warning(
            "%r: read as UTF-8 with %d bad byte(s) replaced; if that is wrong, give --encoding",
            name,
            damaged,
        )
        return text
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError as error:
        raise UnreadableError("is neither UTF-8 nor Windows-1252: give --encoding.") from error
    logger.warning(
        "%r: not UTF-8, so guessed Windows-1252; if that is wrong, give --encoding", name
    )
    return text


def _binary() -> UnreadableError:
    return UnreadableError(
        "is a binary file: convert it to Markdown, or give --encoding if it is UTF-16 text."
    )
