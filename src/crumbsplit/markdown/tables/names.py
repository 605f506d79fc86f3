"""Tell a row of column names from a row of data, where the syntax does not."""

from itertools import pairwise

from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.tables.model import Row

SAMPLE = 40  # rows of a body that show what its columns hold

_DEEPEST_NAMES = 10  # rows; a sheet may have a title, a date and blank rows above its names
_LONGEST_NAME = 120

# What pandas and pymupdf4llm write for an empty cell.
_FILLER = compile_pattern(r"Unnamed: \d++|Col\d++|NaN|NaT")
_DIGIT = compile_pattern(r"\d")
_PERIOD = compile_pattern(r"(?:19|20)\d\d(?:[-–/](?:\d\d){1,2})?|[QH][1-4]\b.*|FY.*")
_WORDS, _YEAR = "Aa", "year#"  # two shapes


def plain(cell: str) -> str:
    cell = cell.strip(" \t*_")
    return "" if _FILLER.fullmatch(cell) else cell


def header_length(rows: list[Row], is_marked: bool) -> int:
    """How many of `rows` are header. With `is_marked`, the first is."""
    count = 1
    if not is_marked or is_placeholder(rows[0]):
        count = _below_placeholder(rows, int(is_marked))
    while 0 < count < min(len(rows) - 1, _DEEPEST_NAMES) and _names_subcolumns(rows, count):
        count += 1
    return count


def is_complete(row: Row) -> bool:
    """Whether each column has a name of its own. The corner may be empty."""
    names = [plain(cell) for cell in row.cells]
    return all(names[1:]) and all(left != right for left, right in pairwise(names))


def likeness(row: Row, body: list[Row], names: Row | None) -> int:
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


def is_placeholder(row: Row) -> bool:
    """Empty, or a title alone."""
    filled = [index for index, cell in enumerate(row.cells) if plain(cell)]
    if len(filled) != 1:
        return not filled
    return len(row.cells) > 2 or (filled == [0] and any(map(_FILLER.fullmatch, row.cells)))


def _below_placeholder(rows: list[Row], first: int) -> int:
    """The names are the first row that is about as full as any, unless that is data."""
    widths = [sum(map(bool, map(plain, row.cells[1:]))) for row in rows[first:_DEEPEST_NAMES]]
    for index, width in enumerate(widths[: len(rows) - first - 1], start=first):
        if 4 * (width + 1) >= 3 * (max(widths) + 1) and any(map(plain, rows[index].cells)):
            return first if _is_data(rows[index], rows[index + 1 :]) else index + 1
    return first


def _is_data(row: Row, below: list[Row]) -> bool:
    """Names that are lost cost more than data that is repeated, so this takes figures or prose."""
    if any(len(cell) > _LONGEST_NAME for cell in row.cells):
        return True
    has_figures = any(_DIGIT.search(plain(cell)) for cell in row.cells)
    return has_figures and likeness(row, below, None) > 0


def _names_subcolumns(rows: list[Row], index: int) -> bool:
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
