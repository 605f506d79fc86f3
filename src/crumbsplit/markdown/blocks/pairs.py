"""Join the blocks between an opening and a closing line into one."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.dialects import marker_events
from crumbsplit.markdown.patterns import compile_pattern

Event = tuple[int, str, bool]  # a block's index, a name, and whether the block opens it

_TAG = compile_pattern(r"<(/?)(table|figure)(?![\w-])", re.IGNORECASE)
_ASIDE = compile_pattern(
    r"(?!\s*+\{%-?[ ]*+tab)"  # GitBook's tabs often hold whole sections
    r"\W*+(?:note|tip|info|hint|warning|danger|caution|important|attention|alert|admonition"
    r"|callout|details|dropdown|accordion|tabs?|tabitem|tabpane|tab-item|tab-set)\b",
    re.IGNORECASE,
)
_CODE_SHORTCODES = frozenset({"highlight", "code"})


def leaves_table_open(html: str) -> bool:
    slashes = [slash for slash, _ in _TAG.findall(html)]
    return slashes.count("") > slashes.count("/")


def join_html_tables(text: str, blocks: list[Block]) -> list[Block]:
    """CommonMark ends HTML at a blank line, though a table or figure may hold many."""
    events: list[Event] = []
    for index, block in enumerate(blocks):
        kind, start, end = block.kind, block.start, block.end
        may_open = kind in (kinds.TABLE, kinds.IMAGE, kinds.HTML) or text[start] in " \t"
        is_html = text[end - 1] == ">" or text[start : start + 80].lstrip(" \t>").startswith("<")
        if kind == kinds.HTML or (is_html and kind != kinds.COMMENT):
            found = _TAG.findall(text, start, end)
            events += (
                (index, name.lower(), not slash) for slash, name in found if slash or may_open
            )
    joins = [
        (first, last, blocks[first].kind)
        for _, first, last in _pairs(events)
        if blocks[first].kind in (kinds.TABLE, kinds.IMAGE)
    ]
    return _joined(blocks, joins)


def join_containers(text: str, blocks: list[Block]) -> list[Block]:
    events = [
        (index, name, opens)
        for index, block in enumerate(blocks)
        if block.kind == kinds.MARKER
        for name, opens in marker_events(text[block.start : block.end])
    ]
    headings = None
    joins = []
    for name, first, last in _pairs(events):
        if name == "summary":
            continue
        if not (name in _CODE_SHORTCODES or _ASIDE.match(text, *blocks[first].span)):
            # A layout wrapper around whole sections must not hide their headings.
            if headings is None:
                headings = [at for at, block in enumerate(blocks) if block.kind == kinds.HEADING]
            if bisect_left(headings, first) < bisect_left(headings, last):
                continue
        joins.append((first, last, kinds.CODE if name in _CODE_SHORTCODES else kinds.CONTAINER))
    return _joined(blocks, joins)


def _pairs(events: list[Event]) -> Iterator[tuple[str, int, int]]:
    """Each name that opens and closes, with the indexes of both blocks."""
    stack: list[tuple[str, int]] = []
    open_names: dict[str, int] = {}
    for index, name, opens in events:
        if opens:
            stack.append((name, index))
            open_names[name] = open_names.get(name, 0) + 1
            continue
        while open_names.get(name):
            innermost, first = stack.pop()
            open_names[innermost] -= 1
            if innermost == name:
                yield name, first, index
                break


def _joined(blocks: list[Block], joins: list[tuple[int, int, str]]) -> list[Block]:
    joined: list[Block] = []
    taken = 0
    for first, last, kind in sorted(joins, key=lambda join: (join[0], -join[1])):
        if first >= taken:
            joined += blocks[taken:first]
            joined.append(Block(kind, blocks[first].start, blocks[last].end))
        elif last >= taken:  # opened on the line that closed the one before
            joined[-1] = Block(joined[-1].kind, joined[-1].start, blocks[last].end)
        taken = max(taken, last + 1)
    return joined + blocks[taken:]
