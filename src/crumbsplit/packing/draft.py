"""A chunk in the making, and the text that it will embed: context lines, overlap and content."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Final

from crumbsplit.chunk import ChunkType, FlushReason, Span
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.sentences import sentence_starts
from crumbsplit.tokens.counters import TokenCounter

CLASSIC_LABEL = "Context: "  # the preset has none, since a word in every vector tells none apart
ALSO_IN = "Also in: "
SEPARATOR = " > "
ELLIPSIS = "…"

_UNSPACED = "\u3041-\u30fa\u3400-\u9fff"  # in Chinese and Japanese, any character may start a word
_WORD = compile_pattern(rf"\S[^\s{_UNSPACED}]*+")
# Half a fence or table would garble the chunk that follows it.
_PROTECTED_LINE = compile_pattern(r"^[-+*>0-9.) \t]*+(?:```|~~~|\$\$|\|).*+", re.MULTILINE)


class Draft:
    """Only the stage that made a draft sets its fields. A later one works on a `copy`."""

    def __init__(
        self,
        content: str,
        type: ChunkType,
        section: Section,
        start: int,
        end: int,
        reason: FlushReason,
        opens_in: Section | None = None,
        closes_in: Section | None = None,
    ) -> None:
        self.content = content
        self.type: Final = type
        self.section: Final = section  # covers the whole content
        self.start: Final = start
        self.end = end
        self.reason: Final = reason
        # The sections in which running text begins and ends, for overlap.
        self.opens_in = opens_in
        self.closes_in = closes_in
        self.oversized = False
        self.parts: tuple[Span, ...] = ()  # set where the content is more than `start:end`
        self.padding: tuple[Span, ...] = ()  # dashes that a split table's header lost
        self.openers = 0  # the length of those that the content starts with
        # For a later piece that repeats a header or a fence after those: how much of it a join
        # takes off the end of the piece before, and off the start of this one.
        self.seam: tuple[int, int] | None = None
        self.previous = ""  # the content whose end it may repeat
        self.copies: tuple[Draft, ...] = ()

    def copy(self) -> "Draft":
        twin = Draft(self.content, self.type, self.section, self.start, self.end, self.reason)
        twin.opens_in, twin.closes_in = self.opens_in, self.closes_in
        twin.oversized, twin.parts, twin.padding = self.oversized, self.parts, self.padding
        twin.seam, twin.previous, twin.copies = self.seam, self.previous, self.copies
        twin.openers = self.openers
        return twin

    @property
    def ranges(self) -> tuple[Span, ...]:
        return self.parts or ((self.start, self.end),)


def embedded_text(
    context: str, content: str, also_in: Sequence[str] = (), overlap: str = ""
) -> str:
    """Packing measures this text, and a chunk's `text` is this text."""
    if also_in:
        context += ("\n" if context else "") + ALSO_IN + "; ".join(also_in)
    if overlap:
        content = overlap + JOINT + content
    return f"{context}{JOINT}{content}" if context else content


def context_line(label: str, path: tuple[str, ...], counter: TokenCounter, limit: int) -> str:
    """The line for `path`, shortened from the middle to `limit`. Empty if nothing fits."""
    longest = 20 * limit  # no token is that long, and a huge title must not cost every chunk
    titles = [title if len(title) <= longest else _clip(title, longest) for title in path]
    line = label + SEPARATOR.join(titles)
    kept = len(titles) - 1
    while not counter.is_within(line, limit):
        kept -= 1
        if kept <= 0:
            return _clipped_to_fit(label, line.removeprefix(label), counter, limit)
        line = label + SEPARATOR.join([titles[0], ELLIPSIS, *titles[-kept:]])
    return line


def _clipped_to_fit(label: str, joined: str, counter: TokenCounter, limit: int) -> str:
    line, low, high = "", 2, len(joined)
    while low < high:
        middle = (low + high) // 2
        candidate = label + _clip(joined, middle)
        if counter.is_within(candidate, limit):
            line, low = candidate, middle + 1
        else:
            high = middle
    return line


def _clip(text: str, kept: int) -> str:
    return text[: (kept + 1) // 2].rstrip() + ELLIPSIS + text[len(text) - kept // 2 :].lstrip()


class Tails:
    """The ends of a text that the next chunk may repeat. Packing asks for them many times."""

    def __init__(self, text: str) -> None:
        floor = max((found.end() for found in _PROTECTED_LINE.finditer(text)), default=0)
        self._prose = text[floor:]
        self._sentences = [0, *sentence_starts(self._prose)]

    def longest(self, is_short_enough: Callable[[str], bool]) -> str:
        """The most whole sentences that pass, or else the most words."""
        return self._from(self._sentences, is_short_enough) or self._from(
            [word.start() for word in _WORD.finditer(self._prose)], is_short_enough
        )

    def _from(self, starts: list[int], is_short_enough: Callable[[str], bool]) -> str:
        prose = self._prose
        index = bisect_left(starts, True, key=lambda start: is_short_enough(prose[start:].lstrip()))
        return prose[starts[index] :].lstrip() if index < len(starts) else ""
