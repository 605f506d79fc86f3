"""The last step of a list, whose code stands after the list and not inside it."""

import re

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.labels import announces
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.packing.containers import ITEM
from crumbsplit.packing.piece import Piece

_LONGEST_STEP = 1000

_ITEM = compile_pattern(r"^([ ]{0,3})(?:[-+*]|[0-9]{1,9}+[.)])[ \t]", re.MULTILINE)
_NUMBERED = compile_pattern(r"[ >*_]*+(?:\d{1,3}+\\?[.)][*_]*+\s|(?i:step)[ ]\d)")


def last_step(text: str, block: Block, following_kind: str) -> int | None:
    """Where the step starts that ends `block`, if it leads into the code that follows."""
    if following_kind != kinds.CODE:
        return None
    start = block.start
    if block.kind == kinds.LIST:
        items = [(len(found[1]), -found.start()) for found in _ITEM.finditer(text, *block.span)]
        start = -min(items, default=(0, -start))[1]
    elif block.kind not in (kinds.PARAGRAPH, ITEM):
        return None
    if block.end - start > _LONGEST_STEP or text.endswith(("```", "~~~"), start, block.end):
        return None
    is_numbered = _NUMBERED.match(text, start, block.end)
    is_list = block.kind == kinds.LIST
    leads = is_numbered or (is_list and announces(text, Block(block.kind, start, block.end)))
    return start if leads else None


def before_step(text: str, block: Block, step: int) -> list[Block]:
    """What is left of a list without its last step."""
    length = len(text[block.start : step].rstrip())
    return [Block(block.kind, block.start, block.start + length)] if length else []


def parted_at_step(text: str, piece: Piece, following_kind: str) -> list[Piece]:
    """A list as its earlier items and its last step, or nothing if it does not part so."""
    step = last_step(text, piece, following_kind)
    if step is None or not (earlier := before_step(text, piece, step)):
        return []
    spans = [earlier[0].span, (step, piece.end)]
    return [Piece(piece.kind, start, end, piece.section) for start, end in spans]
