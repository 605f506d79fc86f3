"""Which blocks belong to the one beside them: lead-ins, captions and a container's lines."""

import re

from crumbsplit.markdown.abbreviations import may_be_abbreviation
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.dialects import marker_balance
from crumbsplit.markdown.labels import (
    announces,
    asks,
    caption_in,
    ends_in_colon,
    is_bold_line,
    is_label,
)
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.marks import with_plain_stops
from crumbsplit.options import Options
from crumbsplit.packing.piece import Piece
from crumbsplit.packing.prose import FRAGMENT
from crumbsplit.packing.steps import last_step

_MOST_CAPTIONS = 3  # a title, a description and a source
_SHORT_LABEL = 40

_WRAPPER_TAG = compile_pattern(r"<(?:div|center|p)\b[^<>]*+>")
_PANDOC_CAPTION = compile_pattern(r"[ ]{0,2}+:[ ]\S")
_ANSWER = compile_pattern(r"[ *_>]*+(?:A|(?i:answer|antwort|réponse|respuesta))[*_]*+[ ]?:")
_SECOND_SENTENCE = compile_pattern(r"\w\w[.!]\s|。[^*_]")
_NOUN_KINDS = {"tab": kinds.TABLE, "表": kinds.TABLE, "lis": kinds.CODE, "alg": kinds.CODE}


def holds_on(text: str, piece: Piece, following: Piece, options: Options) -> bool:
    """Whether `piece` should be in the same chunk as `following`, in the running text."""
    if piece.kind == kinds.HEADING or closes_container(text, following):
        return True
    if following.kind == kinds.HEADING and options.preset:
        return True  # or a heading with nothing under it could end up alone
    if piece.section is not following.section:
        return False
    if piece.kind == kinds.MARKER:
        return not closes_container(text, piece)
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


def leads_into(text: str, block: Block, following_kind: str) -> bool:
    """Whether `block` introduces a block of any kind, and would point at nothing without it."""
    if block.kind != kinds.PARAGRAPH:
        return False
    if following_kind == kinds.PARAGRAPH:
        return ends_in_colon(text, block) or is_bold_line(text, block)
    return announces(text, block) or is_label(text, block)


def closes_container(text: str, block: Block) -> bool:
    return block.kind == kinds.MARKER and marker_balance(text[block.start : block.end]) < 0


def bound_range(text: str, blocks: list[Block], index: int, floor: int) -> tuple[int, int]:
    """The first and last of the blocks that go with the protected one at `index`.

    Blocks before `floor` belong to another already.
    """
    first = last = index
    if (
        first > floor
        and last + 1 < len(blocks)
        and _wraps(text, blocks[first - 1], blocks[last + 1])
    ):
        first, last = first - 1, last + 1
    title = None
    if first > floor and _opens_container(text, blocks[first - 1]):
        first -= 1
    if first > floor and (before := blocks[first - 1]).kind == kinds.PARAGRAPH:
        if ends_in_colon(text, before):
            first -= 1
        elif (title := caption_in(text, before)) or is_label(text, before):
            first -= 1
            # "... as follows:", then a file name or title, then the block.
            if first > floor and (earlier := blocks[first - 1]).kind == kinds.PARAGRAPH:
                title = title or caption_in(text, earlier)
                if announces(text, earlier) or caption_in(text, earlier):
                    first -= 1
        elif announces(text, before) or asks(text, before):
            first -= 1

    is_table = blocks[index].kind == kinds.TABLE
    if is_table and last + 1 < len(blocks) and _PANDOC_CAPTION.match(text, blocks[last + 1].start):
        last += 1
    while last + 1 < len(blocks) and last - index < _MOST_CAPTIONS:
        caption = caption_in(text, blocks[last + 1])
        if not caption:
            break
        next_kind = blocks[last + 2].kind if last + 2 < len(blocks) else ""
        if next_kind in kinds.PROTECTED and _titles_next(caption, title, blocks[index], next_kind):
            break
        title = title or caption
        last += 1
        # A description's label on a line of its own brings the description.
        is_bare = next_kind in (kinds.PARAGRAPH, kinds.LIST) and is_bold_line(text, blocks[last])
        if is_bare and (caption["analysis"] or ends_in_colon(text, blocks[last])):
            last += 1
    return first, last


def _opens_container(text: str, block: Block) -> bool:
    return block.kind == kinds.MARKER and marker_balance(text[block.start : block.end]) > 0


def _wraps(text: str, before: Block, after: Block) -> bool:
    return (
        before.kind == after.kind == kinds.HTML
        and _WRAPPER_TAG.fullmatch(text, before.start, before.end) is not None
        and text.startswith("</", after.start)
    )


def _titles_next(
    caption: re.Match[str], title: re.Match[str] | None, block: Block, next_kind: str
) -> bool:
    """Whether a caption between two protected blocks is the second one's."""
    if not caption["noun"]:
        return False
    names = _NOUN_KINDS.get(caption["noun"][:3].lower(), kinds.IMAGE)
    if block.kind != next_kind and names in (block.kind, next_kind):
        return names == next_kind
    # Two of a kind: a document that titled the first from above does so for the second.
    return bool(title and title["number"] and title["number"] != caption["number"])
