"""Take a protected block apart into rows, and the frame to repeat around them."""

import re
from dataclasses import dataclass, field

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.patterns import compile_pattern

_LINE = compile_pattern(r"^[^\S\n]*+\S(?:.*\S)?", re.MULTILINE)
_OPENING_FENCE = compile_pattern(r"[-+*>0-9.) \t]*+(```++|~~~++)")
_DASHES = compile_pattern(r"[ \t>]*+[|: \t]*+-[-:| \t]*+")
_HTML_TAG = compile_pattern(r"<(/?)(table|tr|thead|td|th)(?![\w-])[^<>]*+>", re.IGNORECASE)
_CELL_PADDING = compile_pattern(r"(?<=\|[ ])[ ]++|(?<![ ])[ ]+(?=[ ]\|)")
_SURPLUS_DASHES = compile_pattern(r"(?<=---)-++")


@dataclass(slots=True)
class Frame:
    rows: list[Span]
    head: Span | None = None
    foot: Span | None = None
    is_pipe_table: bool = False
    surplus: list[Span] = field(default_factory=list)  # dashes that only pad the header


def frame_of(text: str, block: Block) -> Frame:
    kind, start, end = block.kind, block.start, block.end
    lines = [(start + line.start(), start + line.end()) for line in _LINE.finditer(text[start:end])]
    if kind == kinds.TABLE and len(lines) > 2 and _DASHES.fullmatch(text, *lines[1]):
        surplus = [found.span() for found in _SURPLUS_DASHES.finditer(text, *lines[1])]
        return Frame(lines[2:], (lines[0][0], lines[1][1]), None, True, surplus)
    if kind == kinds.TABLE:
        return _html_frame(text, start, end) or Frame(lines)
    fence = kind == kinds.CODE and _OPENING_FENCE.match(text, start, end)
    if fence and len(lines) > 2:
        last = text[slice(*lines[-1])].lstrip(" \t>")
        if last.startswith(fence[1]) and not last.strip(fence[1][0]):
            return Frame(lines[1:-1], lines[0], lines[-1])
        return Frame(lines[1:], lines[0])
    return Frame(lines)


def without_padding(row: str) -> str:
    return _CELL_PADDING.sub("", row)


def _html_frame(text: str, start: int, end: int) -> Frame | None:
    """Rows are the outer table's `<tr>`s. The header is its `<thead>`, or else its first row."""
    row_starts: list[int] = []
    header_rows = depth = 0
    foot = end
    for tag in _HTML_TAG.finditer(text, start, end):
        closes, name = bool(tag[1]), tag[2].lower()
        if name == "table":
            depth += -1 if closes else 1
            if depth == 0:
                if foot < end:
                    return None  # several tables share no header
                foot = tag.start()
        elif depth == 1 and name == "tr" and not closes:
            row_starts.append(tag.start())
        elif depth == 1 and name == "thead" and closes:
            header_rows = len(row_starts)
    bounds = [*row_starts[header_rows or 1 :], foot]
    if len(bounds) < 2 or bounds[-2] > foot:
        return None
    head, *rows = [
        (low, low + len(text[low:high].rstrip()))
        for low, high in zip([start, *bounds], bounds, strict=False)
    ]
    return Frame(rows, head, (foot, end) if foot < end else None)
