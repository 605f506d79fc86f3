"""Pipe tables, with or without a delimiter row."""

import re

from crumbsplit.chunk import Span
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.tables.model import PIPES, Row, Table
from crumbsplit.markdown.tables.names import header_length

_LINE = compile_pattern(r"^[^\S\n]*+\S(?:.*\S)?", re.MULTILINE)
_DELIMITER = compile_pattern(r"[ \t>]*+[|: \t]*+-[-:| \t]*+")
_PIPE = compile_pattern(r"(?<!\\)\|")
_FENCED_ROWS = compile_pattern(r"(?:^[ ]{0,3}\|.*\|[ ]*+(?:\n|\Z)){2,}+", re.MULTILINE)
_FEWEST_OPEN_ROWS = 3


def lines_of(text: str, start: int, end: int) -> list[Span]:
    return [(start + line.start(), start + line.end()) for line in _LINE.finditer(text[start:end])]


def cells_of(line: str) -> list[str]:
    inner = line.lstrip(" \t>").removeprefix("|").removesuffix("|")
    return [cell.strip() for cell in _PIPE.split(inner)]


def has_delimiter(text: str, start: int, end: int) -> bool:
    second = text.find("\n", start, end) + 1
    found = _DELIMITER.match(text, second, end) if second else None
    return found is not None and (found.end() == end or text[found.end()] == "\n")


def read_pipes(text: str, start: int, end: int) -> Table:
    lines = lines_of(text, start, end)
    rules = [lines.pop(1)] if has_delimiter(text, start, end) else []
    rows = [Row(low, high, cells_of(text[low:high])) for low, high in lines]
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
