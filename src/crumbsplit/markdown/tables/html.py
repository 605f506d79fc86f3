"""HTML tables. Rows and cells are those of the outer table."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from crumbsplit.chunk import Span
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.tables.model import HTML, SAMPLE, Table, TableRow, header_length, likeness

_WIDEST_CELL = 50  # columns
_MOST_INHERITED = 16  # cells of one row
_MOST_HEADER_ROWS = 4  # where no tag says which they are

# The parser takes quadratic time over broken tags and comments, so it sees only whole table tags.
_TAG = r"""/?(?:table|thead|tr|td|th)(?![\w-])(?:[^<>"']|"[^<"]*+"|'[^<']*+')*+>"""
_HIDDEN = compile_pattern(
    rf"<(?!{_TAG})(?:!--[^<>]*+>|[^<>\s][^<>]*+>)?|&#?\w*+;?|\n", re.IGNORECASE
)


@dataclass(slots=True)
class _Cell:
    start: int
    is_header: bool
    last_row: int
    columns: int
    column: int = 0
    end: int = 0
    text: str = ""


@dataclass(slots=True)
class _Line:
    start: int
    inside: int  # just after the `<tr>`
    cells: list[_Cell] = field(default_factory=list)


class _Reader(HTMLParser):
    def __init__(self, offset: int) -> None:
        super().__init__()
        self.base = offset
        self.depth = 0
        self.in_thead = False
        self.thead_rows = 0
        self.lines: list[_Line] = []
        self.ends: list[int] = []  # where each outer table closes
        self.cell: _Cell | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        at = self.base + self.getpos()[1]
        self.depth += tag == "table"
        if self.depth != 1:
            return
        self._close_cell(at)
        if tag == "tr":
            self.lines.append(_Line(at, at + len(self.get_starttag_text() or "")))
        elif tag == "thead":
            self.in_thead = not self.lines
        elif tag in ("td", "th") and self.lines:
            spans = dict(attrs)
            columns = min(_count(spans.get("colspan")), _WIDEST_CELL)
            last_row = len(self.lines) + _count(spans.get("rowspan")) - 2
            self.cell = _Cell(at, tag == "th", last_row, columns)
            self.lines[-1].cells.append(self.cell)

    def handle_endtag(self, tag: str) -> None:
        at = self.base + self.getpos()[1]
        if self.depth == 1 and tag not in ("td", "th"):
            self._close_cell(at)
            if tag == "thead" and self.in_thead:
                self.in_thead, self.thead_rows = False, len(self.lines)
            elif tag == "table":
                self.ends.append(at)
        self.depth -= tag == "table"

    def handle_data(self, data: str) -> None:
        if self.cell and not self.cell.text:
            self.cell.text = " ".join(data.split())

    def _close_cell(self, at: int) -> None:
        if self.cell:
            self.cell.end, self.cell = at, None


def _count(value: str | None) -> int:
    return max(int(value), 1) if value and value.isdecimal() and len(value) < 6 else 1


def read_html(text: str, start: int, end: int) -> Table | None:
    reader = _Reader(start)
    reader.feed(_HIDDEN.sub(lambda found: " " * len(found[0]), text[start:end]))
    lines, foot = reader.lines, reader.ends[0] if reader.ends else end
    if not lines or len(reader.ends) > 1 or lines[-1].start > foot:
        return None  # several tables share no header
    rows = _rows(text, lines, foot)
    marked = reader.thead_rows or _header_rows(lines)
    count = max(marked, _unmarked_header(lines, rows), header_length(rows, True))
    head = _trimmed(text, start, rows[count].start if count < len(rows) else foot)
    closing = (foot, end) if foot < end else None
    return Table(HTML, rows[:count], rows[count:], head, closing, [], marked > 0)


def _trimmed(text: str, start: int, end: int) -> Span:
    return start, start + len(text[start:end].rstrip())


def _rows(text: str, lines: list[_Line], foot: int) -> list[TableRow]:
    rows = []
    above: list[_Cell] = []  # the cells that reach further down
    for index, line in enumerate(lines):
        stop = foot if line is lines[-1] else lines[index + 1].start
        start, end = _trimmed(text, line.start, stop)
        at, inherited = line.inside, []
        cells = _placed(line.cells, above)
        for cell in cells:
            if cell.start < start:
                inherited.append((at, (cell.start, cell.end)))
            else:
                cell.end = at = _trimmed(text, cell.start, cell.end or end)[1]
        above = [cell for cell in cells if cell.last_row > index][:_MOST_INHERITED]
        texts = [cell.text for cell in cells for _ in range(cell.columns if index < SAMPLE else 1)]
        rows.append(TableRow(start, end, texts, tuple(inherited)))
    return rows


def _placed(own: list[_Cell], above: list[_Cell]) -> list[_Cell]:
    """A row's cells from left to right, with those from above in their columns."""
    cells, waiting, column = [], above[::-1], 0
    for cell in own:
        while waiting and waiting[-1].column <= column:
            column += waiting[-1].columns
            cells.append(waiting.pop())
        cell.column = column
        column += cell.columns
        cells.append(cell)
    return cells + waiting[::-1]


def _header_rows(lines: list[_Line]) -> int:
    """The leading rows that have `<th>` cells, and no other that is filled."""
    for index, line in enumerate(lines):
        is_header = any(cell.is_header for cell in line.cells)
        if not is_header or any(cell.text and not cell.is_header for cell in line.cells):
            return index
    return 1


def _unmarked_header(lines: list[_Line], rows: list[TableRow]) -> int:
    """The first row, and the rows that name the columns under its wide cells."""
    count = 1
    while count < min(len(rows) - 1, _MOST_HEADER_ROWS):
        cells = lines[count - 1].cells
        is_wide = any(cell.columns > 1 and cell.last_row < count for cell in cells)
        is_divided = len(lines[count].cells) > len(cells) or bool(rows[count].inherited)
        score = likeness(rows[count], rows[count + 1 :], None)
        is_implied = len(cells) == 1 or bool(rows[count].inherited)
        if not (is_wide and is_divided) or score > 0 or (score == 0 and not is_implied):
            break
        count += 1
    return count
