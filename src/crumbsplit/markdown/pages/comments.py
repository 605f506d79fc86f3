"""The comments in which Azure Document Intelligence gives a page's header, footer and number."""

from crumbsplit.chunk import Removed
from crumbsplit.markdown.pages.page import Page
from crumbsplit.markdown.patterns import compile_pattern

_COMMENT = r'<!--[ ]Page(?:Header|Footer|Number)="(?:(?!-->|<!--)[^\f]){0,2000}+-->'
_RUN = compile_pattern(rf"{_COMMENT}(?:\s*+{_COMMENT})*+")


def strip_page_comments(text: str, pages: list[Page]) -> tuple[list[Page], list[Removed]]:
    """Those at a page's edges go first, or they would keep its text from the next page's."""
    stripped, removed = [], []
    for page in pages:
        for run in _RUN.finditer(text, page.start, page.end):
            if run.start() == page.start and not page.starts_in_code:
                page = page.narrowed(text, run.end(), page.end)
            elif run.end() == page.end and not page.ends_in_code:
                page = page.narrowed(text, page.start, run.start())
            else:
                continue
            removed.append(Removed(*run.span(), "page_furniture"))
        stripped.append(page)
    return stripped, removed
