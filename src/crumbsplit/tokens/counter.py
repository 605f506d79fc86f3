"""Exact counts of tokens that reuse earlier counts.

Packing measures a block, and then each chunk that holds it. Words recur even more.
"""

from collections.abc import Callable
from typing import Final

_MOST_CHARACTERS: Final = 4_000_000
_ENTRY_COST: Final = 20  # in characters, so that short keys are bounded too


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
