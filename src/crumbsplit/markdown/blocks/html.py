"""Headings, code and invisible elements among the blocks of HTML."""

import re

from crumbsplit.markdown.blocks import kinds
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
