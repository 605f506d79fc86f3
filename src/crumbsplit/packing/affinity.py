"""Neighbours in the running text that read badly apart."""

from crumbsplit.markdown import kinds
from crumbsplit.markdown.binding import ends_in_colon, is_caption, leads_into
from crumbsplit.markdown.dialects import marker_balance
from crumbsplit.packing.draft import Piece

_SHORT_LABEL = 40


def closes_container(text: str, piece: Piece) -> bool:
    return piece.kind == kinds.MARKER and marker_balance(text[piece.start : piece.end]) < 0


def holds_on(text: str, piece: Piece, following: Piece, bind: bool) -> bool:
    """Whether `piece` should be in the same chunk as `following`."""
    if piece.kind == kinds.HEADING or closes_container(text, following):
        return True
    if piece.section is not following.section:
        return False
    if piece.kind == kinds.MARKER:
        return not closes_container(text, piece)
    if piece.kind == kinds.CONTAINER:  # a label whose body is not indented
        return piece.end - piece.start < _SHORT_LABEL and "\n" not in text[piece.start : piece.end]
    if not bind:
        return False
    block = (piece.kind, piece.start, piece.end)
    if piece.kind in kinds.PROTECTED or is_caption(text, block):
        if is_caption(text, (following.kind, following.start, following.end)):
            return True
        if piece.kind in kinds.PROTECTED or following.kind in kinds.PROTECTED:
            return piece.kind not in kinds.PROTECTED
    return ends_in_colon(text, piece.start, piece.end) or leads_into(text, block, following.kind)
