"""Headings, tables, code and invisible elements among the blocks of HTML."""

import re

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.patterns import compile_pattern

HTML_HEADING: str = (
    r"<[hH](?P<level>[1-6])(?:\s[^<>]*+)?>"
    r"(?P<title>(?:[^<]|<(?!/?[hH][1-6])){0,2000}+)</[hH](?P=level)>"
)
_WORDLESS = compile_pattern(r"""(?:\W*?<(?![^<>]*?\salt=["']\w)[^<>]*+>)*+\W*+""")
_HEADING_LINES = compile_pattern(rf"^[ \t]*+{HTML_HEADING}[ \t]*+$", re.MULTILINE)
# A heading in one of these belongs to a cell, a sample or an aside, not to the page.
_ENCLOSING = compile_pattern(
    r"<(?:!|(?:t[dhr]|table|figure|pre|code|textarea|script|style|template|html|body|li|blockquote"
    r"|details|summary)\b)",
    re.IGNORECASE,
)
_TABLE_TAG = compile_pattern(r"<(/?)(table|figure)(?![\w-])", re.IGNORECASE)
_PRE = compile_pattern(
    r"(?is)\s*+(?:<(?:div|figure)\b[^<>]*+>)*+<pre\b.*</pre>(?:\s*+</(?:div|figure)>)*+"
)
_UNSEEN = compile_pattern(
    r"(?is)(?:\s*+<(script|style)\b"
    r"""(?![^<>]*?type=["']?+(?!module|text/(?:css|javascript)|application/(?:javascript|ld)))"""
    r"(?>.*?</\1>))++"
)


def is_pre(html: str) -> bool:
    return "pre" in html[:200].lower() and _PRE.fullmatch(html) is not None


def is_unseen(html: str) -> bool:
    """Styles and programs. A script of another type, such as `math/tex`, shows on the page."""
    return _UNSEEN.fullmatch(html) is not None


def split_at_headings(html: str) -> list[tuple[str, int, int]]:
    """The kinds and ranges of the parts, or nothing if no heading has lines of its own."""
    if "</h" not in html and "</H" not in html:
        return []
    if _ENCLOSING.search(_HEADING_LINES.sub("", html)):
        return []
    parts, start = [], 0
    for found in _HEADING_LINES.finditer(html):
        if not _WORDLESS.fullmatch(found["title"]):
            parts += [(kinds.HTML, start, found.start()), (kinds.HEADING, *found.span())]
            start = found.end() + 1
    parts += [(kinds.HTML, start, len(html))] if parts else []
    return [(kind, a, a + len(part)) for kind, a, b in parts if (part := html[a:b].rstrip())]


def leaves_table_open(html: str) -> bool:
    slashes = [slash for slash, _ in _TABLE_TAG.findall(html)]
    return slashes.count("") > slashes.count("/")


def join_html_tables(text: str, blocks: list[Block]) -> list[Block]:
    """CommonMark ends HTML at a blank line, though a table or figure may hold many."""
    opened: dict[str, list[int]] = {"table": [], "figure": []}  # the indexes of their blocks
    lasts: dict[int, int] = {}
    for index, block in enumerate(blocks):
        kind, start, end = block.kind, block.start, block.end
        if text.find("<", start, end) < 0:
            continue
        may_open = kind in (kinds.TABLE, kinds.IMAGE, kinds.HTML) or text[start] in " \t"
        is_html = text[end - 1] == ">" or text[start : start + 80].lstrip(" \t>").startswith("<")
        if kind == kinds.HTML or (is_html and kind != kinds.COMMENT):
            for slash, name in _TABLE_TAG.findall(text, start, end):
                if slash and opened[name.lower()]:
                    lasts[opened[name.lower()].pop()] = index
                elif may_open and not slash:
                    opened[name.lower()].append(index)
    joined: list[Block] = []
    reach = -1
    for index, block in enumerate(blocks):
        if index > reach:
            joined.append(block)
        if index in lasts and block.kind in (kinds.TABLE, kinds.IMAGE):
            reach = max(reach, lasts[index])
            joined[-1] = Block(joined[-1].kind, joined[-1].start, blocks[reach].end)
    return joined
