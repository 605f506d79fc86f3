"""The tables that pandoc draws: grids, and the simple and multiline tables between dashes."""

import re
from itertools import pairwise

from crumbsplit.chunk import Span
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.tables.model import DASHED, GRID, Row, Table
from crumbsplit.markdown.tables.names import header_length
from crumbsplit.markdown.tables.pipes import cells_of, lines_of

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
        rows.append(Row(low, high, cells_of(text[slice(*lines[above + 1])])))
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
    rows = [Row(a, b, _GAP.split(text[a:b].partition("\n")[0].strip())) for a, b in spans]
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
