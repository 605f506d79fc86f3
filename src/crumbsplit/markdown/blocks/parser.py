"""markdown-it-py, the authority on where blocks begin and end."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from crumbsplit.markdown.blocks import kinds, rules
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.patterns import compile_pattern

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


def _build() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": rules.MAX_NESTING + 10}).enable("table")
    ruler = parser.block.ruler
    ruler.before("table", "nesting_limit", rules.nesting_limit)
    ruler.at("table", rules.table, {"alt": ["paragraph", "reference"]})
    ruler.at("blockquote", rules.quote, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    ruler.at("reference", rules.definitions)
    ruler.at("html_block", rules.html, {"alt": ["paragraph", "reference", "blockquote"]})
    ruler.before("reference", "tagged_code", rules.tagged_code)
    for rule in (rules.marker, rules.indented_container, rules.display_math):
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
        if len(blocks) > 1 and rules.UNDECIDED not in env:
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
