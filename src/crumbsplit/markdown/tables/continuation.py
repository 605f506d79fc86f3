"""Whether a table is the rest of the one before it."""

from crumbsplit.markdown.tables.model import HTML, Row, Table
from crumbsplit.markdown.tables.names import likeness, plain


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


def _names(row: Row) -> list[str]:
    return [plain(cell) for cell in row.cells]


def _score(table: Table, row: Row, below: list[Row]) -> int:
    names = table.header[-1] if table.header else None
    score = likeness(row, table.body or below, names)
    if _is_bold(row):
        return score - len(row.cells)
    return score + (names is not None and _is_bold(names))


def _is_bold(row: Row) -> bool:
    filled = [cell for cell in row.cells if plain(cell)]
    return bool(filled) and all(cell.startswith("**") for cell in filled)
