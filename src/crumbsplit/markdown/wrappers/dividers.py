"""Ranges at which parsing stops and starts afresh, such as an opened wrapper's marks.

A divider becomes a block of its own, and may open or close a section.
"""

from bisect import bisect_left, bisect_right
from typing import Final, NamedTuple

from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.top_level import parse_blocks
from crumbsplit.markdown.source import Move

# What a divider does to the outline.
OPENS: Final = "opens"  # a section that no heading ends
BULLET: Final = "bullet"  # the next heading ends with its list item
CLOSES: Final = "closes"  # either of those
LABELS: Final = "labels"  # the text under every heading from here on
ENDS_LABEL: Final = "ends label"
RESTARTS: Final = "restarts"  # another file begins


class Divider(NamedTuple):
    start: int
    end: int
    kind: str  # of its block
    turn: str = ""
    title: str = ""

    def moved(self, move: Move) -> "Divider":
        return self._replace(start=move(self.start, False), end=move(self.end, False))


def in_order(dividers: list[Divider]) -> list[Divider]:
    """Of two that overlap, the first counts."""
    ordered: list[Divider] = []
    for divider in sorted(
        dividers, key=lambda divider: (divider.start, divider.end > divider.start)
    ):
        if not ordered or divider.start >= ordered[-1].end:
            ordered.append(divider)
    return ordered


def parse_between(text: str, start: int, end: int, dividers: list[Divider]) -> list[Block]:
    if not dividers and end == len(text):
        return parse_blocks(text, start)
    blocks: list[Block] = []
    for divider in [*dividers, Divider(end, end, "")]:
        between = parse_blocks(text[start : divider.start])
        blocks += [Block(block.kind, start + block.start, start + block.end) for block in between]
        if divider.start < divider.end:
            blocks.append(Block(divider.kind, divider.start, divider.end))
        start = divider.end
    return blocks


def divide(
    text: str, blocks: list[Block], dividers: list[Divider], ranges: list[tuple[int, int]]
) -> list[Block]:
    """Parse again only the blocks that `ranges` touch. `dividers` are all that the text has."""
    starts, cuts = [block.start for block in blocks], [divider.start for divider in dividers]
    stretches: list[tuple[int, int]] = []  # of indexes
    for start, end in ranges:
        first, stop = max(bisect_right(starts, start) - 1, 0), bisect_left(starts, end)
        if stretches and first < stretches[-1][1]:
            first, stop = stretches[-1][0], max(stop, stretches.pop()[1])
        stretches.append((first, stop))
    divided: list[Block] = []
    taken = 0
    for first, stop in stretches:
        start, end = blocks[first].start, blocks[stop - 1].end
        inside = dividers[bisect_left(cuts, start) : bisect_left(cuts, end)]
        divided += blocks[taken:first] + parse_between(text, start, end, inside)
        taken = stop
    return divided + blocks[taken:]
