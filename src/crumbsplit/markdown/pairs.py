"""Join the blocks between an opening and a closing line into one."""

import re
from collections import Counter
from collections.abc import Callable

from crumbsplit.markdown import kinds
from crumbsplit.markdown.dialects import marker_events
from crumbsplit.markdown.kinds import Block

Events = list[tuple[str, bool]]

_TAG = re.compile(r"<(/?)(table|figure)(?![\w-])", re.IGNORECASE)
_ASIDE = re.compile(
    r"\W*+(?:note|tip|info|hint|warning|danger|caution|important|attention|alert|admonition"
    r"|callout|details|dropdown|accordion|tabs?|tabitem|tabpane|tab-item|tab-set)\b",
    re.IGNORECASE,
)
_CODE_SHORTCODES = frozenset({"highlight", "code"})


def join_html_tables(text: str, blocks: list[Block]) -> list[Block]:
    """CommonMark ends HTML at a blank line, though a table or figure may hold many."""

    def events(block: Block) -> Events:
        kind, start, end = block
        is_html = kind == kinds.HTML or (kind != kinds.COMMENT and text[end - 1] == ">")
        if not is_html and not text[start : start + 80].lstrip(" \t>").startswith("<"):
            return []
        may_open = kind in (kinds.TABLE, kinds.IMAGE, kinds.HTML) or text[start] in " \t"
        found = _TAG.findall(text, start, end) if kind != kinds.COMMENT else []
        return [(name.lower(), not slash) for slash, name in found if slash or may_open]

    def joined_kind(name: str, opener: Block, holds_heading: bool) -> str | None:
        return opener[0] if opener[0] in (kinds.TABLE, kinds.IMAGE) else None

    return _join(blocks, events, joined_kind)


def join_containers(text: str, blocks: list[Block]) -> list[Block]:
    def events(block: Block) -> Events:
        return marker_events(text[block[1] : block[2]]) if block[0] == kinds.MARKER else []

    def joined_kind(name: str, opener: Block, holds_heading: bool) -> str | None:
        if name in _CODE_SHORTCODES:
            return kinds.CODE
        # A layout wrapper around whole sections must not hide their headings.
        if name == "summary" or (holds_heading and not _ASIDE.match(text, opener[1], opener[2])):
            return None
        return kinds.CONTAINER

    return _join(blocks, events, joined_kind)


def _join(
    blocks: list[Block],
    events: Callable[[Block], Events],
    joined_kind: Callable[[str, Block, bool], str | None],
) -> list[Block]:
    joined: list[Block] = []
    stack: list[tuple[str, int, int]] = []  # name, place in `joined`, headings before it
    open_names: Counter[str] = Counter()
    headings = 0
    for block in blocks:
        joined.append(block)
        headings += block[0] == kinds.HEADING
        for name, opens in events(block):
            if opens:
                stack.append((name, len(joined) - 1, headings))
                open_names[name] += 1
                continue
            while open_names[name]:
                innermost, place, headings_before = stack.pop()
                open_names[innermost] -= 1
                if innermost == name:
                    if kind := joined_kind(name, joined[place], headings > headings_before):
                        joined[place:] = [(kind, joined[place][1], block[2])]
                        headings = headings_before
                    break
    return joined
