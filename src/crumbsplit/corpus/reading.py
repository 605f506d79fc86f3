"""Files as people save them, read into text."""

import logging
from pathlib import Path

from crumbsplit.chunker import join_pages
from crumbsplit.corpus.discovery import Input, page_numbers
from crumbsplit.errors import CrumbsplitError, LimitError, OptionError
from crumbsplit.markdown.pages.markers import PageNumbers
from crumbsplit.markdown.source import MAX_CHARS

logger = logging.getLogger("crumbsplit")

_ENCODINGS = ("ascii", "utf-8", "utf-16", "utf-32", "cp1252")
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


def read_input(
    item: Input, encoding: str | None, may_guess: bool = True
) -> tuple[str, PageNumbers | None]:
    if item.error:
        raise UnreadableError(item.error)
    if item.data is not None:
        return decode(item.data, item.source, encoding, may_guess), None
    if not item.pages:
        return read_text(item.source, encoding, may_guess), None
    pages = []
    for page in item.pages:
        try:
            pages.append(read_text(page, encoding).lstrip("\ufeff"))
        except CrumbsplitError as error:
            raise UnreadableError(f"{page} {error}") from error
    text, numbers = join_pages(pages)
    return text, PageNumbers(numbers.starts, page_numbers(item.pages))


def read_text(path: str, encoding: str | None = None, may_guess: bool = True) -> str:
    """A file's text with its line ends as they are, so that spans count what is in the file."""
    try:
        file = Path(path)
        if file.stat().st_size > _MOST_BYTES:
            raise LimitError(f"is past the limit of {MAX_CHARS:,} characters: divide it.")
        return decode(file.read_bytes(), path, encoding, may_guess)
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from error


def decode(data: bytes, name: str, encoding: str | None, may_guess: bool = True) -> str:
    codec = encoding or _encoding_of(data)
    try:
        text = data.decode(codec)
        guess = "not UTF-8, so guessed Windows-1252" if codec == "cp1252" else None
    except UnicodeError as error:
        if encoding or codec != "utf-8":
            raise UnreadableError(f"is not valid {codec}: give another --encoding.") from error
        text = data.decode(codec, "replace")
        guess = f"read as UTF-8 with {text.count(chr(0xFFFD))} bad byte(s) replaced"
    if guess and not encoding:
        if not may_guess:
            raise UnreadableError(
                "is not UTF-8, and a wrong guess would destroy it: "
                "give --encoding, or write to another file."
            )
        logger.warning("%r: %s; if that is wrong, give --encoding", name, guess)
    return text


def _encoding_of(data: bytes) -> str:
    # chardet would refuse UTF-8 that starts with "BM25", as an image, and garble it for a bad byte.
    valid = data.decode("utf-8", "ignore")
    sound, damaged = (
        len(valid) - len(valid.encode("ascii", "ignore")),
        len(data) - len(valid.encode()),
    )
    if sound >= damaged and valid.count("\0") < 3 and not valid.startswith("%PDF-"):
        return "utf-8"
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False
    )
    if found["encoding"] is None:
        raise UnreadableError(
            "is a binary file: convert it to Markdown, or give --encoding if it is UTF-16 text."
        )
    return found["encoding"]
