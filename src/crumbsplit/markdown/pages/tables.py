"""A table that goes on from one page to the next."""

import re

from crumbsplit.chunk import Removed
from crumbsplit.markdown.pages.page import Page
from crumbsplit.markdown.patterns import compile_pattern

_TABLE_HEAD = compile_pattern(r"^([^|\n]*+\|.*+)\n[ |:]*+-[-:| ]*+$", re.MULTILINE)


def repeated_header(text: str, previous: Page, page: Page) -> Removed | None:
    """The header that opens `page`, if it is that of the table in which `previous` ends."""
    header = _last_table_header(text, previous)
    repeated = header and _TABLE_HEAD.match(text[page.start : page.end])
    if not header or not repeated or _cells(header[1]) != _cells(repeated[1]):
        return None
    return Removed(page.start, page.start + repeated.end(), "continued_table_header")


def _cells(row: str) -> list[str]:
    return [cell.strip(" *") for cell in row.strip().strip("|").split("|")]


def _last_table_header(text: str, page: Page) -> re.Match[str] | None:
    """The header of the table that the page ends in."""
    if "|" not in text[slice(*page.last_line(text))]:
        return None
    return _TABLE_HEAD.search(text[page.start : page.end].rpartition("\n\n")[2])
