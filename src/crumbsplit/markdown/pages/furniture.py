"""Running headers, footers and page numbers: lines that recur at the edges of pages."""

import re
from collections import defaultdict
from collections.abc import Hashable

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.kinds import PARAGRAPH
from crumbsplit.markdown.labels import caption_in, ends_in_colon
from crumbsplit.markdown.pages.page import Page
from crumbsplit.markdown.pages.seams import LIST_ITEM
from crumbsplit.markdown.patterns import compile_pattern

_DEEPEST_LINE = 4
_LONGEST_LINE = 160
_SHARE_OF_PAGES = 0.4  # under half, since odd and even pages often differ

_STRUCTURE = compile_pattern(r"\s*+(?:[|>]|```|~~~|\$\$|:::|///|</|<t|[-=]++\s*+$)")
_PAGE_NUMBER = compile_pattern(
    r"[-–—*_\[( ]*+(?:(?:page|p\.|seite|página|第)[ ]*+)?(\d{1,5})"
    r"(?:[ ]*+(?:of|/|von|de|sur)[ ]*+\d++)?[-–—*_\]) 页]*+",
    re.IGNORECASE,
)
# "Annual report | 12" or "Manual, page 3 of 9", but not "Step 3".
_NUMBER_IN_LINE = compile_pattern(
    r"(?i:\bpage[ ])(\d{1,5})\b(?!.*\.$)|(?:[|·•–—-][ ]|[ ]{2})\**(\d{1,5})\**$"
    r"|^\**(\d{1,5})\**(?:[ ][|·•–—-]|[ ]{2})"
)


def strip_furniture(text: str, pages: list[Page]) -> tuple[list[Page], list[Removed]]:
    """Peel recurring lines off both edges of `pages`, outermost first."""
    pages = list(pages)
    removed: list[Removed] = []
    for _ in range(_DEEPEST_LINE):
        peeled = len(removed)
        for at_top in (True, False):
            places: dict[Hashable, list[tuple[int, int, int]]] = defaultdict(list)
            for index, page in enumerate(pages):
                if page.is_blank or (page.starts_in_code if at_top else page.ends_in_code):
                    continue
                start, end = page.first_line(text) if at_top else page.last_line(text)
                is_all = (start, end) == (page.start, page.end)
                if key := _key(text, start, end, index, is_all):
                    places[key].append((index, start, end))
            for key, lines in places.items():
                is_number = isinstance(key, tuple) and not key[0]
                if len(lines) < max(2 if is_number else 3, _SHARE_OF_PAGES * len(pages)):
                    continue
                # A header that was converted to a heading is the title once.
                for index, start, end in lines[text.startswith("#", lines[0][1]) :]:
                    removed.append(Removed(start, end, "page_furniture"))
                    page = pages[index]
                    left = (end, page.end) if at_top else (page.start, start)
                    pages[index] = page.narrowed(text, *left)
        if len(removed) == peeled:
            break
    return [page for page in pages if not page.is_blank], removed


def _key(text: str, start: int, end: int, page_index: int, is_all: bool) -> Hashable | None:
    """What a line shares with its copies on other pages. A page number must keep step."""
    if end - start > _LONGEST_LINE:
        return None
    line = text[start:end].strip()
    if number := _PAGE_NUMBER.fullmatch(line):
        is_labelled = any(map(str.isalpha, line))
        return "", None if is_labelled else int(number[1]) - page_index
    if (
        is_all
        or _STRUCTURE.match(line)
        or LIST_ITEM.match(line)
        or ends_in_colon(text, Block(PARAGRAPH, start, end))
        or caption_in(text, Block(PARAGRAPH, start, end))
    ):
        return None
    if not line.startswith("#") and (number := _NUMBER_IN_LINE.search(line)):
        group = number.lastindex or 0
        rest = line[: number.start(group)] + line[number.end(group) :]
        return rest, int(number[group]) - page_index
    return line
