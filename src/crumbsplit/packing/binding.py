"""Where a chunk should not end: after a lead-in, a question, a label or a list's last step."""

import re

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.lead_ins import (
    announces,
    asks,
    caption_in,
    ends_in_colon,
    is_label,
    leads_into,
)
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.sentences import may_be_abbreviation
from crumbsplit.marks import with_plain_stops
from crumbsplit.options import Options
from crumbsplit.packing.cuts import FRAGMENT, ITEM, Piece

_SHORT_LABEL = 40

_ANSWER = compile_pattern(r"[ *_>]*+(?:A|(?i:answer|antwort|réponse|respuesta))[*_]*+[ ]?:")
_SECOND_SENTENCE = compile_pattern(r"\w\w[.!]\s|。[^*_]")
_LONGEST_STEP = 1000
_ITEM = compile_pattern(r"^([ ]{0,3})(?:[-+*]|[0-9]{1,9}+[.)])[ \t]", re.MULTILINE)
_NUMBERED = compile_pattern(r"[ >*_]*+(?:\d{1,3}+\\?[.)][*_]*+\s|(?i:step)[ ]\d)")


def binds_to(text: str, piece: Piece, following: Piece, options: Options) -> bool:
    """Whether `piece` should be in the same chunk as `following`, in the running text."""
    if piece.kind == kinds.HEADING or following.kind == kinds.CLOSER:
        return True
    if following.kind == kinds.HEADING and options.by_section:
        return True  # or a heading with nothing under it could end up alone
    if piece.section is not following.section:
        return False
    if piece.kind in kinds.MARKERS:
        return piece.kind != kinds.CLOSER
    if piece.kind == kinds.CONTAINER:  # a label whose body is not indented
        return piece.end - piece.start < _SHORT_LABEL and "\n" not in text[piece.start : piece.end]
    if piece.kind == FRAGMENT and _is_cut_short(text, piece, following):
        return True
    if not options.bind:
        return False
    if piece.kind in kinds.PROTECTED:
        return caption_in(text, following) is not None
    if caption_in(text, piece) and (
        following.kind in kinds.PROTECTED or caption_in(text, following)
    ):
        return True
    return (
        ends_in_colon(text, piece)
        or leads_into(text, piece, following.kind)
        or _is_answered(text, piece, following)
        # A bold line has lost its marks.
        or (options.markup == "strip" and piece.kind == kinds.PARAGRAPH and is_label(text, piece))
        or last_step(text, piece, following.kind) is not None
    )


def _is_cut_short(text: str, piece: Piece, following: Piece) -> bool:
    has_gap = text.count("\n", piece.end, following.start) > 1
    return following.kind == FRAGMENT and not has_gap and may_be_abbreviation(text, piece.end)


def _is_answered(text: str, piece: Piece, following: Piece) -> bool:
    """Whether `piece` is a question, and `following` more than the next question or item."""
    if _ANSWER.match(text, following.start, following.end):
        return True
    if following.kind == kinds.HEADING or not asks(text, piece):
        return False
    if piece.kind == following.kind == FRAGMENT:
        return True
    if following.kind == kinds.LIST and not following.is_block:
        return piece.kind == kinds.PARAGRAPH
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


def parted_at_step(text: str, piece: Piece, following_kind: str) -> list[Piece]:
    """A list as its earlier items and its last step, or nothing if it does not part so."""
    step = last_step(text, piece, following_kind)
    if step is None or not (earlier := before_step(text, piece, step)):
        return []
    spans = [earlier[0].span, (step, piece.end)]
    parts = [Piece(piece.kind, start, end, piece.section) for start, end in spans]
    parts[0].above = parts[1].above = piece.above
    return parts
