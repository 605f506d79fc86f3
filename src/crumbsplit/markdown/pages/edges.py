"""The outermost lines of pages, and which breaks a sentence runs across."""

from collections import Counter

from crumbsplit.markdown.pages.page import Page
from crumbsplit.markdown.pages.seams import NOT_PROSE
from crumbsplit.markdown.patterns import compile_pattern

DEEPEST_LINE = 4

_DIGITS = compile_pattern(r"\d++")
_UNFINISHED = compile_pattern(r"(?:\S++[ ]++){3}\S*(?:[^\W\d_]|[,-])\Z")
_FIRST_WORD = compile_pattern(r"[^\W\d_]++(?=[ ,.;])")
_CJK_RUN = compile_pattern("[\u3040-\u30ff\u3400-\u9fff，、]{12}\\Z")
_ENDING = 120  # characters
_FULL_LINE = 8  # words


def cut_breaks(text: str, pages: list[Page]) -> set[int]:
    """The indexes of the pages that open in mid-sentence, not counting lines that recur."""
    edges = [_edges(text[page.start : page.end]) for page in pages]
    counts = Counter(
        shape for top, foot in edges for shape in {_DIGITS.sub("0", line) for line in top + foot}
    )

    def outermost_own(lines: list[str]) -> str:
        return next((line for line in lines if counts[_DIGITS.sub("0", line)] == 1), "")

    firsts = [outermost_own(top) for top, _ in edges]
    # Where a page ends in footnotes, its unfinished sentence is out of sight. A next page that
    # opens in lower case still shows the cut, unless most pages open so.
    lower = {index for index, first in enumerate(firsts) if _opens_in_lower_case(first)}
    is_telling = 2 * len(lower) < len(pages)
    cut = set()
    for index, (_, foot) in enumerate(edges[:-1], start=1):
        first, last = firsts[index], outermost_own(foot)
        ending = "" if NOT_PROSE.match(last) else last[-_ENDING:]
        if index in lower:
            if _UNFINISHED.search(ending) or (is_telling and first.count(" ") >= _FULL_LINE):
                cut.add(index)
        elif _CJK_RUN.search(ending) and "。" in first and not NOT_PROSE.match(first):
            cut.add(index)
    return cut


def _edges(page: str) -> tuple[list[str], list[str]]:
    lines = [line for line in map(str.strip, page.split("\n")) if line]
    return lines[: DEEPEST_LINE + 1], lines[: -DEEPEST_LINE - 2 : -1]


def _opens_in_lower_case(line: str) -> bool:
    word = _FIRST_WORD.match(line)
    return word is not None and word[0].islower()
