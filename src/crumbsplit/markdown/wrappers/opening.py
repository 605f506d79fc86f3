"""A wrapper that is not one block of one chunk becomes a section, with its label as the title."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, pairwise

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.dialects import marker_balance
from crumbsplit.markdown.dividers import CLOSES, OPENS, Divider
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.label import Label, read_label
from crumbsplit.markdown.wrappers.pairing import Wrapper, find_wrappers

_DEEPEST = 8
_ENTRIES = ("Update", "%update")  # however small, two releases share no chunk
_ENTRY = compile_pattern(r"<Update\s|\{%-?[ ]*+update\s")
_FIRST_INDENT = compile_pattern(r"(?:[ \t]*+\n)*+([ \t]*+)")
# A heading or a protected block, after any lead-in.
_STANDS_APART = compile_pattern(
    r"\s*+(?:.{1,300}+\n\s*+){0,3}?(?:#{1,6}\s|<h[1-6]|<table|<figure|```|~~~|\||!\[|\$\$)"
)
_BLANK = compile_pattern(r"\s*+")
_INDENT = compile_pattern(r"\n[ \t]++")


def may_open(text: str, block: Block, is_large: Callable[[int, int], bool]) -> bool:
    """A quick test of a marker or container."""
    start, end = block.start, block.end
    if block.kind == kinds.MARKER:  # half of a pair that did not join, or a lone shortcode
        line = text[start:end].lstrip()
        return line.startswith(("<", "{%")) or marker_balance(line) < 0
    return is_large(start, end) or _ENTRY.search(text, start, end) is not None


def open_wrappers(
    text: str, blocks: list[Block], is_large: Callable[[int, int], bool]
) -> tuple[list[Edit], list[Divider]]:
    """The edits that take the indentation off their bodies, and their lines in the edited text."""
    chosen = _chosen(text, blocks, is_large)
    lines = _lines(text, chosen)
    edits: list[Edit] = []
    for (line, indent), (following, _) in pairwise(lines):
        if len(indent.expandtabs(4)) >= 4:  # less is no code to CommonMark
            found = _INDENT.finditer(text, line.end, following.start)
            edits += [(m.start() + 1, min(m.end(), m.start() + 1 + len(indent)), "") for m in found]
    ends = [end for _, end, _ in edits]
    cut = list(accumulate((end - start for start, end, _ in edits), initial=0))
    return edits, [
        line._replace(
            start=line.start - cut[bisect_right(ends, line.start)],
            end=line.end - cut[bisect_right(ends, line.end)],
        )
        for line, _ in lines
    ]


def _chosen(
    text: str, blocks: list[Block], is_large: Callable[[int, int], bool]
) -> list[tuple[Wrapper, Label]]:
    """The wrappers to open and those around them, outermost first."""
    starts = {
        block.end - len(text[block.start : block.end].lstrip()): block.kind
        for block in blocks
        if block.kind in (kinds.MARKER, kinds.CONTAINER, kinds.HTML, kinds.PARAGRAPH)
    }
    found: list[tuple[Wrapper, Label]] = []
    for wrapper in find_wrappers(text, blocks[0].start):
        (start, body), (body_end, end) = wrapper.opening, wrapper.closing
        label = read_label(text[start:body])
        is_loose = starts.get(start, kinds.CONTAINER) != kinds.CONTAINER  # as with headings in it
        if (found and found[-1][0].opening[0] > start) or (
            label.title
            and not _BLANK.fullmatch(text, body, body_end)
            and (is_loose or wrapper.name in _ENTRIES or is_large(start, end))
        ):
            found.append((wrapper, label))
    chosen = []
    around: list[int] = []  # where the chosen ones that are still open end
    for wrapper, label in sorted(found, key=lambda pair: pair[0].opening):
        while around and around[-1] <= wrapper.opening[0]:
            around.pop()
        if len(around) < _DEEPEST and (around or wrapper.opening[0] in starts):
            chosen.append((wrapper, label))
            around.append(wrapper.closing[1])
    return chosen


def _lines(text: str, chosen: list[tuple[Wrapper, Label]]) -> list[tuple[Divider, str]]:
    """Each opening and closing line, with the indentation of the text after it."""
    lines: list[tuple[Divider, str]] = []
    around: list[tuple[Divider, str]] = []  # closing lines to come, and their bodies' indentation

    def close_before(position: int) -> None:
        while around and around[-1][0].end <= position:
            closing, _ = around.pop()
            lines.append((closing, around[-1][1] if around else ""))

    group: int | None = None  # where an unlabelled line starts that goes with the next
    for index, (wrapper, label) in enumerate(chosen):
        start, end = wrapper.opening
        close_before(start)
        first = _FIRST_INDENT.match(text, end)
        assert first
        indent = first[1] if text[start] == "<" else first[1][: wrapper.indent + 4]
        # With nothing to lead into, the line would be a chunk of its own.
        holds_next = index + 1 < len(chosen) and chosen[index + 1][0].opening[0] == first.end()
        is_idle = label.says_all and (holds_next or _STANDS_APART.match(text, end))
        kind = kinds.DIRECTIVE if is_idle else kinds.MARKER
        opens, closes = (OPENS, CLOSES) if label.title else ("", "")
        start = start if group is None else group
        group = start if is_idle and holds_next and not label.title else None
        if group is None:
            lines.append((Divider(start, end, kind, opens, label.title), indent))
        around.append((Divider(*wrapper.closing, kinds.DIRECTIVE, closes), indent))
    close_before(len(text))
    return lines
