"""markdown-it-py, the authority on where blocks begin and end, with the rules that we add to it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from crumbsplit.errors import LimitError
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers import dialects
from crumbsplit.markdown.wrappers.dialects import CODE_TAGS

MAX_NESTING = 200  # in parser levels: a quote takes one, a list two
UNDECIDED = "undecided"  # set in the parser's env when a rule needed more text than it had

_MOST_INNER_ENVIRONMENTS = 100
_FIRST_QUOTE_WINDOW = 8  # lines

_LABEL = compile_pattern(dialects.INDENTED_LABEL)
_MARKER = compile_pattern(dialects.MARKER_LINE)
_MATH_OPENER = compile_pattern(dialects.MATH_OPENER)
_EQUATION_NUMBER = compile_pattern(r"[ \t.,]*+(?:\([\w.]++\)|\{#[^}]*+\})?[ \t]*+")
_NEVER_MATH = compile_pattern(r"#{1,6}[ \t]|```|~~~")
_CODE_TAGS = [(compile_pattern(opener), compile_pattern(either)) for opener, either in CODE_TAGS]
_RAW_TAGS = [
    (
        compile_pattern(rf"(?i)<{name}(?:>(?P<words>[,.]?[ ][^\W\d_])|(?![^\s>]))"),
        compile_pattern(rf"(?i)<(?P<end>(?<!`<)/)?{name}(?![^\s>])"),
    )
    for name in ("script", "style", "pre", "textarea")
]

_KINDS = {
    "paragraph_open": kinds.PARAGRAPH,
    "heading_open": kinds.HEADING,
    "bullet_list_open": kinds.LIST,
    "ordered_list_open": kinds.LIST,
    "blockquote_open": kinds.QUOTE,
    "fence": kinds.CODE,
    "code_block": kinds.CODE,
    "html_block": kinds.HTML,
    "hr": kinds.RULE,
} | {
    kind: kind
    for kind in (
        kinds.CODE,
        kinds.TABLE,
        kinds.MATH,
        kinds.MARKER,
        kinds.CONTAINER,
        kinds.PARAGRAPH,
    )
}
_LINE_AFTER_GAP = compile_pattern(r"\n[ \t]*+\n[^ \t\n].*+\n?")


def nesting_limit(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Refuse, where markdown-it-py would silently skip the rest of the container."""
    if state.level > MAX_NESTING:
        raise LimitError(
            f"The text nests more than {MAX_NESTING // 2} lists or {MAX_NESTING} quotes deep. "
            f"Flatten it, or put it in a code fence."
        )
    return False


def table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A GFM table as one token: the stock rule's three tokens per cell are of no use here."""
    if not rules_block.table(state, line, end, True):
        return False
    if silent:
        return True
    terminators = state.md.block.ruler.getRules("blockquote")
    parent, state.parentType = state.parentType, "table"
    row = line + 2
    while (
        row < end
        and state.sCount[row] >= state.blkIndent
        and _text(state, row).strip()
        and not state.is_code_block(row)
        and not any(rule(state, row, end, True) for rule in terminators)
    ):
        row += 1
    state.parentType = parent
    return _emit(state, kinds.TABLE, line, row)


def quote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The stock rule, in a window that doubles until the quote ends inside it.

    On its own it reads on to the next blank line, however soon an unmarked line ends the quote.
    """
    if not rules_block.blockquote(state, line, end, True):
        return False
    # Remembered, so that a quote inside another does not start small on each attempt.
    key, count, line_max = f"quote {state.level} {line}", len(state.tokens), state.lineMax
    while not silent and (stop := line + state.env.get(key, _FIRST_QUOTE_WINDOW)) < end:
        was_undecided, state.lineMax = state.env.pop(UNDECIDED, False), stop
        rules_block.blockquote(state, line, stop, False)
        state.lineMax = line_max
        is_settled = not state.env.pop(UNDECIDED, False) and state.line + 2 < stop
        if was_undecided:
            state.env[UNDECIDED] = True
        if is_settled:
            return True
        del state.tokens[count:]
        state.env[key] = 2 * (stop - line)
    return rules_block.blockquote(state, line, end, silent)


def marker(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    if not _starts(state, line, _MARKER):
        return False
    return silent or _emit(state, kinds.MARKER, line, line + 1)


def indented_container(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """An MkDocs admonition or tab, whose body CommonMark would take for code."""
    if not _starts(state, line, _LABEL):
        return False
    if silent:
        return True
    stop = line + 1
    for row in range(line + 1, end):
        if not state.isEmpty(row):
            if not state.is_code_block(row):
                break
            stop = row + 1
    state.push(kinds.CONTAINER, "", 1).map = [line, stop]
    line_max, state.lineMax = state.lineMax, stop
    state.blkIndent += 4
    state.md.block.tokenize(state, line + 1, stop)
    state.blkIndent -= 4
    state.lineMax, state.line = line_max, stop
    state.push("container_close", "", -1)
    return True


def display_math(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    opener = _starts(state, line, _MATH_OPENER)
    if not opener:
        return False
    opening = opener[0].rstrip()
    closing = opening.replace("\\[", "\\]").replace("\\begin", "\\end")
    text = state.src[opener.end() : state.eMarks[line]]
    # A `$$` inside a paragraph may be the end of a formula, so it does not reach past a gap.
    spans_gaps = opening == "$$" and not text.strip() and not silent
    row, inner = line, 0
    while closing not in text:
        row += 1
        if row >= end:
            state.env[UNDECIDED] = True
            return False
        text = _text(state, row)
        inner += opening != "$$" and text.startswith("\\begin")
        if not text:
            if not spans_gaps:
                return False
        elif (
            state.sCount[row] < state.blkIndent
            or inner > _MOST_INNER_ENVIRONMENTS
            or _NEVER_MATH.match(text)
            or (opening != "$$" and text.startswith((opening, "\\begin") if silent else opening))
        ):
            return False
    if not _EQUATION_NUMBER.fullmatch(text.partition(closing)[2]):
        return False
    return silent or _emit(state, kinds.MATH, line, row + 1)


def definitions(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Link definitions are paragraph text, except that an underline makes them no heading."""
    if not _text(state, line).startswith("["):
        return False
    count = len(state.tokens)
    underlined = rules_block.lheading(state, line, end, False)
    del state.tokens[count:]
    stop, state.line = state.line, line
    while underlined and state.line < stop and rules_block.reference(state, state.line, end, False):
        pass
    return state.line > line and _emit(state, kinds.PARAGRAPH, line, state.line)


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _starts(state: StateBlock, line: int, pattern: re.Pattern[str]) -> re.Match[str] | None:
    if state.is_code_block(line):
        return None
    return pattern.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])


