"""Which of a source's pages a row draws on, so that a filter which hides one can hide the row.

Headings, overlap, openers and "Also in" all bring text from other pages. This goes by what the row
says, and not by how it was made, so it holds for any splitter.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from crumbsplit.adapters.inputs import CHUNK_MARKUP, CHUNK_TYPE, CONTENT_MD5, Input
from crumbsplit.chunk import CITATION_KEYS
from crumbsplit.packing.draft import ALSO_IN, CLASSIC_LABEL, ELLIPSIS, SEPARATOR

_BREAK = re.compile("|".join(map(re.escape, ("\n", SEPARATOR, ALSO_IN, CLASSIC_LABEL, ELLIPSIS))))
_WORD = re.compile(r"[^\W_]+")
_NO_TEXT = {CHUNK_MARKUP, CHUNK_TYPE, CONTENT_MD5, *CITATION_KEYS} - {"links"}


class Pages:
    """A run of pages that were split together. `first` is its place among a source's documents."""

    def __init__(self, pages: Sequence[Input], first: int) -> None:
        self._pages, self._numbers = pages, range(first, first + len(pages))
        self._having = cache(self._with_phrase)

    def drawn_on(self, row: Input, own: range, body: str) -> set[int]:
        """`own` has the pages that the row lies on, and `body` is the source's text under it."""
        if all(number in own for number in self._numbers):
            return set(own)
        metadata = self._pages[own[0] - self._numbers[0]].metadata
        added = [
            str(value)
            for key, value in row.metadata.items()
            if key not in _NO_TEXT and value != metadata.get(key)
            if isinstance(value, str) or key.startswith("front_matter_")
        ]
        body = _words(body)
        lines = {line for line in _lines(row.text) if line not in body}
        lines.update(_lines("\n".join(added)))
        text = "".join(self._texts.get(number, "") for number in own) + _words(str(metadata))
        return set(own).union(*(self._origins(line, own, text) for line in lines))

    def _origins(self, line: str, own: range, text: str) -> Iterator[int]:
        """A page that has all of the line, or else one for each phrase that `text` lacks."""

        def nearest(numbers: list[int]) -> int:
            """One of its own pages, or else the last before them, or else the first after."""
            at = bisect_left(numbers, own[0])
            return numbers[at if at < len(numbers) and numbers[at] in own else max(at - 1, 0)]

        if line in self._by_line:
            yield nearest(self._by_line[line])
        elif line not in text:
            for phrase in _phrases_not_in(text, line):
                if numbers := self._having(*phrase):
                    yield nearest(numbers)
                elif len(phrase) == 1 and phrase[0] not in text.replace(" ", ""):
                    yield from self._numbers  # a word that was cut or changed may be from any
                    return

    def _with_phrase(self, *words: str) -> list[int]:
        numbers, phrase = set.intersection(*(self._by_word[word] for word in words)), _spaced(words)
        return sorted(at for at in numbers if phrase in self._texts[at])

    @cached_property
    def _texts(self) -> dict[int, str]:
        return {at: _words(page.text) for at, page in zip(self._numbers, self._pages, strict=True)}

    @cached_property
    def _by_line(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, page in zip(self._numbers, self._pages, strict=True):
            for line in _lines(page.text):
                found[line].append(number)
        return found

    @cached_property
    def _by_word(self) -> dict[str, set[int]]:
        found = defaultdict(set)
        for number, text in self._texts.items():
            for word in text.split():
                found[word].add(number)
        return found


def has_every_page(rows: Sequence[Input]) -> bool:
    """Whether a row starts on each page that these rows may draw on, going by their numbers."""
    paged = [row for row in rows if row.page is not None and row.metadata.get("page_number") != 0]
    numbers = {str(row.page) for row in paged}
    ends = numbers | {str(row.metadata.get("page_end", row.page)) for row in paged}
    is_from_0 = any("page" in row.metadata and "page_number" not in row.metadata for row in paged)
    first = 0 if is_from_0 or "0" in numbers else 1
    return ends == {str(first + at) for at in range(len(numbers))}


def _spaced(words: Sequence[str]) -> str:
    """With a space on each side of each word, so that `in` finds only whole ones."""
    return f" {' '.join(words)} "


def _words(text: str) -> str:
    return _spaced(_WORD.findall(text.casefold()))


def _lines(text: str) -> Iterator[str]:
    return filter(str.strip, map(_words, _BREAK.split(text)))


def _phrases_not_in(text: str, line: str) -> Iterator[list[str]]:
    """The line's runs of up to three words that the text lacks."""
    words = line.split()
    stretches = [(0, len(words))]
    while stretches:  # most of a line is in the text, and halving passes over that quickly
        start, end = stretches.pop()
        if _spaced(words[start : end + 2]) in text:
            continue
        if end - start > 1:
            stretches += [(start, middle := (start + end) // 2), (middle, end)]
        else:
            phrases = (words[start : start + size] for size in (1, 2, 3))
            yield from (phrase for phrase in phrases if _spaced(phrase) not in text)
