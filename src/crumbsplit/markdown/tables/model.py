"""A table as header rows and body rows, whatever its syntax."""

from dataclasses import dataclass, replace
from typing import Final

from crumbsplit.chunk import Span

PIPES: Final = "pipes"
HTML: Final = "html"
GRID: Final = "grid"
DASHED: Final = "dashed"  # pandoc's simple and multiline tables

Inherited = tuple[tuple[int, Span], ...]  # where in a row each cell from above would stand


@dataclass(frozen=True, slots=True)
class Row:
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
    header: list[Row]  # down to the row with the real names
    body: list[Row]
    head: Span | None  # all that stands above the body
    foot: Span | None
    rules: list[Span]  # lines of dashes that may be shortened
    is_marked: bool  # the syntax itself says that the first row is a header

    @property
    def rows(self) -> list[Row]:
        return self.header + self.body

    def with_top_header(self) -> "Table":
        """The same table, with all header rows but the first in the body."""
        assert self.head
        end = max([self.header[0].span, *self.rules[:1]])[1]
        return replace(self, header=self.header[:1], body=self.rows[1:], head=(self.head[0], end))

    def groups(self) -> list[list[Row]]:
        """The body, with the rows that share a cell together."""
        groups: list[list[Row]] = []
        for row in self.body:
            if row.inherited and groups:
                groups[-1].append(row)
            else:
                groups.append([row])
        return groups
