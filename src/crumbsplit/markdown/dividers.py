"""Stretches that a dialect takes out of the Markdown. The text between them is parsed apart."""

from typing import Final, NamedTuple

from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.top_level import parse_blocks
from crumbsplit.markdown.tables.syntaxes import mark_tables

# What a divider does to the outline.
OPENS: Final = "opens"  # a section that no heading ends
CLOSES: Final = "closes"
RESTARTS: Final = "restarts"  # another file begins


class Divider(NamedTuple):
    start: int
    end: int
    kind: str  # of its block
    turn: str = ""
    title: str = ""


def in_order(dividers: list[Divider]) -> list[Divider]:
    """Of two that overlap, the first counts."""
    ordered: list[Divider] = []
    for divider in sorted(dividers, key=lambda divider: divider.start):
        if not ordered or divider.start >= ordered[-1].end:
            ordered.append(divider)
    return ordered


def parse_between(text: str, start: int, dividers: list[Divider]) -> list[Block]:
    blocks: list[Block] = []
    if not dividers:
        return mark_tables(text, parse_blocks(text, start))
    for divider in [*dividers, Divider(len(text), len(text), "")]:
        part = text[start : divider.start]
        between = mark_tables(part, parse_blocks(part))
        blocks += [Block(block.kind, start + block.start, start + block.end) for block in between]
        if divider.start < divider.end:
            blocks.append(Block(divider.kind, divider.start, divider.end))
        start = divider.end
    return blocks
