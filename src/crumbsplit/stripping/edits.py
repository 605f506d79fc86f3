"""The edits for a whole document: each block takes the shortcut, or else the general path."""

from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.inline.components import Components
from crumbsplit.markdown.inline.links import Definitions
from crumbsplit.markdown.offsets import Edit, apply_edits
from crumbsplit.stripping.blocks import block_edits, note_definitions
from crumbsplit.stripping.shortcuts import shortcut
from crumbsplit.stripping.tagged_code import TaggedCode

_VERBATIM: Final = frozenset({kinds.CODE, kinds.MATH, kinds.COMMENT, kinds.RULE})


def find_links(text: str, blocks: list[Block]) -> list[tuple[int, str, str]]:
    """Where the text of each link starts, that text without markup, and its target."""
    ranges, definitions, wrappers = _prepared(text, blocks)
    links = []
    for kind, start, end in ranges:
        source = text[start:end]
        found: list[Edit] = []
        if "]" in source or "<a" in source or "<A" in source:
            block_edits(kind, source, definitions, wrappers, found)
        for low, high, target in found:
            label = " ".join(source[low:high].replace("\n>", " ").split())
            edits = block_edits(kinds.PARAGRAPH, label, definitions, wrappers, [])
            links.append((start + low, apply_edits(label, 0, len(label), edits).strip(), target))
    return links


def _prepared(
    text: str, blocks: list[Block]
) -> tuple[list[tuple[str, int, int]], Definitions, Components]:
    ranges = [
        (kinds.HTML if block.kind == kinds.CODE else block.kind, block.start, block.end)
        for block in blocks
        if block.kind not in _VERBATIM or (block.kind == kinds.CODE and text[block.start] == "<")
    ]  # the tags of a <pre> are no part of its code
    definitions, wrappers = Definitions(text), Components(text)
    if "]:" in text:
        for kind, start, end in ranges:
            may_hold = kind != kinds.PARAGRAPH or text[start] in "[ "
            if may_hold and text.find("]:", start, end) >= 0:
                note_definitions(kind, text[start:end], definitions)
    return ranges, definitions, wrappers


def markup_edits(text: str, blocks: list[Block]) -> list[Edit]:
    """Ordered edits that strip the markup from the top-level `blocks`. None crosses a block."""
    ranges, definitions, wrappers = _prepared(text, blocks)
    edits: list[Edit] = []
    known: dict[tuple[str, str], list[Edit]] = {}  # wrappers and their notes tend to repeat
    tagged, code_end = TaggedCode(text), 0
    for kind, start, end in ranges:
        if start < code_end:
            continue
        found = shortcut(text, kind, start, end, definitions.labels)
        if found is None:
            if closer := tagged.closer_after(kind, start, end):
                code_end = closer.end()
                continue
            source = text[start:end]
            if (kind, source) not in known:
                known[kind, source] = block_edits(kind, source, definitions, wrappers, [])
            found = [(start + low, start + high, new) for low, high, new in known[kind, source]]
        edits += found
    return edits
