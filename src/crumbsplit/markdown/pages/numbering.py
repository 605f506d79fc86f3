"""Printed page numbers, as against years, scores and the numbers of records."""

from typing import NamedTuple

from crumbsplit.markdown.patterns import compile_pattern

_LABEL = r"(?i:\b(?:page|p\.|seite|p[áa]gina|strona|sida|side|стр\.|страница))[ ]*+"
_ALONE = compile_pattern(
    rf"[-–—*_\[( ]*+(?P<label>{_LABEL}|第[ ]*+(?=.*[页頁]))?(?P<number>\d{{1,5}})"
    r"(?:[ ]*+(?i:of|/|von|de|sur|di|van|av|из|z)[ ]*+(?P<total>\d{1,5}))?[-–—*_\]) 页頁]*+"
)
_IN_LINE = (
    compile_pattern(r"(?P<label>(?i:\bpage[ ]))(?P<number>\d{1,5})\b(?!.*\.$)"),
    compile_pattern(r"(?:(?P<bar>[|·•])[ ]|[–—-][ ]|[ ]{2})\**(?P<number>\d{1,5})\**$"),
    compile_pattern(r"^\**(?P<number>\d{1,5})\**(?:[ ](?P<bar>[|·•])|[ ][–—-]|[ ]{2})"),
)
_HIGHEST_SCORE = 10
_HIGHEST_FIRST_PAGE = 99


class Numbered(NamedTuple):
    """What the lines of one count have in common."""

    words: str  # the rest of the line
    first: int | None  # the number that the first page would have; None if that is no matter
    total: int | None
    is_labelled: bool
    is_set_off: bool  # unlike the number in "Invoice - 12"

    def counts_pages(self, lines: int, pages: int) -> bool:
        """Whether so many lines are page numbers, where no sentence runs across one."""
        if self.is_labelled or self.first is None:
            return True
        if self.total is not None and self.total <= _HIGHEST_SCORE:
            return (self.first, self.total) == (1, pages)
        is_likely = self.first == 1 or (lines > 2 and self.first <= _HIGHEST_FIRST_PAGE)
        return self.is_set_off and is_likely


def numbered(line: str, page_index: int) -> Numbered | None:
    if found := _ALONE.fullmatch(line):
        if found["label"] and found["total"]:
            return Numbered("", None, None, True, True)
        total = int(found["total"]) if found["total"] else None
        return Numbered("", int(found["number"]) - page_index, total, bool(found["label"]), True)
    for pattern in _IN_LINE if not line.startswith("#") else ():
        if found := pattern.search(line):
            words = line[: found.start("number")] + line[found.end("number") :]
            marks = found.groupdict()
            first = int(found["number"]) - page_index
            return Numbered(words, first, None, "label" in marks, bool(marks.get("bar")))
    return None
