"""Where a chunk should not end: after a lead-in, a question, a label or a list's last step."""

import re

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.lead_ins import (
    ANSWER,
    announces,
    asks,
    caption_in,
    ends_in_colon,
    is_label,
    leads_into,
)
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.marks import with_plain_stops
from crumbsplit.options import Options
from crumbsplit.packing.draft import ITEM, BlockPart

_SHORT_LABEL = 40

_SECOND_SENTENCE = compile_pattern(r"\w\w[.!]\s|。[^*_]")
_LONGEST_STEP = 1000
_ITEM = compile_pattern(r"^([ ]{0,3})(?:[-+*]|[0-9]{1,9}+[.)])[ \t]", re.MULTILINE)
_NUMBERED = compile_pattern(r"[ >*_]*+(?:\d{1,3}+\\?[.)][*_]*+\s|(?i:step)[ ]\d)")


def binds_to(text: str, part: BlockPart, following: BlockPart, options: Options) -> bool:
    """Whether `part` should be in the same chunk as `following`, in the running text."""
    if part.kind == kinds.HEADING or following.kind == kinds.CLOSER:
        return True
    if following.kind == kinds.HEADING and options.by_section:
        return True  # or a heading with nothing under it could end up alone
    if part.section is not following.section:
        return False
    if part.kind in kinds.MARKERS:
        return part.kind != kinds.CLOSER
    if part.kind == kinds.CONTAINER:  # a label whose body is not indented
        return part.end - part.start < _SHORT_LABEL and "\n" not in text[part.start : part.end]
    if not options.bind:
        return False
    if part.kind in kinds.PROTECTED:
        return caption_in(text, following) is not None
    if caption_in(text, part) and (
        following.kind in kinds.PROTECTED or caption_in(text, following)
    ):
        return True
    return (
        ends_in_colon(text, part)
        or leads_into(text, part, following.kind)
        or _is_answered(text, part, following)
        # A bold line has lost its marks.
        or (options.markup == "strip" and part.kind == kinds.PARAGRAPH and is_label(text, part))
        or last_step(text, part, following.kind) is not None
    )


def _is_answered(text: str, part: BlockPart, following: BlockPart) -> bool:
    """Whether `part` is a question, and `following` more than the next question or item."""
    if ANSWER.match(text, following.start, following.end):
        return True
    if following.kind == kinds.HEADING or not asks(text, part):
        return False
    if following.kind == kinds.LIST and not following.is_block:
        return part.kind == kinds.PARAGRAPH
    if not asks(text, following):
        return True
    return bool(_SECOND_SENTENCE.search(with_plain_stops(text[following.start : following.end])))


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
