"""Protected blocks inside lists, quotes and containers. Only a block to be cut needs this."""

import re

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.html import join_html_tables
from crumbsplit.markdown.blocks.top_level import exact_kind
from crumbsplit.markdown.dialects import MARKER_LINE
from crumbsplit.markdown.patterns import compile_pattern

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
