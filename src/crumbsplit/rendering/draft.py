"""A chunk in the making."""

from dataclasses import dataclass

from crumbsplit.chunk import ChunkType, FlushReason, Span
from crumbsplit.markdown.headings.outline import Section


@dataclass(slots=True)
class Draft:
    """Never changed once made. It is not frozen, since a frozen class is slow to make."""

    content: str
    type: ChunkType
    section: Section  # covers the whole content
    start: int
    end: int
    reason: FlushReason
    # The sections in which running text begins and ends, for overlap.
    opens_in: Section | None = None
    closes_in: Section | None = None
    oversized: bool = False
    parts: tuple[Span, ...] = ()  # set where the content is more than `start:end`
    padding: tuple[Span, ...] = ()  # dashes that a split table's header lost
    previous: str = ""  # the content whose end it may repeat
    copies: tuple["Draft", ...] = ()

    @property
    def ranges(self) -> tuple[Span, ...]:
        return self.parts or ((self.start, self.end),)
