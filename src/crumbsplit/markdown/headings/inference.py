"""Headings that a converter flattened or wrote as bold lines."""

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.headings.outline import Headings
from crumbsplit.markdown.headings.titles import plain_title
from crumbsplit.markdown.lead_ins import BOLD_LINE, caption_in
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.marks import is_full_stop

_NUMBERING = compile_pattern(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,3})*+)\.?\s")
_BEFORE_SECTION_ONE = ("abstract", "contents", "table of contents", "keywords")


def infer_headings(text: str, blocks: list[Block], real: Headings) -> tuple[list[Block], Headings]:
    levels = [level for level, _ in real.values()]
    if levels[:1] == [1] and levels.count(1) == 1:
        del levels[0]  # the document's title
    flat = len(set(levels)) <= 1
    top = min(levels, default=2)

    inferred: list[Block] = []
    headings: Headings = {}
    parent_level = real_level = 1
    # Where no real heading has a number, bold lines number the steps under each.
    are_steps = not any(_NUMBERING.match(title) for _, title in real.values())
    in_section = False
    fewest_dots: int | None = None
    for block in blocks:
        kind, start, end = block.kind, block.start, block.end
        bold = kind == kinds.PARAGRAPH and BOLD_LINE.match(text, start, end)
        rest = None
        if kind == kinds.HEADING:
            level, title = real[block]
        elif bold and _could_head(text, block, title := plain_title(bold[0], {})):
            level = parent_level + 1
            block = Block(kinds.HEADING, start, start + len(bold[0].rstrip()))
            rest = Block(kind, bold.end() + 1, end) if bold.end() < end else None
        else:
            inferred.append(block)
            continue
        number = _NUMBERING.match(title)
        dots = number[1].count(".") if number else 0
        if number and bold and (not flat or (are_steps and in_section)):
            fewest_dots = dots if fewest_dots is None else min(dots, fewest_dots)
            level = real_level + 1 + dots - fewest_dots
        elif number and flat and (bold or level == top):
            level = top + dots
        if not bold:
            real_level, fewest_dots = level, None
            in_section = level >= top and title.casefold() not in _BEFORE_SECTION_ONE
        if number or not bold:
            parent_level = level
        headings[block] = (level, title)
        inferred += [block, rest] if rest else [block]
    return inferred, headings


def _could_head(text: str, block: Block, title: str) -> bool:
    is_sentence = is_full_stop(title[-1:]) or title.endswith(("!", ":", "：", ","))
    return any(map(str.isalnum, title)) and not is_sentence and not caption_in(text, block)
