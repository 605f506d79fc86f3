"""Find and read tables: pipes with or without a delimiter row, and pandoc's grids and dashes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.nested import protected_inside
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.tables.model import DASHED, GRID, PIPES, Table, TableRow, header_length

_TABLE_TAG = compile_pattern(r"(?i)<table(?![\w-])")
_OPENING_PIPE = compile_pattern(r"[ \t>]*+\|")
_TAG_OR_PIPE = compile_pattern(r"[ \t>]*+[<|]|.*+\n[-: \t>]*+\|")
_BLANK_LINES = compile_pattern(r"\s*\n")
_START = attrgetter("start")

_LINE = compile_pattern(r"^[^\S\n]*+\S(?:.*\S)?", re.MULTILINE)
_DELIMITER = compile_pattern(r"[ \t>]*+[|: \t]*+-[-:| \t]*+")
_PIPE = compile_pattern(r"(?<!\\)\|")
_FENCED_ROWS = compile_pattern(r"(?:^[ ]{0,3}\|.*\|[ ]*+(?:\n|\Z)){2,}+", re.MULTILINE)
_FEWEST_OPEN_ROWS = 3

_BORDER = r"[ ]{0,3}+\+(?:[-=:]++\+)++[ ]*+$"
_GRID = compile_pattern(
    rf"^{_BORDER}(?:(?:\n(?!{_BORDER})[ ]*+[|+].*+)++\n{_BORDER})++", re.MULTILINE
)
_BORDER_LINE = compile_pattern(_BORDER, re.MULTILINE)

_COLUMNS = r"--++(?:[ ]++--++)++[ ]*+$"
_ANY_RULE = r"[ ]{0,3}+--[- ]*+$"
_TEXT = rf"(?!{_ANY_RULE}|\#{{1,6}}[ ]|```)[ ]*+\S.*+"
_HAS_GAP = r"(?=.*?\S[ ]{2,}+\S|[ ]{5})"
_BLANK = r"[^\S\n]*+"
_SPACED_ROWS = rf"\n{_TEXT}(?:\n(?:{_BLANK}\n)?+{_TEXT})*+\n(?:{_BLANK}\n)?+"
_ENDS = rf"[ ]*+(?=\n{_BLANK}$|\n\#{{1,6}}[ ]|\n?\Z)"
_DASHED = compile_pattern(
    # A header between two rules. With one column, only pandoc's indentation tells it from a banner.
    rf"(?P<top>(?P<pad>[ ][ ](?=-))?[ ]{{0,3}}+---++)[ ]*+(?:\n{_TEXT})++"
    rf"\n(?:[ ]{{0,3}}+{_COLUMNS}|(?(pad)(?P=top)|(?!))){_SPACED_ROWS}[ ]{{0,3}}+---++{_ENDS}"
    rf"|(?P<rule>[ ]{{0,3}}+--++(?:[ ]++--++)++)[ ]*+(?=\n{_HAS_GAP}){_SPACED_ROWS}(?P=rule){_ENDS}"
    rf"|{_HAS_GAP}{_TEXT}\n[ ]{{0,3}}+{_COLUMNS}(?:\n{_TEXT})++(?:\n{_ANY_RULE})?+{_ENDS}",
    re.MULTILINE,
)
_RULE_LINE = compile_pattern(_ANY_RULE)
_GAP = compile_pattern(r"[ ]{2,}+")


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


def lines_of(text: str, start: int, end: int) -> list[Span]:
    return [(start + line.start(), start + line.end()) for line in _LINE.finditer(text[start:end])]


def cells_of(line: str) -> list[str]:
    inner = line.lstrip(" \t>").removeprefix("|").removesuffix("|")
    return list(map(str.strip, _PIPE.split(inner) if "\\" in inner else inner.split("|")))


def has_delimiter(text: str, start: int, end: int) -> bool:
    second = text.find("\n", start, end) + 1
    found = _DELIMITER.match(text, second, end) if second else None
    return found is not None and (found.end() == end or text[found.end()] == "\n")


def read_pipes(text: str, start: int, end: int) -> Table:
    lines = lines_of(text, start, end)
    rules = [lines.pop(1)] if has_delimiter(text, start, end) else []
    rows = [TableRow(low, high, cells_of(text[low:high])) for low, high in lines]
    count = header_length(rows, bool(rules))
    head = (rows[0].start, max([rows[count - 1].span, *rules])[1]) if count else None
    return Table(PIPES, rows[:count], rows[count:], head, None, rules, bool(rules))


def find_bare_rows(text: str, start: int, end: int) -> Span | None:
    """The lines of a paragraph that make a table, but for its delimiter row."""
    if found := _FENCED_ROWS.search(text, start, end):
        start, rows = found.start(), found[0].rstrip()
    else:
        rows = text[start:end]
        if rows.count("\n") + 1 < _FEWEST_OPEN_ROWS or "`" in rows or "::=" in rows:
            return None
    widths = {len(cells_of(line.rstrip())) for line in rows.split("\n")}
    is_table = len(widths) == 1 and widths != {1} and (found or _is_spaced(rows))
    return (start, start + len(rows)) if is_table else None


def _is_spaced(rows: str) -> bool:
    return rows.count("|") == rows.count(" | ")


def find_grid(text: str, start: int, end: int) -> Span | None:
    found = _GRID.search(text, start, end)
    return (found.start(), found.start() + len(found[0].rstrip())) if found else None


def dashed_table_end(text: str, start: int) -> int:
    """Where the table that opens at `start` ends, or 0 if none opens there."""
    found = _DASHED.match(text, start)
    return start + len(found[0].rstrip()) if found else 0


def read_grid(text: str, start: int, end: int) -> Table | None:
    """A row takes the border below it along."""
    if not _BORDER_LINE.match(text, start, end):
        return None
    lines = lines_of(text, start, end)
    borders = [at for at, line in enumerate(lines) if _BORDER_LINE.match(text, *line)]
    if len(borders) < 2 or borders[-1] != len(lines) - 1:
        return None
    rows, marked = [], 0
    for above, below in pairwise(borders):
        low, high = lines[above + 1][0], lines[below][1]
        rows.append(TableRow(low, high, cells_of(text[slice(*lines[above + 1])])))
        if not marked and below != borders[-1] and "=" in text[slice(*lines[below])]:
            marked = len(rows)
    count = max(marked, header_length(rows, marked > 0))
    head = (start, rows[count - 1].end if count else lines[0][1])
    rules = [lines[at] for at in borders]
    return Table(GRID, rows[:count], rows[count:], head, None, rules, marked > 0)


def read_dashed(text: str, start: int, end: int) -> Table | None:
    """Rows are parted by blank lines if there are any, and are single lines if not."""
    lines = lines_of(text, start, end)
    foot = lines.pop() if _RULE_LINE.match(text, *lines[-1]) else None
    rules = [at for at, line in enumerate(lines) if _RULE_LINE.match(text, *line)]
    if not rules or rules[-1] == len(lines) - 1:
        return None
    names = [line for at, line in enumerate(lines[: rules[-1]]) if at not in rules]
    spans = lines[rules[-1] + 1 :]
    if text.count("\n", spans[0][0], foot[0] - 1 if foot else end) >= len(spans):
        spans = _paragraphs(text, spans)
    if names:
        spans.insert(0, (names[0][0], lines[rules[-1]][1]))
    rows = [TableRow(a, b, _GAP.split(text[a:b].partition("\n")[0].strip())) for a, b in spans]
    count = 1 if names else header_length(rows, False)
    head = (start, rows[count - 1].end if count else lines[0][1])
    return Table(DASHED, rows[:count], rows[count:], head, foot, [], bool(names))


def _paragraphs(text: str, lines: list[Span]) -> list[Span]:
    spans = lines[:1]
    for start, end in lines[1:]:
        if text.count("\n", spans[-1][1], start) > 1:
            spans.append((start, end))
        else:
            spans[-1] = (spans[-1][0], end)
    return spans
