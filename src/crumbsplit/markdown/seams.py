"""How the end of one page meets the start of the next."""

import re
from dataclasses import dataclass
from typing import Self

from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit, Source

_SHORTEST_REPEAT = 16
_LONGEST_REPEAT = 1000
_SHORTEST_CUT_LINE = 8  # words; a shorter line without a full stop is as likely a label

NOT_PROSE = compile_pattern(r"[ ]{4}|[ ]*+(?:[#|<>\t]|```|~~~|\$\$|!\[|:::|[-*_=]{3})")
LIST_ITEM = compile_pattern(r"[ ]*+(?:[-+*]|\d++[.)])[ ]")
_BLANK_LINES = compile_pattern(r"\s*\n")
_TABLE_HEAD = compile_pattern(r"^([^|\n]*+\|.*+)\n[ |:]*+-[-:| ]*+$", re.MULTILINE)
_SENTENCE_START = compile_pattern(r"(?:[.!?][\"'”’)]*+\s++|[。！？]\s*+|\n\n)(?=\S)")
_CJK = compile_pattern("[\u3040-\u30ff\u3400-\u9fff，、]")
_WORD = compile_pattern(r"[A-Za-z0-9]++|\S")
_JOINING_WORD = compile_pattern(
    r"(?:,|\b(?:a|an|the|of|in|on|at|to|by|for|from|with|and|or|is|was))\Z"
)


@dataclass(slots=True)
class Page:
    """The part of a page that stays, without blank lines around it."""

    start: int
    end: int
    starts_in_code: bool
    ends_in_code: bool

    @classmethod
    def trimmed(cls, text: str, start: int, end: int, starts_in: bool, ends_in: bool) -> Self:
        page = cls(start, end, starts_in, ends_in)
        page.trim(text)
        return page

    def trim(self, text: str) -> None:
        if blank := _BLANK_LINES.match(text, self.start, self.end):
            self.start = blank.end()
        self.end = self.start + len(text[self.start : self.end].rstrip())

    @property
    def is_blank(self) -> bool:
        return self.start >= self.end

    def first_line(self, text: str) -> tuple[int, int]:
        newline = text.find("\n", self.start, self.end)
        return self.start, self.end if newline < 0 else newline

    def last_line(self, text: str) -> tuple[int, int]:
        return max(text.rfind("\n", self.start, self.end) + 1, self.start), self.end


def join_pages(source: Source, body_start: int, pages: list[Page]) -> list[Edit]:
    """The edits that leave only the pages, each joined to the next as its text asks."""
    text = source.text
    if not pages:
        return [(body_start, len(text), "")]
    headers = [_last_table_header(text, page) for page in pages]
    edits = [(body_start, pages[0].start, "\n")]
    before = pages[0]
    for header, after in zip(headers, pages[1:], strict=False):
        if before.ends_in_code or _continues_table(source, header, after):
            joint = "\n"
        else:
            joint = _prose_joint(text, before, after, _drops_repeat(source, before, after))
        if not after.is_blank:
            edits.append((before.end, after.start, joint))
            before = after
    return [*edits, (before.end, len(text), "")]


def _cells(row: str) -> list[str]:
    return [cell.strip(" *") for cell in row.strip().strip("|").split("|")]


def _last_table_header(text: str, page: Page) -> re.Match[str] | None:
    """The header of the table that the page ends in."""
    if "|" not in text[slice(*page.last_line(text))]:
        return None
    return _TABLE_HEAD.search(text[page.start : page.end].rpartition("\n\n")[2])


def _continues_table(source: Source, header: re.Match[str] | None, page: Page) -> bool:
    repeated = header and _TABLE_HEAD.match(source.text[page.start : page.end])
    if not header or not repeated or _cells(header[1]) != _cells(repeated[1]):
        return False
    source.remove(page.start, page.start + repeated.end(), "continued_table_header")
    page.start += repeated.end()
    has_rows = not source.text.startswith("\n\n", page.start)
    page.trim(source.text)
    return has_rows


def _drops_repeat(source: Source, before: Page, after: Page) -> bool:
    """Drop the sentences that open `after` if they also closed `before`.

    Returns whether the rest of their line is left, to go on where `before` ends.
    """
    text = source.text
    if not _is_prose(text, before, after):
        return False
    floor = max(before.start, before.end - _LONGEST_REPEAT)
    starts = [found.end() for found in _SENTENCE_START.finditer(text, floor, before.end)]
    first = _WORD.search(text, after.start, after.end)
    starts = [floor, *starts] if floor == before.start else starts
    if not first or not (starts := [at for at in starts if text.startswith(first[0], at)]):
        return False
    opening = _WORD.finditer(text, after.start, min(after.end, after.start + 2 * _LONGEST_REPEAT))
    next_words = list(opening)
    for start in starts:
        words = _WORD.findall(text, start, before.end)
        is_long = before.end - start >= _SHORTEST_REPEAT
        if is_long and words == [word[0] for word in next_words[: len(words)]]:
            end = next_words[len(words) - 1].end()
            source.remove(
                next_words[0].start(), end, "page_boundary_duplicate", (start, before.end)
            )
            after.start = end
            line_start, line_end = after.first_line(text)
            if rest := text[line_start:line_end].lstrip():
                after.start = line_end - len(rest)
            after.trim(text)
            return bool(rest)
    return False


def _is_prose(text: str, before: Page, after: Page) -> bool:
    return not (
        after.is_blank
        or NOT_PROSE.match(text, *before.last_line(text))
        or NOT_PROSE.match(text, after.start, after.end)
        or LIST_ITEM.match(text, after.start, after.end)
    )


def _prose_joint(text: str, before: Page, after: Page, same_line: bool) -> str:
    """What goes between two pages: a blank line, unless a sentence runs across."""
    if not _is_prose(text, before, after):
        return "\n\n"
    line = text[slice(*before.last_line(text))][-_LONGEST_REPEAT:]
    opening = text[slice(*after.first_line(text))].lstrip()
    last, first = line[-1], opening[0]
    if _CJK.match(last) and _CJK.match(first):
        return "" if "。" in opening else "\n\n"
    if last == "-" and first.islower():
        return ""
    unfinished = last.isalnum() or last in ",;)–—"
    continues = (
        first.islower()
        or _JOINING_WORD.search(line)
        or (
            last.islower() and len(line.split()) >= _SHORTEST_CUT_LINE and not LIST_ITEM.match(line)
        )
    )
    return " " if same_line or (unfinished and continues and first not in "*_") else "\n\n"
