"""What the buffer gathers."""

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.headings.outline import Section


class Piece(Block):
    """A block, or a part of one that was too large."""

    __slots__ = ("above", "fineness", "is_block", "parts", "section", "size")

    def __init__(
        self,
        kind: str,
        start: int,
        end: int,
        section: Section,
        is_block: bool = False,
        fineness: int = 0,
        parts: "list[tuple[int, Piece]] | None" = None,
    ) -> None:
        Block.__init__(self, kind, start, end)
        self.section = section
        self.is_block = is_block
        self.fineness = fineness  # how many ways of cutting prose were tried already
        self.parts = parts  # of a container, each with its depth
        self.above: tuple[Span, ...] = ()  # the first words of the items that it stands under
        self.size = -1  # measured when first needed
