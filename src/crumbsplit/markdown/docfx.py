"""DocFX's tabs: headings such as `# [CLI](#tab/cli)`, whose group ends at a rule."""

from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers import Wrapper

HEADING_TAB: Final = "heading tab"

_TAB = compile_pattern(r"[ ]*+#{1,6}+[ \t]++\[(?P<label>.{1,300}?)\][ ]?\(#tab/[^()]*+\)[ #]*+")
_HASHES = compile_pattern(r"[ ]*+(#*+)")


def heading_tabs(text: str, blocks: list[Block], wrappers: list[Wrapper]) -> list[Wrapper]:
    """A tab runs to the next one, to a rule, or to the end of the wrapper that it stands in."""
    tabs: list[Wrapper] = []
    bodies: list[tuple[int, list[Block]]] = [(len(text), [])]  # where each ends, and its own blocks
    to_come = list(reversed(wrappers))
    for block in blocks:
        while to_come and to_come[-1].start <= block.start:
            wrapper = to_come.pop()
            while bodies[-1][0] <= wrapper.start:
                tabs += _tabs_among(text, *bodies.pop())
            bodies.append((wrapper.body_end, []))
        while bodies[-1][0] <= block.start:
            tabs += _tabs_among(text, *bodies.pop())
        if block.kind in (kinds.HEADING, kinds.RULE, kinds.FRONT_MATTER):
            bodies[-1][1].append(block)
    return tabs + [tab for end, own in bodies for tab in _tabs_among(text, end, own)]


def _tabs_among(text: str, end: int, blocks: list[Block]) -> list[Wrapper]:
    last_rule = max([block.start for block in blocks if block.kind == kinds.RULE], default=-1)
    tabs: list[Wrapper] = []
    opening, label, above = None, "", 0  # the open tab, and the level of the heading above it
    for block in [*blocks, Block(kinds.RULE, end, end)]:
        found, level = _TAB.fullmatch(text, *block.span), _level(text, block)
        # Where the rule was forgotten, the next section of the page ends the group.
        is_next = block.start > last_rule and 0 < level <= above
        if opening and (found or is_next or block.kind != kinds.HEADING):
            stop = opening.start + len(text[opening.start : block.start].rstrip())
            tabs.append(Wrapper(label, HEADING_TAB, opening.start, opening.end, stop, stop))
            tabs[-1].given, opening = label, None
        if found:
            opening, label = block, found["label"]
        elif not opening:
            above = level or above
    return tabs


def _level(text: str, block: Block) -> int:
    hashes = _HASHES.match(text, block.start)
    return len(hashes[1]) if hashes else 0
