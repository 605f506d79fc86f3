"""Exact counts of tokens that reuse earlier counts.

Packing measures a block, and then each chunk that holds it.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Final

from crumbsplit.errors import OptionError, missing_extra

_MOST_CHARACTERS: Final = 4_000_000
_ENTRY_COST: Final = 20  # in characters, so that short keys are bounded too
# A blank line joins the punctuation before it, and in o200k_base a slash after it.
_BETWEEN_PARAGRAPHS = re.compile(r"\n\n(?=[^\s/])")
_TO_LAST_LETTER = re.compile(r".*(?=[^\W_])", re.DOTALL)
# tiktoken's pattern overflows its stack, and panics, on a run of a million blanks.
_LONGEST_RUN = 15 * 2**16
_LONG_RUN = re.compile(rf"(?<!\s)\s{{{_LONGEST_RUN + 1},}}")


class Memo(dict[str, int]):
    """Looks a count up, or works it out. It starts afresh when full."""

    __slots__ = ("characters", "count")

    def __init__(self, count: Callable[[str], int]) -> None:
        self.count = count
        self.characters = 0

    def __missing__(self, text: str) -> int:
        count = self[text] = self.count(text)
        self.characters += len(text) + _ENTRY_COST
        if self.characters > _MOST_CHARACTERS:
            self.clear()
            self.characters = 0
        return count


class TokenCounter:
    """Counts with any function, which sees each distinct text once."""

    def __init__(self, count: Callable[[str], int]) -> None:
        self.texts = Memo(count)

    def count(self, text: str) -> int:
        return self.texts[text]

    def is_within(self, text: str, limit: int) -> bool:
        """Subclasses can often tell without counting."""
        return self.count(text) <= limit


class CharacterCounter(TokenCounter):
    def count(self, text: str) -> int:
        return len(text)

    def is_within(self, text: str, limit: int) -> bool:
        return len(text) <= limit


def bytes_in(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


class EncodingCounter(TokenCounter):
    def __init__(self, encode: Callable[[str], list[int]]) -> None:
        super().__init__(lambda text: sum([len(encode(part)) for part in encodable_parts(text)]))
        self.before_paragraph = Memo(self._count_before_paragraph)

    def count(self, text: str) -> int:
        if "\n\n" not in text:
            return self.texts[text]
        paragraphs = _BETWEEN_PARAGRAPHS.split(text)
        last = self.texts[paragraphs.pop()]
        return last + sum(map(self.before_paragraph.__getitem__, paragraphs))

    def is_within(self, text: str, limit: int) -> bool:
        """No token is shorter than a byte, so counting stops once the other bytes must fit."""
        most = bytes_in(text)
        if most > limit:
            paragraphs = _BETWEEN_PARAGRAPHS.split(text)
            last = paragraphs.pop()
            most -= bytes_in(last) - self.texts[last]
            while paragraphs and most > limit:
                paragraph = paragraphs.pop()
                most -= bytes_in(paragraph) + 2 - self.before_paragraph[paragraph]
        return most <= limit

    def _count_before_paragraph(self, text: str) -> int:
        """With its blank line, which changes nothing before the last letter or digit."""
        head = _TO_LAST_LETTER.match(text)
        tail = text[head.end() :] if head else text
        return self.texts[text] - self.texts[tail] + self.texts[tail + "\n\nx"] - 1


def encodable_parts(text: str) -> list[str]:
    """The text, cut only inside runs of blanks that are too long for tiktoken."""
    if len(text) <= _LONGEST_RUN:
        return [text]
    cuts = [0]
    for run in _LONG_RUN.finditer(text):
        cuts += range(run.start() + _LONGEST_RUN, run.end(), _LONGEST_RUN)
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


@cache
def encoding_counter(encoding: str) -> EncodingCounter:
    try:
        import tiktoken
        from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS
    except ImportError as error:
        raise missing_extra("Counting tiktoken tokens", "tiktoken") from error
    # A plugin's encoding may divide text in another way than tiktoken's own.
    known = list(ENCODING_CONSTRUCTORS)
    if encoding not in known:
        raise OptionError(f"encoding must be one of {', '.join(known)}, not {encoding!r}.")
    try:
        return EncodingCounter(tiktoken.get_encoding(encoding).encode_ordinary)
    except OSError as error:
        raise OptionError(
            f"Cannot download the tiktoken encoding {encoding!r}. "
            f"Offline, set TIKTOKEN_CACHE_DIR to a folder that holds it."
        ) from error
