"""From a store's hits to cited passages that fit a budget, with no framework."""

from crumbsplit.passages.hits import Passage
from crumbsplit.passages.selection import select_passages

__all__ = ["Passage", "select_passages"]
