"""What reading needs to know of sizes. A labelled wrapper that fits no chunk becomes a section."""

from bisect import bisect_right
from itertools import pairwise
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.stripping import Stripper
from crumbsplit.markdown.wrappers import dividers
from crumbsplit.markdown.wrappers.dialects import CHANGELOG_ENTRY, CONDITION
from crumbsplit.markdown.wrappers.headed import HEADING_TAB
from crumbsplit.markdown.wrappers.labels import is_aside_or_tabs
from crumbsplit.markdown.wrappers.opening import margin_of
from crumbsplit.markdown.wrappers.pairing import Wrapper
from crumbsplit.options import Options
from crumbsplit.packing.ruler import Ruler

_BLANK = compile_pattern(r"\s*+")

_DEEPEST: Final = 8
_INDIVISIBLE: Final = frozenset({kinds.TABLE, kinds.IMAGE, kinds.HEADING})
_ENDS_LINE = compile_pattern(r"[ \t]*+(?![^\n])")


def keeps_h1_lines(document: Document, options: Options) -> bool:
    """An H1's line must stay in the text wherever a chunk's context line might lack its words."""
    sections = document.sections
    follows_text = any(one.level <= 1 and above.body for above, one in pairwise(sections))
    may_lack = follows_text and any(map(Ruler(document, options).shortens, sections))
    return may_lack or not options.flush_level


def wrappers_to_open(document: Document, options: Options) -> list[Wrapper]:
    """The wrappers that need a section of their own, and any around them, outermost first."""
    text, blocks = document.source.text, document.blocks
    ruler, stripper = Ruler(document, options), Stripper(document)

    def fits(section: TreeSection, start: int, end: int) -> bool:
        return ruler.fits(section, text[start:end]) or (
            options.markup == "strip" and ruler.fits(section, stripper.text_of(start, end))
        )

    starts = [block.start for block in blocks]
    sections = {block: section for section in document.sections for block in section.body}
    chosen: dict[Wrapper, None] = {}
    around: list[tuple[Wrapper, bool]] = []  # each with whether chunks may end inside it
    for wrapper in document.wrappers:
        while around and around[-1][0].end <= wrapper.start:
            around.pop()
        margin = "" if text[wrapper.start - 1] == "\n" else margin_of(text, wrapper.start)
        block = blocks[bisect_right(starts, wrapper.start) - 1]
        line_start = wrapper.start - len(margin or "")
        is_top = block.start == line_start or (margin == "" and block.kind not in kinds.PROTECTED)
        if len(around) >= _DEEPEST or not (
            wrapper.is_open or (margin is not None and (is_top or around))
        ):
            continue
        in_cut = not around or around[-1][1]
        is_spread = wrapper.end > block.end or block not in sections
        is_spread |= wrapper.scope == dividers.BULLET
        is_cut = is_spread or (in_cut and not fits(sections[block], line_start, wrapper.end))
        around.append((wrapper, is_cut))
        if wrapper.is_open or not (
            is_cut or (wrapper.given and in_cut) or CHANGELOG_ENTRY.match(wrapper.mark)
        ):
            continue
        last = blocks[bisect_right(starts, wrapper.end - 1) - 1]
        ends_inside = last.kind in _INDIVISIBLE and wrapper.end < last.end
        if _needs_section(text, wrapper, is_spread) and not ends_inside:
            chosen.update((outer, None) for outer, _ in around if not outer.is_open)
    return list(chosen)


def _needs_section(text: str, wrapper: Wrapper, is_spread: bool) -> bool:
    if wrapper.scope in (HEADING_TAB, dividers.BULLET):
        return True
    if wrapper.is_verbatim or _BLANK.fullmatch(text, wrapper.body_start, wrapper.body_end):
        return False
    if wrapper.scope == CONDITION and not _ENDS_LINE.match(text, wrapper.body_start):
        return False  # it is part of a sentence or a row
    return bool(wrapper.label.title) or (is_spread and is_aside_or_tabs(wrapper.mark))
