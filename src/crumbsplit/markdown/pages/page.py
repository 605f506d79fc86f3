"""The part of a page that stays."""

from dataclasses import dataclass

from crumbsplit.chunk import Span
from crumbsplit.markdown.patterns import compile_pattern

_BLANK_LINES = compile_pattern(r"\s*\n")


@dataclass(frozen=True, slots=True)
class Page:
    start: int
    end: int
    starts_in_code: bool
    ends_in_code: bool
    is_furniture: bool = False  # the one copy of a running header or footer

    def narrowed(self, text: str, start: int, end: int) -> "Page":
        """A range of this page, without blank lines around it."""
        if blank := _BLANK_LINES.match(text, start, end):
            start = blank.end()
        end = start + len(text[start:end].rstrip())
        return Page(start, end, self.starts_in_code, self.ends_in_code)

    @property
    def is_blank(self) -> bool:
        return self.start >= self.end

    def first_line(self, text: str) -> Span:
        newline = text.find("\n", self.start, self.end)
        return self.start, self.end if newline < 0 else newline

    def last_line(self, text: str) -> Span:
        return max(text.rfind("\n", self.start, self.end) + 1, self.start), self.end