def _emit(state: StateBlock, kind: str, line: int, stop: int) -> bool:
    state.push(kind, "", 0).map = [line, stop]
    state.line = stop
    return True


def tagged_code(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    for opener, either in _CODE_TAGS if state.level == 0 else ():
        if (opening := _starts(state, line, opener)) and (tag := _next(state, opening, either)):
            last = bisect_left(state.eMarks, tag.end())
            return bool(tag["end"]) and last < end and _emit(state, kinds.CODE, line, last + 1)
    return False


def html(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The stock rule, but a `<script>` that is a word in a sentence swallows nothing."""
    if not state.src.startswith("<", state.bMarks[line] + state.tShift[line]):
        return False
    for opener, either in _RAW_TAGS:
        if opening := _starts(state, line, opener):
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


def _build() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 10}).enable("table")
    ruler = parser.block.ruler
    ruler.before("table", "nesting_limit", nesting_limit)
    ruler.at("table", table, {"alt": ["paragraph", "reference"]})
    ruler.at("blockquote", quote, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    ruler.at("reference", definitions)
    ruler.at("html_block", html, {"alt": ["paragraph", "reference", "blockquote"]})
    ruler.before("reference", "tagged_code", tagged_code)
    for rule in (marker, indented_container, display_math):
        interrupts = ["paragraph", "reference", "blockquote"]
        ruler.before("reference", rule.__name__, rule, {"alt": interrupts})
    parser.parse("*a*")  # fills the rule caches now, so that threads never race to do it
    return parser


PARSER = _build()


def parse_all(text: str, start: int = 0) -> list[Block]:
    """The top-level blocks from `start` on."""
    return _top_level(text, start, len(text), {})


def parse_some(text: str, start: int) -> list[Block]:
    """At least one top-level block from `start` on, reading as little text as will settle it."""
    reach = start
    while gap := _LINE_AFTER_GAP.search(text, reach):
        env: dict[str, Any] = {}
        blocks = _top_level(text, start, gap.end(), env)
        if len(blocks) > 1 and UNDECIDED not in env:
            return blocks[:-1]  # the last may go on past the window
        reach = 2 * gap.end() - start
    return parse_all(text, start)


def walk(text: str, env: dict[str, Any]) -> Iterator[tuple[str, int, int, int, str]]:
    """Blocks at every depth: kind, depth, first line, line after, and text without prefixes."""
    tokens: list[Token] = []
    PARSER.block.parse(text, PARSER, env, tokens)
    for index, token in enumerate(tokens):
        if token.map and (kind := _KINDS.get(token.type)):
            holder = tokens[index + 1] if token.type == "paragraph_open" else token
            yield kind, token.level, token.map[0], token.map[1], holder.content


def line_starts(text: str, start: int) -> list[int]:
    return list(accumulate((len(line) + 1 for line in text.split("\n")), initial=start))


def _top_level(text: str, start: int, end: int, env: dict[str, Any]) -> list[Block]:
    window = text[start:end]
    starts = line_starts(window, start)
    blocks = []
    for kind, depth, first, stop, _ in walk(window, env):
        if depth == 0:
            while stop > first + 1 and not text[starts[stop - 1] : starts[stop]].strip(" \t\n"):
                stop -= 1
            blocks.append(Block(kind, starts[first], starts[stop] - 1))
    return blocks
