"""Documents, measured in non-blank characters, since splitters keep different white space."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate

from crumbsplit.evaluate.structure import read_structure

Ink = tuple[str, int, int]  # a document's name, and a range of its non-blank characters


class Documents:
    def __init__(self, documents: dict[str, str]) -> None:
        self.documents = documents
        self.structure = cache(lambda doc: read_structure(documents[doc]))
        self._markup = cache(lambda doc: [self.ink(doc, *s) for s in self.structure(doc).markup])
        self._ink_before = {
            doc: array("i", accumulate((not char.isspace() for char in text), initial=0))
            for doc, text in documents.items()
        }

    def ink(self, doc: str, start: int, end: int) -> Ink:
        before = self._ink_before[doc]
        return doc, before[start], before[end]

    def text_of(self, ranges: Iterable[Ink]) -> str:
        return " ".join(
            self.documents[doc][slice(*(bisect_left(self._ink_before[doc], at) for at in ends))]
            for doc, *ends in ranges
        )

    def markup_in(self, ink: Ink) -> Iterator[Ink]:
        doc, start, end = ink
        markup = self._markup(doc)
        first = bisect_right(markup, start, key=lambda mark: mark[2])
        for _, low, high in markup[first : bisect_left(markup, (doc, end, 0))]:
            yield doc, max(low, start), min(high, end)

    def without_markup(self, ink: Ink) -> list[Ink]:
        doc, start, end = ink
        edges = [start, *(edge for _, *ends in self.markup_in(ink) for edge in ends), end]
        return [(doc, a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def ink_of(text: str) -> str:
    return "".join(text.split())


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def size(ranges: list[Ink]) -> int:
    """How many characters the ranges cover together."""
    total, last_doc, reach = 0, None, 0
    for doc, start, end in sorted(ranges):
        reach = max(reach, start) if doc == last_doc else start
        total += max(end - reach, 0)
        last_doc, reach = doc, max(reach, end)
    return total


def overlap(left: list[Ink], right: list[Ink]) -> int:
    return size(left) + size(right) - size(left + right)
