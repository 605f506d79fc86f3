"""A table as header rows and body rows, and how to tell the two apart where the syntax does not.

Under a blank header or a title alone, the header reaches down to the first full row, unless that
row's figures look like those below it. Under merged cells, it takes in the next row if that has
names over columns of figures.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Final, NamedTuple

from crumbsplit.chunk import Span
from crumbsplit.markdown.patterns import compile_pattern

PIPES: Final = "pipes"
HTML: Final = "html"
GRID: Final = "grid"
DASHED: Final = "dashed"  # pandoc's simple and multiline tables

Inherited = tuple[tuple[int, Span], ...]  # where in a row each cell from above would stand

SAMPLE = 40  # rows of a body that show what its columns hold

_DEEPEST_NAMES = 10  # rows; a sheet may have a title, a date and blank rows above its names
_LONGEST_NAME = 120

# What pandas and pymupdf4llm write for an empty cell.
_FILLER = compile_pattern(r"Unnamed: \d++|Col\d++|NaN|NaT")
_DIGIT = compile_pattern(r"\d")
_PERIOD = compile_pattern(r"(?:19|20)\d\d(?:[-–/](?:\d\d){1,2})?|[QH][1-4]\b.*|FY.*")
_WORDS, _YEAR = "Aa", "year#"  # two shapes


class TableRow(NamedTuple):
    start: int
    end: int
    cells: list[str]  # one for each column, in the rows that are looked at
    inherited: Inherited = ()

    @property
    def span(self) -> Span:
        return self.start, self.end


@dataclass(frozen=True, slots=True)
class Table:
    syntax: str
    header: list[TableRow]  # down to the row with the real names
    body: list[TableRow]
    head: Span | None  # all that stands above the body
    foot: Span | None
    rules: list[Span]  # lines of dashes that may be shortened
    is_marked: bool  # the syntax itself says that the first row is a header

    @property
    def rows(self) -> list[TableRow]:
        return self.header + self.body

    def with_top_header(self) -> "Table":
        """The same table, with all header rows but the first in the body."""
        assert self.head
        end = max([self.header[0].span, *self.rules[:1]])[1]
        return replace(self, header=self.header[:1], body=self.rows[1:], head=(self.head[0], end))

    def groups(self) -> list[list[TableRow]]:
        """The body, with the rows that share a cell together."""
        groups: list[list[TableRow]] = []
        for row in self.body:
            if row.inherited and groups:
                groups[-1].append(row)
            else:
                groups.append([row])
        return groups


def plain(cell: str) -> str:
    cell = cell.strip(" \t*_")
    return "" if _FILLER.fullmatch(cell) else cell


def header_length(rows: list[TableRow], is_marked: bool) -> int:
    """How many of `rows` are header. With `is_marked`, the first is."""
    count = 1
    if not is_marked or is_placeholder(rows[0]):
        count = _below_placeholder(rows, int(is_marked))
    while 0 < count < min(len(rows) - 1, _DEEPEST_NAMES) and _names_subcolumns(rows, count):
        count += 1
    return count


def is_complete(row: TableRow) -> bool:
    """Whether each column has a name of its own. The corner may be empty."""
    names = [plain(cell) for cell in row.cells]
    return all(names[1:]) and all(left != right for left, right in pairwise(names))


def likeness(row: TableRow, body: list[TableRow], names: TableRow | None) -> int:
    """The columns in which `row` looks like `body`, less those in which it looks like a name."""
    score = 0
    for index, cell in enumerate(map(plain, row.cells)):
        column = [plain(other.cells[index]) for other in body[:SAMPLE] if index < len(other.cells)]
        shapes = {_shape(value) for value in column if value}
        name = plain(names.cells[index]) if names and index < len(names.cells) else ""
        if not cell or not shapes:
            continue
        shape = _shape(cell)
        stands_out = shape not in shapes and (_WORDS not in shapes or shape == _YEAR)
        if cell == name or (stands_out and _is_name(cell)):
            score -= 1
        elif cell in column or (shape in shapes and _is_telling(shape, name)):
            score += 1
    return score


def is_placeholder(row: TableRow) -> bool:
    """Empty, or a title alone."""
    filled = [index for index, cell in enumerate(row.cells) if plain(cell)]
    if len(filled) != 1:
        return not filled
    return len(row.cells) > 2 or (filled == [0] and any(map(_FILLER.fullmatch, row.cells)))


def _below_placeholder(rows: list[TableRow], first: int) -> int:
    """The names are the first row that is about as full as any, unless that is data."""
    widths = [sum(map(bool, map(plain, row.cells[1:]))) for row in rows[first:_DEEPEST_NAMES]]
    for index, width in enumerate(widths[: len(rows) - first - 1], start=first):
        if 4 * (width + 1) >= 3 * (max(widths) + 1) and any(map(plain, rows[index].cells)):
            return first if _is_data(rows[index], rows[index + 1 :]) else index + 1
    return first


def _is_data(row: TableRow, below: list[TableRow]) -> bool:
    """Names that are lost cost more than data that is repeated, so this takes figures or prose."""
    if any(len(cell) > _LONGEST_NAME for cell in row.cells):
        return True
    has_figures = any(_DIGIT.search(plain(cell)) for cell in row.cells)
    return has_figures and likeness(row, below, None) > 0


def _names_subcolumns(rows: list[TableRow], index: int) -> bool:
    """Whether the row above has merged cells, and this one has names over columns of figures."""
    if is_complete(rows[index - 1]):
        return False
    below, found = rows[index + 1 : index + _DEEPEST_NAMES], 0
    for at, cell in enumerate(map(plain, rows[index].cells)):
        column = [plain(row.cells[at]) for row in below if at < len(row.cells)]
        shapes = {_shape(value) for value in column if value}
        if cell and shapes and all(shape.endswith("#") for shape in shapes):
            if _shape(cell) in shapes or not _is_name(cell):
                return False
            found += 1
    return found > 1


def _is_name(cell: str) -> bool:
    return cell[0].isalpha() or _PERIOD.fullmatch(cell) is not None


def _is_telling(shape: str, name: str) -> bool:
    """Whether a column's name would hardly have this shape."""
    return shape != _WORDS and not (name and _shape(name) == shape)


