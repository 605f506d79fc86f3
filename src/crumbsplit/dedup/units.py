"""What section dedup compares: a block with its lead-in and captions."""

import re
from typing import NamedTuple

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.packing.binding import bound_range, leads_into

_TRAILING_SPACES = compile_pattern(r"(?<![ \t])[ \t]++(?=\n)")
_LABEL = compile_pattern(
    r"\*\*[^*\n]{1,120}+\*\*(?:(?<=:\*\*)|:|[ ]*+$)|\[\^[^\]\n]++\]:", re.MULTILINE
)
_LIST_ITEM = compile_pattern(r"[ ]*+(?:[-+*]|[0-9]++[.)])(?!\S)")
_OPENING_TAG = compile_pattern(r"<(?!(?:br|hr|img|input|source|meta|link)\b)[a-zA-Z][^<>]*+(?<!/)>")


class Unit(NamedTuple):
    blocks: list[Block]
    fingerprint: tuple[str, ...]
    size: int  # comments and rules count for nothing

    @property
    def span(self) -> tuple[int, int]:
        return self.blocks[0].start, self.blocks[-1].end


def block_fingerprint(text: str, block: Block) -> str:
    """The block less its trailing spaces."""
    content = text[block.start : block.end]
    if "\n" in content and (" \n" in content or "\t" in content):
        return _TRAILING_SPACES.sub("", content)
    return content


def units_of(text: str, body: list[Block]) -> list[Unit]:
    solid = [block for block in body if block.kind not in kinds.NOISE]
    joined: set[Block] = set()  # the blocks that share a unit with the next solid one
    taken = 0
    for index, block in enumerate(solid):
        if block.kind in kinds.PROTECTED:
            first, last = bound_range(text, solid, index, taken)
            joined.update(solid[first:last])
            taken = last + 1
        elif taken <= index < len(solid) - 1 and leads_into(text, block, solid[index + 1].kind):
            joined.add(block)

    units: list[Unit] = []
    blocks: list[Block] = []
    for block in body:
        blocks.append(block)
        if block not in joined and not (block.kind in kinds.NOISE and len(blocks) > 1):
            size = sum(b.end - b.start for b in blocks if b.kind not in kinds.NOISE)
            units.append(Unit(blocks, tuple(block_fingerprint(text, b) for b in blocks), size))
            blocks = []
    return units


def labels_of(text: str, units: list[Unit]) -> list[str]:
    """For each unit, the last bold label or footnote mark: a heading in all but syntax."""
    labels, label = [], ""
    for unit in units:
        first = unit.blocks[0]
        if first.kind == kinds.PARAGRAPH and (found := _LABEL.match(text, *first.span)):
            label = found[0]
        labels.append(label)
    return labels


def is_one_end(text: str, blocks: list[Block]) -> bool:
    """Whether the blocks open or close something whose other end is outside them."""
    open_tags = 0
    for block in blocks:
        kind, start, end = block.kind, block.start, block.end
        if kind == kinds.MARKER or (kind == kinds.PARAGRAPH and text.count("$$", start, end) % 2):
            return True
        if kind == kinds.HTML or (kind in kinds.PROTECTED and text[start] == "<"):
            open_tags += len(_OPENING_TAG.findall(text, start, end)) - text.count("</", start, end)
    return open_tags != 0


def would_fuse(text: str, before: Block, after: Block) -> bool:
    """Whether two blocks would parse as one if only a blank line were left between them."""
    if before.kind == kinds.LIST and _LIST_ITEM.match(text, after.start):
        return True
    takes_indented = before.kind in (kinds.LIST, kinds.CONTAINER) or text[before.start] in " \t"
    return takes_indented and text[after.start] in " \t"
