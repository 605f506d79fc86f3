"""What the buffer gathers."""

from dataclasses import dataclass

from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.headings.outline import Section


@dataclass(slots=True, eq=False)
class Piece(Block):
    """A block, or a part of one that was too large."""

    section: Section
    is_block: bool = False
    fineness: int = 0  # how many ways of cutting prose were tried already
    parts: "list[tuple[int, Piece]] | None" = None  # of a container, each with its depth
    size: int = -1  # measured when first needed
