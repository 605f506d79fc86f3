"""What lies inside a list, quote or container: its protected blocks, and its running text."""

import re
from typing import Final

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.html import join_html_tables
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.top_level import exact_kind
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.dialects import MARKER_LINE

NESTING_KINDS = frozenset({kinds.LIST, kinds.QUOTE, kinds.CONTAINER})

_SIGNS = ("```", "~~~", "$$", "![", "\\[\n", "\\begin", "\t", "highlight ")
_TAG_SIGN = compile_pattern(r"<(?:table|figure|img|pre)", re.IGNORECASE)
_DASHES_SIGN = compile_pattern(r"\n[ >]*+[-:|][-:| ]++$", re.MULTILINE)
# Indented code needs a line before it that is no paragraph text, or a wide gap after a marker.
_NOT_PROSE = compile_pattern(r"\n[-+*>0-9.) ]*+(?:[#<=:/{!?_]|$)", re.MULTILINE)
_WIDE_GAP = compile_pattern(r"[-+*>.)][ ]{5}")
_PAIRED_WITH_INDENTED_BODY = compile_pattern(
    rf"[ ]*+(?:<[A-Z]|(?:{MARKER_LINE}.*+\n(?:[ \t]*+\n)*+[ ]{{0,3}})++[ \t])", re.MULTILINE
)
_INDENTATION = compile_pattern(r"^[ \t]++", re.MULTILINE)

Leaf = tuple[str, int, int]

DELIMITER_ROW = compile_pattern(r"\n[ \t]*+(?=.*\|)([|: \t]*+-[-:| \t]*+)(?![^\n])")

_PREFIX = compile_pattern(r"(?:[ \t]*+(?:>|(?:[-+*]|[0-9]{1,9}+[.)])(?=[ \t])))*+[ \t]*+")
# A list in which each line is an item of running text needs no parser.
_ONE_LINE_ITEMS = compile_pattern(
    r"(?P<pad>[ ]{0,3}+)(?:(?:[ ]{0,3}+[-+*]|(?:(?<!\n)|(?P=pad))\d{1,9}+\.)[ ]"
    r"(?=[^\W\d_]|``?[^`]|\*\*[^*\s]|\[[^\]\n]*+\][(\[]).*+(?:\n|\Z))++"
)
_COMPONENT_LINE = compile_pattern(r"[ \t]*+</?[A-Z][a-z]")
_PRE = compile_pattern(r"<(/?pre)[ >]")
_TAG_START = compile_pattern(r"[ \t]*+</?[a-z]")
_FLAT: Final = kinds.MARKERS | {kinds.PARAGRAPH, kinds.DESCRIPTION, kinds.HEADING, kinds.HTML}
_WITHOUT_TEXT: Final = frozenset({kinds.CODE, kinds.MATH, kinds.RULE, kinds.LIST, kinds.QUOTE})


def protected_inside(text: str, block: Block) -> list[Block]:
    """The protected blocks at any depth of `block`, as whole lines, in order."""
    body = text[block.start : block.end]
    if not _may_hold_protected(body):
        return []
    from crumbsplit.markdown.blocks.parser import line_starts, walk

    starts = line_starts(body, block.start)
    if _PAIRED_WITH_INDENTED_BODY.match(body):
        body = _INDENTATION.sub("", body)  # here indentation is layout, not code
    leaves = []
    for kind, _, first, stop, content in walk(body, {}):
        lines = text[starts[first] : starts[stop] - 1].rstrip() if kind not in NESTING_KINDS else ""
        if lines:
            kind = exact_kind(kind, content) if kind in (kinds.PARAGRAPH, kinds.HTML) else kind
            leaves.append(Block(kind, starts[first], min(starts[first] + len(lines), block.end)))
    return [leaf for leaf in join_html_tables(text, leaves) if leaf.kind in kinds.PROTECTED]


