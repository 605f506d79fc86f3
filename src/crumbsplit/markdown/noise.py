"""Blocks that say nothing."""

from typing import cast

from crumbsplit.chunk import RemovalReason, Removed, make_removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.document import Document


def drop_noise(document: Document, keep_comments: bool) -> tuple[Document, list[Removed]]:
    """The last stage to drop blocks, so it also closes the gaps that all of them have left."""
    noise = kinds.NOISE - {kinds.COMMENT} if keep_comments else kinds.NOISE
    going = {
        block: cast(RemovalReason, block.kind)
        for block in document.blocks
        if block.kind in noise and block not in document.dropped
    }
    for section in document.sections:
        if section.heading and not section.title:
            going[section.heading] = "untitled_heading"
    if not (going or document.dropped):
        return document, []
    removed = [make_removed(block.start, block.end, reason) for block, reason in going.items()]
    return document.closed_up(going), document.source.located(removed)
