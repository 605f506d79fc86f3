"""The parts of a run of text: its blocks, and the items of a list, quote or container.

A block is divided only when a limit falls inside it, and then between its shallowest items.
"""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from operator import attrgetter
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.nested import NESTING_KINDS
from crumbsplit.markdown.document import Document, whole_lines
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.pairing import Wrapper
from crumbsplit.packing.draft import GROUP, ITEM, BlockPart
from crumbsplit.packing.openers import note_parents
from crumbsplit.packing.ruler import Ruler

DIVISIBLE: Final = NESTING_KINDS | {GROUP}
_NOT_RUNNING: Final = kinds.PROTECTED | {kinds.HEADING}
_START = attrgetter("start")
_BLANK = compile_pattern(r"\s*+")
_DEEPEST_WRAPPER = 8
_WRAPPER_DEPTH = 1000  # any cut inside a wrapper is worse than any outside it
_PREFIX = compile_pattern(r"[ \t>]*+")
_ITEM_AT_INDENT = [
    compile_pattern(rf"\n{' ' * n}(?:[-+*]|[0-9]{{1,9}}+[.)])(?!\S)") for n in range(4)
]
_BOUNDARY = compile_pattern(
    r"\n(?P<gap>(?:[ \t>]*+\n)++)?+(?P<prefix>[ \t>]*+)"
    r"(?:(?P<item>(?:[-+*]|\d{1,9}+[.)])[ \t])|(?(gap)|(?!)))"
)


def parts_of(ruler: Ruler, whole: BlockPart) -> list[BlockPart]:
    """The next finer parts of a `DIVISIBLE` one. A container with one part gives that part."""
    if whole.parts:
        return whole.parts
    if whole.kind == kinds.LIST and len(items := _top_level_items(ruler.text, whole)) > 1:
        whole.parts = items
        return items
    leaves = whole.leaves or _leaves(ruler.document, whole)
    if not whole.leaves:
        note_parents(ruler.document, whole.above, leaves, ruler.longest_opener)
    shallowest = min((leaf.depth for leaf in leaves[1:]), default=0)
    cuts = [at for at, leaf in enumerate(leaves) if not at or leaf.depth == shallowest]
    whole.parts = [group(leaves[low:high]) for low, high in pairwise([*cuts, len(leaves)])]
    whole.parts[0].is_block = whole.is_block and len(cuts) == 1
    return whole.parts


def group(leaves: list[BlockPart]) -> BlockPart:
    first = leaves[0]
    if len(leaves) == 1:
        return first
    whole = BlockPart(GROUP, first.start, leaves[-1].end, first.section, first.above)
    whole.leaves = leaves
    return whole


def is_wrapper(document: Document, part: BlockPart) -> bool:
    """Whether it is one wrapper, whose later pieces would lack its label if it were cut."""
    if part.kind != GROUP:
        return part.kind == kinds.CONTAINER
    return any(
        wrapper.end == part.end
        and _BLANK.fullmatch(document.source.text, part.start, wrapper.start)
        for wrapper in document.wrappers_in(part.start, part.end)[:2]
    )


def running_text_from(
    ruler: Ruler, parts: list[BlockPart], first: BlockPart, low: int, high: int
) -> int:
    """From where the text before `high` is only running text of the section of `first`.

    It is not followed back past `low`, and the result may then be anything up to that.
    """
    if first.kind == kinds.HEADING:
        return high
    index = bisect_left(parts, high, key=_START) - 1
    floor = high
    while index >= 0 and floor > low:
        part = parts[index]
        if part.kind in _NOT_RUNNING or part.section is not first.section:
            break
        if part.parts or part.leaves:
            inner = running_text_from(ruler, part.parts or part.leaves or [], first, low, high)
        elif part.kind in NESTING_KINDS and part.end > low:
            inner = max([block.end for block in ruler.document.protected_in(part)], default=0)
        else:
            inner = part.start
        if inner > max(part.start, low):
            return inner
        floor, index = part.start, index - 1
    return floor


