"""The fast path: one regular-expression match per top-level block.

The patterns accept only blocks whose kind and end are certain. Anything else goes to
markdown-it-py, and the result must equal `parser.parse_all` on every input. Possessive
quantifiers keep each match linear.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Final

from markdown_it.common.html_blocks import block_names

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.parser import parse_some
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.dialects import CODE_TAG, INDENTED_LABEL, MARKER_LINE, MATH_OPENER

# Starts of lines, after their indentation.
_SPACE_OR_END = r"(?![^ \t\n])"
_HEADING = rf"\#{{1,6}}+{_SPACE_OR_END}"
_FENCE = r"(?:```++[^`\n]*+$|~~~)"
_STAR_RULE = r"(?:(?:\*[ \t]*+){3,}+|(?:_[ \t]*+){3,}+)$"
_RULE = rf"(?:{_STAR_RULE}|(?:-[ \t]*+){{3,}}+$)"
_ITEM = rf"(?:[-+*]|[0-9]{{1,9}}+[.)]){_SPACE_OR_END}"
_FIRST_ITEM = r"(?:[-+*]|1[.)])[ \t]++[^ \t\n]"  # the only kind that interrupts a paragraph
_DASHES = r"[|: \t]*+-[-:| \t]*+$"  # might underline a heading, or a table's header
_BLOCK_TAG = rf"</?(?=[a-zA-Z])(?ai:{'|'.join(block_names)})"
_RAW_TAG = r"<(?ai:script|pre|style|textarea)"
_SIMPLE_TAG = r'(?:<[a-z][a-z0-9]*+(?:[ ]++[a-z][a-z-]*+="[^"\n]*+")*+[ ]*+/?>|</[a-z]++>)'
_MAYBE_HTML = rf"(?:<[!?]|(?=<)(?:{_BLOCK_TAG}|{_RAW_TAG})(?![a-zA-Z0-9]))"
_MAYBE_BLOCK = (
    rf"(?:{_ITEM}|{_HEADING}|>|{_FENCE}|{_STAR_RULE}|{_DASHES}|=++[ \t]*+$"
    rf"|{_MAYBE_HTML}|{MARKER_LINE}|{INDENTED_LABEL}|{MATH_OPENER})"
)
_ORDINARY = r"[^-+*_=|:#>`~<$\\{!?/0-9 \t\n]"
_TEXT = rf"(?:{_ORDINARY}|(?!{_MAYBE_BLOCK})[^ \t\n])"
# A lone tag starts an HTML block, though it cannot interrupt a paragraph.
_OPENING_TEXT = rf"(?:{_ORDINARY}|(?:(?!<)|(?={_SIMPLE_TAG}[ \t]*+\S|<[a-z]++:)){_TEXT})"
_INTERRUPTS = rf"(?:{_HEADING}|{_FENCE}|{_STAR_RULE}|<!--|{MARKER_LINE}|{INDENTED_LABEL})"

# Pieces of blocks.
_PAD = r"[ ]{0,3}+"
_INDENT = r"(?:[ ]{4}|[ ]{0,3}\t)"
_BLANK_LINES = r"(?:[ \t]*+\n)*+"
_GAP = r"\Z|\n[ \t]*+$"
_NO_TABLE = rf"(?!\n{_DASHES})"  # any line with a pipe is a header, if dashes follow
_SHALLOW = r"(?![-+*>0-9.) \t]{40})"  # too short a prefix to pass the nesting limit
_LATER_NUMBER = r"(?=[2-9]|1[0-9])"

_PARAGRAPH_REST = (
    r".*+(?:(?=\n\n)|"
    rf"(?:\n(?:{_ORDINARY}|{_PAD}(?:{_TEXT}|{_LATER_NUMBER})|{_INDENT}[ \t]*+[^\n]).*+)*+"
    rf"(?={_GAP}|\n{_PAD}(?:{_INTERRUPTS}|>|{_FIRST_ITEM})))"
)
_PLAIN_FENCE = rf"```[^`\n]*+{_NO_TABLE}\n[^`]*+(?<=\n)```$"
_FENCED = (
    rf"(?:(?P<ticks>```++)[^`\n]*+$|(?P<tildes>~~~++).*+){_NO_TABLE}"
    rf"(?:\n(?:[^`~ \n]|(?!{_PAD}(?:(?P=ticks)`*+|(?P=tildes)~*+)[ \t]*+$)).*+)*+\n.++"
)
_ENDS_RUN = rf"{_GAP}|\n{_PAD}(?:{_INTERRUPTS}|{_ITEM})"
_ROW = rf"(?:\||(?=\S){_TEXT}).*+"
_TABLE_HEAD = rf"(?P<header>{_ROW})\n(?P<dashes>\|?+(?:[ ]*+:?-++:?[ ]*+(?:\||$))++)[ ]*+$"
_TABLE = rf"(?!.*+\n-(?:[ ]|$)){_TABLE_HEAD}(?:\n(?:\|.*+|{_PAD}{_ROW}))*+(?={_ENDS_RUN})"
_MATH = (
    r"\$\$(?:[^$\n]++\$\$|(?=[ ]*+\n[^-:|])[ ]*+(?:\n[ ]*+[^$#`~ \t\n][^$\n]*+)++\n\$\$)"
    rf"[ ]*+${_NO_TABLE}"
)
_QUOTE = rf">{_SHALLOW}.*+{_NO_TABLE}(?:\n{_PAD}>{_SHALLOW}.*+)*+(?={_ENDS_RUN})"
_COMMENT = rf"<!(?=--)(?=.*+{_NO_TABLE})(?>(?s:.*?)-->).*+"
_TAGS = (
    rf"(?!{MARKER_LINE}|{CODE_TAG})"
    rf"(?:{_BLOCK_TAG}(?=[ >]|$)|(?!{_RAW_TAG}){_SIMPLE_TAG}[ \t]*+$).*+"
    rf"{_NO_TABLE}(?:\n[ \t]*+.++)*+"
)
_INDENTED_LINE = rf"{_INDENT}[ \t]*+.++"
_INDENTED_BODY = (
    rf"(?:\n{_BLANK_LINES}{_SHALLOW}{_INDENTED_LINE})*+(?!\n{_BLANK_LINES}{_INDENTED_LINE})"
)
_BULLET = r"(?P<bullet>[-+*]|[0-9]{1,9}+[.)])(?P<gap>[ ]{1,4}+)(?=[^ \t\n])"

_DOUBTFUL: Final = "doubtful"
_END: Final = "end"
# Those that start with a plain character come first, since the engine skips them at no cost.
_ALTERNATIVES = (
    (kinds.PARAGRAPH, _ORDINARY + _PARAGRAPH_REST),
    (kinds.HEADING, rf"\#\#{{0,5}}+{_SPACE_OR_END}.*+{_NO_TABLE}"),
    (kinds.CODE, _PLAIN_FENCE),
    (kinds.HTML, _COMMENT),
    (kinds.QUOTE, _QUOTE),
    (kinds.LIST, rf"(?!{_RULE}){_BULLET}(?=.*+{_NO_TABLE})"),
    (kinds.MARKER, rf"(?={MARKER_LINE})(?!{CODE_TAG}).*+{_NO_TABLE}"),
    (kinds.CONTAINER, rf"{INDENTED_LABEL}.*+{_NO_TABLE}{_INDENTED_BODY}"),
    (kinds.PARAGRAPH, rf"(?!{_ORDINARY}){_OPENING_TEXT}{_PARAGRAPH_REST}"),
    (kinds.TABLE, _TABLE),
    (kinds.CODE, _FENCED),
    (kinds.RULE, _RULE),
    (kinds.HEADING, rf"{_HEADING}[^|\n]*+$"),
    (kinds.HEADING, rf"(?!\[){_ORDINARY}[^|\n]*+\n(?:=++|-++)[ ]*+$"),
    (kinds.MATH, _MATH),
    (kinds.HTML, _TAGS),
    (_END, r"[ \t]*+\Z"),
    (kinds.CODE, rf"(?:(?<=[ ]{{3}})[ ]|\t)[ \t]*+.++(?:\n{_BLANK_LINES}{_INDENTED_LINE})*+"),
    (_DOUBTFUL, r"."),
)
# An empty group ends each alternative, and tells which one matched.
_BLOCK: Final = compile_pattern(
    rf"\n*+(?:(?=[ \t]){_BLANK_LINES}|)(?P<pad>{_PAD})(?:"
    + "|".join(f"{pattern}(?P<is{at}>)" for at, (_, pattern) in enumerate(_ALTERNATIVES))
    + ")",
    re.MULTILINE,
)
_KINDS: Final[dict[int | None, str]] = {
    _BLOCK.groupindex[f"is{at}"]: kind for at, (kind, _) in enumerate(_ALTERNATIVES)
}
_NEEDS_WORK: Final = frozenset({kinds.LIST, kinds.TABLE, _DOUBTFUL, _END})
_PROSE_BEFORE_TABLE: Final = compile_pattern(
    rf"(?P<prose>{_PAD}{_OPENING_TEXT}.*+{_NO_TABLE}(?:\n{_PAD}{_TEXT}.*+{_NO_TABLE})*+)\n{_TABLE}",
    re.MULTILINE,
)
_AFTER_ITEMS: Final = compile_pattern(
    rf"\n++(?![^-+*0-9 \t]){_BLANK_LINES}(?!{_PAD}{_RULE})"
    rf"(?P<pad>{_PAD})(?:{_BULLET}|(?P<odd>{_ITEM}))",
    re.MULTILINE,
)


def scan(
    text: str, start: int = 0, fallback: Callable[[str, int], list[Block]] = parse_some
) -> list[Block]:
    """The top-level blocks from `start` on."""
    blocks: list[Block] = []
    end = start
    while True:
        for found in _BLOCK.finditer(text, end):  # some alternative matches at every position
            kind = _KINDS[found.lastindex]
            if kind in _NEEDS_WORK and not (kind == kinds.TABLE and _columns_agree(found)):
                break
            blocks.append(Block(kind, found.start(1), found.end()))
        if kind == _END:
            return blocks
        start = found.start(1)
        if kind == kinds.LIST and (end := _list_end(text, start, found)):
            blocks.append(Block(kind, start, end))
        else:
            blocks += _prose_before_table(text, start) or fallback(text, start)
            end = blocks[-1].end


def _prose_before_table(text: str, start: int) -> list[Block]:
    found = _PROSE_BEFORE_TABLE.match(text, start)
    if found and _columns_agree(found):
        return [Block(kinds.PARAGRAPH, start, found.end("prose"))]
    return []


def _columns_agree(table: re.Match[str]) -> bool:
    header, dashes = table["header"].rstrip(" "), table["dashes"]
    if "|" not in header or "\\|" in header or header[-1].isspace() or len(header) == 1:
        return False
    inner_pipes = header.count("|", 1, len(header) - 1)
    return inner_pipes == dashes.rstrip(" ").strip("|").count("|") and dashes[0] != " "


def _list_end(text: str, start: int, marker: re.Match[str]) -> int:
    """Where the list that `marker` opens ends, or 0 if that is not certain."""
    symbol = marker["bullet"][-1]
    while True:
        pad, bullet, gap = marker.group("pad", "bullet", "gap")
        shape = len(pad), len(bullet) - 1, symbol, len(gap)
        items = _items(*shape, False).match(text, start) or _items(*shape, True).match(text, start)
        if not items:
            return 0
        following = _AFTER_ITEMS.match(text, items.end())
        if following and following["odd"]:
            return 0
        if not following or following["bullet"][-1] != symbol:
            return items.end()
        marker, start = following, following.start("pad")  # same list, wider numbers


@cache
def _items(pad: int, digits: int, symbol: str, gap: int, is_lazy: bool) -> re.Pattern[str]:
    """Consecutive items whose markers have one shape, and so one content indent.

    Items with unindented ("lazy") lines are rare, and their pattern is slow to compile.
    """
    width = pad + digits + 1 + gap
    marker = rf"[ ]{{{pad}}}(?!{_RULE})[0-9]{{{digits}}}{re.escape(symbol)}[ ]{{{gap}}}(?=[^ \t\n])"
    inside = rf"[ ]{{{width}}}"
    outside = rf"[ ]{{0,{min(width - 1, 3)}}}+(?![ \t])"
    inner_line = rf"\n(?:(?={inside}[^ \t\n])|{_BLANK_LINES}){inside}{_SHALLOW}[ \t]*+.++"
    any_item = rf"{marker}{_SHALLOW}.*+(?:{inner_line})*+"
    # An unindented line continues an item only after a paragraph, so all before it must be one.
    nested = rf"{inside}{_PAD}(?:[-+*]|1[.)])[ ]"
    prose_line = rf"\n(?:{nested}||[ ]{{1,40}}+){_OPENING_TEXT}.*+"
    prose_item = rf"{marker}{_OPENING_TEXT}.*+(?:{prose_line})++"
    ends = (
        rf"(?=\n\n[^ \t\n]|\n[ ]{{{pad}}}[-+*][ ]|[ \t\n]*+\Z|\n(?:[ \t]*+\n)++{outside}"
        rf"|\n{outside}(?:{_ITEM}|{_INTERRUPTS}|>|{_RULE}))"
    )
    item = f"(?:{any_item}|{prose_item}){ends}" if is_lazy else any_item + ends
    return compile_pattern(rf"(?:(?:\n{_BLANK_LINES})?+{item})++", re.MULTILINE)
