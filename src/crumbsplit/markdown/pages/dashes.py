"""The `---` with which LlamaParse joins pages, where it falls in mid-sentence."""

import re

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.pages.page import Page
from crumbsplit.markdown.pages.seams import prose_joint
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_FULL_LINE = 8  # words
_LONGEST_LINE = 1000

_BREAK = compile_pattern(r"\n---\n(?:(?<=[^\n]\n---\n)|(?<=[^\n]\n\n---\n)\n)(?=\w)")
# No title ends so, whatever follows it.
_OPEN_END = compile_pattern(r"(?:,|[a-z]-|[ ](?:an?|the|of|and|or))\Z")
_PREPOSITION = compile_pattern(r"[ ](?:in|at|by|to|from|with|is|was)\Z")
_INNER_STOP = compile_pattern(r"[a-z]{3}[.!?][ ][A-Z]")
_CJK_CLAUSE = compile_pattern("[，。][^。]*[\u3040-\u30ff\u3400-\u9fff]\\Z")
_FIELD = compile_pattern(r"[\w-]++:[ ]")


def join_at_dashes(source: Source, body_start: int, code: CodeMap) -> tuple[Source, list[Removed]]:
    """Most such breaks look like any rule or underline, so none of them counts as a page."""
    text = source.text
    if text.find("\n---\n", body_start) < 0:
        return source, []
    cuts = [
        (found, cut)
        for found in _BREAK.finditer(text, body_start)
        if (cut := _cut_sentence(text, body_start, found))
    ]
    if not cuts:
        return source, []
    # In code or a list, the line is no block of its own and underlines none.
    # An author who underlines other titles means this underline too.
    rules = [kinds.RULE] if "\n===" in text else [kinds.RULE, kinds.HEADING]
    cuts = [(found, cut) for found, cut in cuts if code.kind_at(source, found.start() + 2) in rules]
    removed = [Removed(found.start() + 1, found.start() + 4, "page_marker") for found, _ in cuts]
    return source.cut([cut for _, cut in cuts]), source.located(removed)


def _cut_sentence(text: str, floor: int, found: re.Match[str]) -> tuple[int, int, str] | None:
    end = found.start() - (text[found.start() - 1] == "\n")
    floor = max(floor, end - _LONGEST_LINE)
    start = max(text.rfind("\n", floor, end) + 1, floor)
    line = text[start:end].rstrip()
    if not line or _FIELD.match(line) or _FIELD.match(text, found.end()):
        return None
    wraps = start > floor + 1 and text[start - 2].isalnum() and line[0].islower()
    words = len(line.split())
    is_prose = wraps or words >= _FULL_LINE or _INNER_STOP.search(line)
    is_cut = (
        (is_prose and (text[found.end()].islower() or _PREPOSITION.search(line)))
        or ((is_prose or words >= _FULL_LINE // 2) and _OPEN_END.search(line))
        or _CJK_CLAUSE.search(line)
    )
    if not is_cut:
        return None
    before = Page(start, start + len(line), False, False)
    opening = text[found.end() : found.end() + _LONGEST_LINE].partition("\n---\n")[0]
    after = Page(found.end(), found.end() + len(opening), False, False)
    joint = prose_joint(text, before, after)
    return None if "\n" in joint else (before.end, after.start, joint)