def _top_level_items(text: str, part: BlockPart) -> list[BlockPart]:
    """Nothing inside an item is indented as little as the outermost markers, so no parse is due."""
    body = "\n" + text[part.start : part.end]
    for pattern in _ITEM_AT_INDENT:
        if starts := [found.start() for found in pattern.finditer(body)]:
            break
    if starts[:1] != [0]:
        return []
    return [
        BlockPart(
            kinds.LIST, part.start + low, part.start + low + len(item), part.section, part.above
        )
        for low, high in pairwise([*starts, len(body)])
        if (item := body[low + 1 : high].rstrip())
    ]


def _leaves(document: Document, part: BlockPart) -> list[BlockPart]:
    """The container's paragraphs, marks and protected blocks, each with the depth of its start."""
    text, wrappers = document.source.text, document.wrappers_in(part.start, part.end)
    kinds_at = _kinds_at(document, part, wrappers)
    openings = [wrapper.start for wrapper in wrappers]
    ends = sorted([wrapper.end for wrapper in wrappers])
    leaves: list[BlockPart] = []
    starts = sorted(start for start in kinds_at if part.start <= start < part.end)
    for start, stop in zip(starts, [*starts[1:], part.end], strict=True):
        kind, body = kinds_at[start], text[start:stop].rstrip()
        prefix = _PREFIX.match(body)
        if not body or not prefix:
            continue
        if not body.strip("> \t\n") and leaves and leaves[-1].kind not in kinds.PROTECTED:
            last = leaves.pop()
            leaves.append(BlockPart(last.kind, last.start, start + len(body), last.section))
            leaves[-1].depth = last.depth
            continue
        # Stripping may leave a wrapper's start in the blank lines above its first text.
        opened = bisect_right(openings, leaves[-1].end - 1) if leaves else 0
        inside = min(max(opened - bisect_right(ends, start), 0), _DEEPEST_WRAPPER)
        leaves.append(BlockPart(kind, start, start + len(body), part.section))
        leaves[-1].depth = inside * _WRAPPER_DEPTH + 2 * prefix.end() + (kind == ITEM)
    return leaves


def _kinds_at(document: Document, part: BlockPart, wrappers: list[Wrapper]) -> dict[int, str]:
    """Where each leaf starts, and its kind."""
    text, protected = document.source.text, document.protected_in(part)
    kinds_at = {part.start: kinds.PARAGRAPH}
    offset = part.start - 1  # a newline goes in front, since searching for one is fast
    for found in _BOUNDARY.finditer("\n" + text[part.start : part.end]):
        kinds_at[offset + found.start("prefix")] = ITEM if found["item"] else kinds.PARAGRAPH
    for wrapper in wrappers:
        for kind, start, end in (
            (kinds.PARAGRAPH, wrapper.start, wrapper.end),
            (kinds.OPENER, wrapper.start, wrapper.body_start),
            (kinds.CLOSER, wrapper.body_end, wrapper.end),
        ):
            lines = whole_lines(text, start, end) if text[end : end + 1] in " \t\n" else None
            if (
                lines
                and text[lines[1] : lines[1] + 1] in "\n"
                and _is_blank(text[lines[0] : start])
            ):
                is_plain = kinds_at.get(lines[0]) != ITEM or kind != kinds.PARAGRAPH
                kinds_at[lines[0]] = kind if is_plain else ITEM
                kinds_at.setdefault(lines[1] + 1, kinds.PARAGRAPH)
    protected_starts = [block.start for block in protected]
    for start in list(kinds_at):
        index = bisect_right(protected_starts, start)
        if index and start < protected[index - 1].end:
            del kinds_at[start]
    for block in protected:
        if (newline := text.find("\n", block.end, part.end)) >= 0:
            kinds_at.setdefault(newline + 1, kinds.PARAGRAPH)
    return kinds_at | {block.start: block.kind for block in protected}


def _is_blank(prefix: str) -> bool:
    return not prefix.strip("> \t")
