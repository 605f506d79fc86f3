"""The marks that end a sentence, in all scripts: Unicode's `Sentence_Terminal` property."""

import unicodedata
from functools import lru_cache


def is_terminal(char: str) -> bool:
    if char.isascii():
        return char in (".", "!", "?")
    # The category spares most texts the import. Python may not know a new mark yet.
    return unicodedata.category(char) in ("Po", "Cn") and _has_property(char)


def is_question_mark(char: str) -> bool:
    return is_terminal(char) and "QUESTION" in unicodedata.name(char, "")


def is_full_stop(char: str) -> bool:
    """A mark that ends a statement. Titles may ask or exclaim, but hardly end in one of these."""
    name = unicodedata.name(char, "") if char else ""
    return is_terminal(char) and "QUESTION" not in name and "EXCLAMATION" not in name


def with_plain_stops(text: str) -> str:
    """The text with `。` for each mark beyond ASCII, so that a pattern need know only that one."""
    if text.isascii():
        return text
    for char in set(text):
        if not char.isascii() and is_terminal(char):
            text = text.replace(char, "。")
    return text


@lru_cache(maxsize=1024)
def _has_property(char: str) -> bool:
    import regex

    return regex.match(r"\p{Sentence_Terminal}", char) is not None
