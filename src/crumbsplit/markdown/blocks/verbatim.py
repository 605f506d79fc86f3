"""Block rules for text that runs to a closing tag: Liquid's and Hugo's code, and raw HTML."""

import re
from bisect import bisect_left

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.dialects import CODE_TAGS
from crumbsplit.markdown.blocks.rules import UNDECIDED, emit, starts
from crumbsplit.markdown.patterns import compile_pattern

_CODE_TAGS = [(compile_pattern(opener), compile_pattern(either)) for opener, either in CODE_TAGS]
_RAW_TAGS = [
    (
        compile_pattern(rf"(?i)<{name}(?:>(?P<words>[,.]?[ ][^\W\d_])|(?![^\s>]))"),
        compile_pattern(rf"(?i)<(?P<end>(?<!`<)/)?{name}(?![^\s>])"),
    )
    for name in ("script", "style", "pre", "textarea")
]


def tagged_code(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    for opener, either in _CODE_TAGS if state.level == 0 else ():
        if (opening := starts(state, line, opener)) and (tag := _next(state, opening, either)):
            last = bisect_left(state.eMarks, tag.end())
            return bool(tag["end"]) and last < end and emit(state, kinds.CODE, line, last + 1)
    return False


def html(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The stock rule, but a `<script>` that is a word in a sentence swallows nothing."""
    if not state.src.startswith("<", state.bMarks[line] + state.tShift[line]):
        return False
    for opener, either in _RAW_TAGS:
        if opening := starts(state, line, opener):
            tag = _next(state, opening, either)
            if not tag or (opening["words"] and not tag["end"]):
                return False
    return rules_block.html_block(state, line, end, silent)


def _next(state: StateBlock, after: re.Match[str], tag: re.Pattern[str]) -> re.Match[str] | None:
    """The next tag of the same name, opening or closing, so that no text is searched twice."""
    found = tag.search(state.src, after.end())
    if not found:
        state.env[UNDECIDED] = True
    return found
