"""Find the tables that CommonMark does not know, and read a table of any syntax."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.nested import protected_inside
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.tables.drawn import dashed_table_end, find_grid, read_dashed, read_grid
from crumbsplit.markdown.tables.model import Table
from crumbsplit.markdown.tables.pipes import find_bare_rows, has_delimiter, read_pipes

_TABLE_TAG = compile_pattern(r"(?i)<table(?![\w-])")
_OPENING_PIPE = compile_pattern(r"[ \t>]*+\|")
_TAG_OR_PIPE = compile_pattern(r"[ \t>]*+[<|]|.*+\n[-: \t>]*+\|")
_BLANK_LINES = compile_pattern(r"\s*\n")
_START = attrgetter("start")


def read_table(text: str, start: int, end: int) -> Table | None:
    """The model of a table block, unless it has no rows or holds several tables."""
    if grid := read_grid(text, start, end):
        return grid
    if _TAG_OR_PIPE.match(text, start, end) is None and (dashed := read_dashed(text, start, end)):
        return dashed
    is_piped = has_delimiter(text, start, end) or _OPENING_PIPE.match(text, start, end)
    if is_piped or not _TABLE_TAG.search(text, start, end):
        return read_pipes(text, start, end)
    from crumbsplit.markdown.tables.html import read_html

    return read_html(text, start, end)


def mark_tables(text: str, blocks: list[Block]) -> list[Block]:
    """The same blocks, but one table for those that only pandoc or a reader takes for one."""
    if blocks and "|" in text and (spans := list(_in_paragraphs(text, blocks))):
        blocks = _with_tables(text, blocks, spans)
    rule = kinds.RULE
    if rules := [block for block in blocks if block.kind == rule]:
        blocks = _with_tables(text, blocks, list(_dashed(text, blocks, rules)))
    return blocks


def _in_paragraphs(text: str, blocks: list[Block]) -> Iterator[Span]:
    """Only blocks with a pipe are looked at."""
    at = text.find("|", blocks[0].start)
    while at >= 0:
        block = blocks[bisect_right(blocks, at, key=_START) - 1]
        has_lines = block.kind == kinds.PARAGRAPH and text.find("\n", at, block.end) >= 0
        if has_lines and (
            span := find_grid(text, *block.span) or find_bare_rows(text, *block.span)
        ):
            yield span
        at = text.find("|", max(block.end, at + 1))


def _dashed(text: str, blocks: list[Block], rules: list[Block]) -> Iterator[Span]:
    """To CommonMark, such a table has a rule among its first three blocks."""
    taken = tried = 0
    for rule in rules:
        if text.count("-", rule.start, rule.end) < 4:
            continue
        stop = bisect_right(blocks, rule.start, key=_START)
        for block in blocks[max(stop - 3, tried) : stop]:
            end = dashed_table_end(text, block.start) if block.start >= taken else 0
            last = blocks[bisect_left(blocks, end, key=_START) - 1]
            if end and (last.end <= end or _is_prose(text, last)):
                yield block.start, end
                taken = last.end
        tried = stop


def _is_prose(text: str, block: Block) -> bool:
    is_list = block.kind == kinds.LIST
    return block.kind == kinds.PARAGRAPH or (is_list and not protected_inside(text, block))


def _with_tables(text: str, blocks: list[Block], spans: list[Span]) -> list[Block]:
    """What a table leaves of the blocks that it lies in is prose."""
    marked: list[Block] = []
    taken = 0
    for start, end in spans:
        first = bisect_right(blocks, start, key=_START) - 1
        marked += blocks[taken:first]
        taken = bisect_left(blocks, end, key=_START)
        marked += _prose(text, blocks[first].start, start)
        marked.append(Block(kinds.TABLE, start, end))
        marked += _prose(text, end, blocks[taken - 1].end)
    return marked + blocks[taken:]


def _prose(text: str, start: int, end: int) -> list[Block]:
    end = start + len(text[start:end].rstrip())
    blank = _BLANK_LINES.match(text, start, end)
    return [Block(kinds.PARAGRAPH, blank.end() if blank else start, end)] if start < end else []