def _shape(cell: str) -> str:
    """How a cell starts and ends, and whether it has a digit."""
    if _PERIOD.fullmatch(cell):
        return _YEAR
    first, last = cell[0], cell[-1]
    first = (
        "9" if first.isdigit() else "a" if first.islower() else "A" if first.isalpha() else first
    )
    last = "9" if last.isdigit() else "a" if last.isalpha() or last == ")" else last
    return first + last + ("#" if _DIGIT.search(cell) else "")


def repeated_rows(table: Table, rest: Table) -> int | None:
    """How many rows `rest` spends on a header again, or None if it is a table of its own."""
    rows, header = rest.rows, table.header
    if table.syntax != rest.syntax or len(rows[0].cells) != len(table.rows[0].cells):
        return None
    count = 0
    while count < min(len(rows), len(header)) and _names(rows[count]) == _names(header[count]):
        count += 1
    if count == len(header) > 0 and any(_names(header[-1])):
        return count
    if not count and not any(_names(rows[0])):
        count = 1
    if header and count < len(rows) and _names(rows[count]) == _names(header[-1]):
        return count + 1
    if count == len(rows):
        return count
    # Where the syntax says that the row is a header, or cannot say, it must show that it is data.
    is_suspect = not count and (rest.is_marked or (rest.syntax == HTML and not table.is_marked))
    return count if _score(table, rows[count], rows[count + 1 :]) >= is_suspect else None


def _names(row: TableRow) -> list[str]:
    return [plain(cell) for cell in row.cells]


def _score(table: Table, row: TableRow, below: list[TableRow]) -> int:
    names = table.header[-1] if table.header else None
    score = likeness(row, table.body or below, names)
    if _is_bold(row):
        return score - len(row.cells)
    return score + (names is not None and _is_bold(names))


def _is_bold(row: TableRow) -> bool:
    filled = [cell for cell in row.cells if plain(cell)]
    return bool(filled) and all(cell.startswith("**") for cell in filled)
