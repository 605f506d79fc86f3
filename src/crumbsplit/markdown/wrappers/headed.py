"""Wrappers that a heading opens: DocFX's `# [CLI](#tab/cli)`, and Logseq's `- ## Title`."""

from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.dividers import BULLET
from crumbsplit.markdown.wrappers.pairing import Wrapper

HEADING_TAB: Final = "heading tab"

_LONGEST_GROUP: Final = 500  # headings
_TAB = compile_pattern(r"[ ]*+#{1,6}+[ \t]++\[(?P<label>.{1,300}?)\][ ]?\(#tab/[^()]*+\)[ #]*+")
_HASHES = compile_pattern(r"[ ]*+(#*+)")

_SIGN = compile_pattern(r"#(?<=[-+*][ ]#)#{0,5}+[ ]")
_INDENTED_LINES = r"(?:(?:\n[ \t]*+$)*+\n(?P=pad)(?:\t|[ ]{2}).*+)*+"
_HEADED_BULLET = compile_pattern(
    r"(?m)^(?P<pad>[ \t]*+)(?P<bullet>[-+*][ ])#{1,6}+[ ]++\S.*+"
    r"(?:\n[ \t]++(?![-+*][ ]|\d++\.[ ])\S.*+)*+"  # its own text, or `collapsed:: true`
    rf"(?=\n++(?P=pad)(?:\t|[ ]{{2}})[ \t]*+(?:[-+*]|\d++\.)[ ]){_INDENTED_LINES}"
)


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
    blocks = [*blocks, Block(kinds.FRONT_MATTER, end, end)]
    labels = [
        found["label"] if found else None
        for found in [_TAB.fullmatch(text, *b.span) for b in blocks]
    ]
    tabs: list[Wrapper] = []
    opening, name, above, has_rule = None, "", 0, False  # `above` is the level over the group
    for index, (block, label) in enumerate(zip(blocks, labels, strict=True)):
        level = _level(text, block)
        if label and not opening:
            has_rule = _ends_in_rule(blocks, labels, index)
        # Where the rule was forgotten, the next section of the page ends the group.
        is_next = not has_rule and 0 < level <= above
        if opening and (label or is_next or block.kind != kinds.HEADING):
            stop = opening.start + len(text[opening.start : block.start].rstrip())
            tabs.append(Wrapper(name, HEADING_TAB, opening.start, opening.end, stop, stop))
            tabs[-1].given, opening = name, None
        if label:
            opening, name = block, label
        elif not opening:
            above = level or above
    return tabs


def _ends_in_rule(blocks: list[Block], labels: list[str | None], first: int) -> bool:
    """Whether a rule comes before another group does, which shows by a name that repeats."""
    seen: set[str | None] = set()
    for index in range(first, min(first + _LONGEST_GROUP, len(blocks))):
        if blocks[index].kind != kinds.HEADING or (labels[index] and labels[index] in seen):
            return blocks[index].kind == kinds.RULE
        seen.add(labels[index])
    return False


def _level(text: str, block: Block) -> int:
    hashes = _HASHES.match(text, block.start)
    return len(hashes[1]) if hashes else 0


def headed_bullets(text: str, blocks: list[Block]) -> list[Wrapper]:
    """The headed bullets at a list's top level. Nested ones are found once those are opened."""
    found = []
    for block in blocks:
        if block.kind == kinds.LIST and _SIGN.search(text, block.start, block.end):
            margin = len(text[block.start : block.end]) - len(
                text[block.start : block.end].lstrip()
            )
            for item in _HEADED_BULLET.finditer(text, block.start, block.end):
                if len(item["pad"]) == margin and "\t" not in item["pad"]:
                    end = item.start() + len(item[0].rstrip())
                    found.append(Wrapper("", BULLET, *item.span("bullet"), end, end))
    return found
