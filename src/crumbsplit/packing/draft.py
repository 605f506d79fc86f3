"""A chunk in the making, and the pieces it is made of."""

from dataclasses import dataclass

from crumbsplit.chunk import ChunkType, FlushReason, Span
from crumbsplit.markdown.outline import Section


@dataclass(slots=True)
class Draft:
    content: str
    type: ChunkType
    section: Section  # covers the whole content
    start: int
    end: int
    reason: FlushReason
    # The sections in which it begins and ends, for overlap.
    opens_in: Section | None = None
    closes_in: Section | None = None
    oversized: bool = False
    ranges: list[Span] | None = None  # set where the content is more than `start:end`
    padding: list[Span] | None = None  # dashes that a split table's header lost
    overlap_from: "Draft | None" = None
    copies: "list[Draft] | None" = None


@dataclass(slots=True)
class Piece:
    """A block, or a part of one that was too large."""

    kind: str
    start: int
    end: int
    section: Section
    is_block: bool = False
    fineness: int = 0  # how many ways of cutting prose were tried already
    parts: "list[tuple[int, Piece]] | None" = None  # of a container, each with its depth
    size: int = -1  # measured when first needed
