"""A chunk in the making."""

from typing import Final

from crumbsplit.chunk import ChunkType, FlushReason, Span
from crumbsplit.markdown.headings.outline import Section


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
        # For a later piece that repeats a header, a fence or its items' names: how much of those
        # a join takes off the end of the piece before, and off the start of this one.
        self.seam: tuple[int, int] | None = None
        self.previous = ""  # the content whose end it may repeat
        self.copies: tuple[Draft, ...] = ()

    def copy(self) -> "Draft":
        twin = Draft(self.content, self.type, self.section, self.start, self.end, self.reason)
        twin.opens_in, twin.closes_in = self.opens_in, self.closes_in
        twin.oversized, twin.parts, twin.padding = self.oversized, self.parts, self.padding
        twin.seam, twin.previous, twin.copies = self.seam, self.previous, self.copies
        return twin

    @property
    def ranges(self) -> tuple[Span, ...]:
        return self.parts or ((self.start, self.end),)
