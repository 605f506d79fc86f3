"""A chunk in the making."""

from dataclasses import dataclass
from typing import Final

from crumbsplit.chunk import ChunkType, FlushReason, Span
from crumbsplit.markdown.headings.outline import Section


@dataclass(slots=True)
class Draft:
    content: Final[str]
    type: Final[ChunkType]
    section: Final[Section]  # covers the whole content
    start: Final[int]
    end: Final[int]
    reason: Final[FlushReason]
    # The sections in which running text begins and ends, for overlap.
    opens_in: Final[Section | None] = None
    closes_in: Final[Section | None] = None
    oversized: Final[bool] = False
    parts: Final[tuple[Span, ...]] = ()  # set where the content is more than `start:end`
    padding: Final[tuple[Span, ...]] = ()  # dashes that a split table's header lost
    previous: Final[str] = ""  # the content whose end it may repeat
    copies: Final[tuple["Draft", ...]] = ()

    @property
    def ranges(self) -> tuple[Span, ...]:
        return self.parts or ((self.start, self.end),)
