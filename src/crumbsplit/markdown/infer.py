"""Headings that a converter flattened or wrote as bold lines."""

from crumbsplit.markdown import kinds
from crumbsplit.markdown.binding import BOLD_LINE, is_caption
from crumbsplit.markdown.kinds import Block
from crumbsplit.markdown.outline import Headings, read_headings
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.titles import plain_title

_NUMBERING = compile_pattern(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,3})*+)\.?\s")


def infer_headings(text: str, blocks: list[Block]) -> tuple[list[Block], Headings]:
    real = read_headings(text, blocks)
    levels = [level for level, _ in real.values()]
    if levels[:1] == [1] and levels.count(1) == 1:
        del levels[0]  # the document's title
    flat = len(set(levels)) <= 1
    top = min(levels, default=2)

    inferred: list[Block] = []
    headings: Headings = {}
    parent_level = 1
    for index, block in enumerate(blocks):
        kind, start, end = block
        bold = kind == kinds.PARAGRAPH and BOLD_LINE.match(text, start, end)
        rest = None
        if kind == kinds.HEADING:
            level, title = real[index]
        elif bold and _could_head(text, block, title := plain_title(bold[0])):
            level = parent_level + 1
            block = (kinds.HEADING, start, start + len(bold[0].rstrip()))
            rest = (kind, bold.end() + 1, end) if bold.end() < end else None
        else:
            inferred.append(block)
            continue
        number = _NUMBERING.match(title)
        if number and flat and (bold or level == top):
            level = top + number[1].count(".")
        if number or not bold:
            parent_level = level
        headings[len(inferred)] = (level, title)
        inferred += [block, rest] if rest else [block]
    return inferred, headings


def _could_head(text: str, block: Block, title: str) -> bool:
    is_sentence = title.endswith((".", "!", "。", ":", "：", ","))
    return any(map(str.isalnum, title)) and not is_sentence and not is_caption(text, block)