def _may_hold_protected(body: str) -> bool:
    return bool(
        any(sign in body for sign in _SIGNS)
        or _TAG_SIGN.search(body)
        or ("|" in body and _DASHES_SIGN.search(body))
        or ("    " in body and (_NOT_PROSE.search("\n" + body) or _WIDE_GAP.search(body)))
    )


def leaves_of(kind: str, text: str, verbatim: list[Span]) -> tuple[str, list[Leaf]]:
    """A block's text with its quote marks and list markers blanked out, and its leaves.

    `verbatim` has the bodies of the wrappers that hold code, in order.
    """
    is_table = kind == kinds.TABLE and DELIMITER_ROW.match(text, max(text.find("\n"), 0))
    if is_table or kind in _FLAT:
        return text, [(kind, len(text) - len(text.lstrip(" \t")), len(text))]
    from crumbsplit.markdown.blocks.parser import line_starts, walk

    lines, starts = text.split("\n"), line_starts(text, 0)
    if kind == kinds.LIST and _ONE_LINE_ITEMS.fullmatch(text):
        blocks = [(kinds.PARAGRAPH, 0, line, line + 1, "") for line in range(len(lines))]
    else:
        blocks = list(walk(_without_layout(lines) if _COMPONENT_LINE.match(text) else text, {}))
    leaves: list[Leaf] = []
    quotes: list[int] = []  # the depths of the open ones
    for inner, depth, first, stop, _ in blocks:
        quotes = [outer for outer in quotes if outer < depth] + [depth] * (inner == kinds.QUOTE)
        if inner == kinds.CODE and kind in kinds.PROTECTED and _TAG_START.match(lines[first]):
            inner = kinds.HTML  # the indented rows of a table, after an empty line
        if inner in _WITHOUT_TEXT:
            continue
        stop = first + 1 if inner == kinds.CONTAINER else stop
        prefix = _PREFIX.match(lines[first])
        assert prefix
        lines[first] = " " * prefix.end() + lines[first][prefix.end() :]
        for row in range(first + 1, stop if quotes else 0):
            margin = len(lines[row]) - len(lines[row].lstrip(" \t>"))
            lines[row] = lines[row][:margin].replace(">", " ", len(quotes)) + lines[row][margin:]
        leaves.append((inner, starts[first] + prefix.end(), starts[stop] - 1))
    text = "\n".join(lines)
    return text, _outside_code(text, leaves, verbatim)


def _without_layout(lines: list[str]) -> str:
    """In MDX, a component's body may be indented at will."""
    kept: list[str] = []
    margin, follows_tag = 0, True
    for line in lines:
        if content := line.lstrip(" \t"):
            indent = len(line) - len(content)
            margin = indent if follows_tag else min(margin, indent)
            follows_tag = content.rstrip().endswith(">") or bool(_COMPONENT_LINE.match(line))
        # A tag's last bracket, on a line of its own, starts no quote.
        kept.append("." if content == ">" and kept[-1].endswith(('"', "}")) else line[margin:])
    return "\n".join(kept)


def _outside_code(text: str, leaves: list[Leaf], verbatim: list[Span]) -> list[Leaf]:
    """Code between tags is code, whatever Markdown makes of its lines."""
    kept: list[Leaf] = []
    to_come = verbatim[::-1]
    code_end, last_closer = 0, text.rfind("</pre>")
    for kind, start, end in leaves:
        if end <= code_end:
            continue
        start = max(start, code_end)
        if kind == kinds.HTML and end <= last_closer and leaves_pre_open(text, start, end):
            end = code_end = text.find("</pre>", end) + len("</pre>")  # its tags still go
        while to_come and to_come[-1][0] <= end:
            body_start, body_end = to_come.pop()
            if body_start >= start:
                end, code_end = body_start, body_end
        kept.append((kind, start, end))
    return kept


def leaves_pre_open(text: str, start: int, end: int) -> bool:
    return _PRE.findall(text, start, end)[-1:] == ["pre"]
