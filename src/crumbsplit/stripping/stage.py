"""The stage of `markup="strip"`. Packing then measures and cuts the stripped text."""

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.offsets import Rewrite


def links_of(document: Document) -> list[tuple[int, str, str]]:
    """The links that stripping takes out, in order."""
    from crumbsplit.stripping.edits import find_links

    source = document.source
    found = find_links(source.text, document.blocks)
    return sorted([(source.extent(at, at + 1)[0], text, target) for at, text, target in found])


def strip_markup(document: Document) -> tuple[Document, list[Removed]]:
    from crumbsplit.stripping.edits import markup_edits  # slow to import

    text, blocks = document.source.text, document.blocks
    edits = markup_edits(text, blocks)
    rewrites: dict[Block, Rewrite] = {}
    first = 0
    for block in blocks:
        stop = first
        while stop < len(edits) and edits[stop][1] <= block.end:
            stop += 1
        if first < stop:
            rewrites[block] = Rewrite(text, block.start, block.end, edits[first:stop])
        first = stop
    going = {b for b, new in rewrites.items() if not new.content and b.kind != kinds.HEADING}
    removed = [Removed(block.start, block.end, "markup") for block in blocks if block in going]
    # Blocks that would be blank keep their text until they are cut out, so no span takes them in.
    stripped = document.rewritten({block: new for block, new in rewrites.items() if new.content})
    twins = [twin for block, twin in zip(blocks, stripped.blocks, strict=True) if block in going]
    return stripped.closed_up(twins), document.source.located(removed)
