"""Files that were joined into one, each with its own byte-order mark or front matter."""

from typing import Any

from crumbsplit.errors import LimitError
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.dividers import Divider
from crumbsplit.markdown.front_matter import JINA_PREAMBLE, front_matter_of
from crumbsplit.markdown.naming import front_matter_parts
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_BOM = compile_pattern(r"(?:(?<=\n)|(?=\ufeff(?:#{1,6}[ ]|---\n|\+\+\+\n|Title:)))\ufeff++")
_FRONT_MATTER = compile_pattern(
    r"(?<![^\n\ufeff])(?:(---|\+\+\+)[ ]*+\n(?=(?:#.*+\n){0,9}+[\w-]++[ ]?[:=])"
    rf"(?:(?!\1).*+\n){{1,200}}+\1[ ]*+(?![^\n])|{JINA_PREAMBLE})"
)
# Many times faster to search for than the whole block.
_SIGN = compile_pattern(r"\n(?:(?:---|\+\+\+)\n(?:#|[\w-]++[ ]?[:=])|URL[ ]Source:)")
_FIRST_LINE = compile_pattern(r"\n(?=---|\+\+\+|Title:)")
_LOOK_BACK = 20


def file_starts(
    source: Source, start: int, first: dict[str, Any], code: CodeMap, shows_descriptions: bool
) -> list[Divider]:
    """`first` is the front matter of the first file."""
    text = source.text
    marks = list(_BOM.finditer(text, start)) if "\ufeff" in text else []
    found = []
    if not (marks or ((first or "\ntitle:" in text) and _SIGN.search(text, start))):
        return []
    end = start
    lines = [start, *(line.end() for line in _FIRST_LINE.finditer(text, start))]
    for at in sorted([*lines, *(mark.end() for mark in marks)]):
        if at < end or not (match := _FRONT_MATTER.match(text, at)):
            continue
        end = match.end()
        is_shown = text[max(match.start() - _LOOK_BACK, 0) : match.start()].rstrip().endswith(":")
        if not is_shown and (values := _values(match[0])):
            found.append((match, values))
    if not (marks or found):
        return []
    found = [(match, values) for match, values in found if not code.holds(source, match.start())]
    # One such block, unlike any other in the text, may as well be a record between two rules.
    dividers = [
        part
        for match, values in found
        if (values.keys() & first.keys() and _starts_file(values, first))
        or ("title" in values and _starts_file(values, {}) and len(found) > 1)
        for part in front_matter_parts(text, *match.span(), values, shows_descriptions)
    ]
    return dividers + [
        Divider(*mark.span(), kinds.BYTE_ORDER_MARK)
        for mark in marks
        if not code.holds(source, mark.end())
    ]


def _starts_file(values: dict[str, Any], first: dict[str, Any]) -> bool:
    return "title" in values or values.keys() <= first.keys()


def _values(block: str) -> dict[str, Any]:
    try:
        return front_matter_of(block)[0]
    except (ValueError, LimitError):
        return {}
