"""A table that goes on from one page to the next."""

from dataclasses import replace
from itertools import pairwise

from crumbsplit.chunk import Removed, Span
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.pages.seams import LIST_ITEM, Page
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit, Source
from crumbsplit.markdown.tables.model import HTML, SAMPLE, Table, repeated_rows
from crumbsplit.markdown.tables.syntaxes import (
    find_bare_rows,
    has_delimiter,
    read_pipes,
    read_table,
)

_PIPE_LINES = compile_pattern(r"[^|\n]*+\|.*+(?:\n[^|\n]*+\|.*+)*+")
_OPENING_TAGS = compile_pattern(r"[ ]*+(?:<html>\s*+<body>\s*+)?<table\b")
_CLOSING_TAGS = compile_pattern(r"</table>(?:\s*+</body>\s*+</html>)?")
_ONLY_TAGS = compile_pattern(r"(?:\s*+<[^<>]*+>)*+\s*+")
_BETWEEN_TABLES = compile_pattern(r"(?<=\|)\n\n++(?=\|)")


def join_tables(
    text: str, pages: list[Page], only_data_headers: bool = False
) -> tuple[list[Page], list[Edit], list[Removed]]:
    """Make one page of those that a table runs across, with the edits that close it up."""
    joined = pages[:1]
    edits: list[Edit] = []
    removed: list[Removed] = []
    whole: Table | None = None  # the table that ran into the page before
    reach = 0  # and where it ends
    for before, after in pairwise(pages):
        rest = None if before.ends_in_code else _opening_table(text, after)
        last = _closing_table(text, before) if rest else None
        if not (whole and last and last.rows[0].start < reach):
            whole = last
        count = repeated_rows(whole, rest) if whole and rest else None
        if only_data_headers and rest and (count or not rest.is_marked):
            count = None
        if count is None or not (whole and last and rest):
            joined.append(after)
            whole = None
            continue
        cuts, taken = _seam(last, before.end, rest, after.start, count)
        edits += cuts
        removed += [Removed(start, end, "continued_table_header") for start, end in taken]
        joined[-1] = replace(joined[-1], end=after.end, ends_in_code=after.ends_in_code)
        whole = replace(whole, body=(whole.body + rest.rows[count:])[:SAMPLE])
        reach = _end(rest)
    return joined, edits, removed


def join_unpaged_tables(
    source: Source, body_start: int, code: CodeMap
) -> tuple[Source, list[Removed]]:
    """Where no marker shows the break, a header that is plainly data gives it away."""
    text = source.text
    if not (gaps := _gaps_between_rows(text, body_start)):
        return source, []
    starts = [body_start, *(end for _, end in gaps)]
    ends = [*(start for start, _ in gaps), len(text)]
    parts = [Page(a, b, False, False) for a, b in zip(starts, ends, strict=True)]
    _, edits, removed = join_tables(text, parts, only_data_headers=True)
    if edits and ("```" in text or "~~~" in text):  # rare, so only now is a parse worth it
        parts = [replace(part, ends_in_code=code.holds(source, part.end)) for part in parts]
        _, edits, removed = join_tables(text, parts, only_data_headers=True)
    return source.cut(edits), source.located(removed)


def _gaps_between_rows(text: str, at: int) -> list[Span]:
    """Hop from pipe to blank line, which is far faster than a search of the whole text."""
    gaps = []
    while (at := text.find("|", at)) >= 0 and (at := text.find("\n\n", at)) >= 0:
        if gap := _BETWEEN_TABLES.match(text, at):
            gaps.append(gap.span())
    return gaps


def _end(table: Table) -> int:
    return table.foot[1] if table.foot else max([table.rows[-1].span, *table.rules])[1]


def _seam(
    last: Table, end: int, rest: Table, start: int, count: int
) -> tuple[list[Edit], list[Span]]:
    """The edits between `end` and the first new row, and what they take besides the page break."""
    rows = rest.rows[count:]
    if last.foot and rest.foot:
        resume = rows[0].start if rows else rest.foot[0]
        return [(last.foot[0], resume, "")], [last.foot, (start, resume)]
    if not rows:
        return [(end, _end(rest), "")], [(start, _end(rest))]
    edits = [(end, rows[0].start, "\n")]
    if count:
        return edits, [(start, rows[0].start - 1)]
    return edits + [(rows[0].end, rule[1], "") for rule in rest.rules], rest.rules


def _opening_table(text: str, page: Page) -> Table | None:
    if _OPENING_TAGS.match(text, page.start, page.end):
        closing = _CLOSING_TAGS.search(text, page.start, page.end)
        table = read_table(text, page.start, closing.end()) if closing else None
        if not table or table.syntax != HTML or not table.foot:
            return None
        # One with a caption has a name of its own.
        return table if _ONLY_TAGS.fullmatch(text, page.start, table.rows[0].start) else None
    if not (lines := _PIPE_LINES.match(text, page.start, page.end)):
        return None
    is_table = lines[0].lstrip(" ")[0] == "|" or _is_pipe_table(text, *lines.span())
    return read_pipes(text, *lines.span()) if is_table else None


def _closing_table(text: str, page: Page) -> Table | None:
    start = text.rfind("<table", page.start, page.end)
    if start >= 0 and text[page.end - 1] == ">":
        table = read_table(text, start, page.end)
        return (
            table if table and table.foot and _CLOSING_TAGS.fullmatch(text, *table.foot) else None
        )
    start = page.end + 1
    while start > page.start:
        above = max(text.rfind("\n", page.start, start - 1) + 1, page.start)
        if text.find("|", above, start - 1) < 0:
            break
        if LIST_ITEM.match(text, above):
            return None
        start = above
    is_table = start < page.end and _is_pipe_table(text, start, page.end)
    return read_pipes(text, start, page.end) if is_table else None


def _is_pipe_table(text: str, start: int, end: int) -> bool:
    rows = text[start:end]
    return has_delimiter(text, start, end) or find_bare_rows(rows, 0, len(rows)) == (0, len(rows))
