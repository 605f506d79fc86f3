"""Cut a list, quote or container between its items, shallowest first."""

import re
from bisect import bisect_right
from itertools import pairwise

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.dialects import INDENTED_LABEL, MARKER_LINE, marker_balance
from crumbsplit.markdown.blocks.nested import protected_inside
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.packing.piece import Piece

ITEM = "item"
GROUP = "group"

_DEEPEST_PAIR = 8
_PAIR_DEPTH = 1000  # any cut inside a pair of markers is worse than any outside it
_PREFIX = compile_pattern(r"[ \t>]*+")
_ITEM_AT_INDENT = [
    compile_pattern(rf"\n{' ' * n}(?:[-+*]|[0-9]{{1,9}}+[.)])(?!\S)") for n in range(4)
]
_BOUNDARY = compile_pattern(
    r"\n(?P<gap>(?:[ \t>]*+\n)++)?+(?P<prefix>[ \t>]*+)"
    r"(?:(?P<item>(?:[-+*]|\d{1,9}+[.)])[ \t])"
    rf"|(?P<marker>(?:{MARKER_LINE}|{INDENTED_LABEL}).*+)|(?(gap)|(?!)))",
    re.MULTILINE,
)


def cut_container(text: str, piece: Piece) -> list[Piece]:
    """The next finer parts of `piece`. A container with one part gives that part."""
    if piece.kind == kinds.LIST and len(items := _top_level_items(text, piece)) > 1:
        return items
    parts = piece.parts or _leaves(text, piece)
    shallowest = min((depth for depth, _ in parts[1:]), default=0)
    cuts = [0, *(at for at in range(1, len(parts)) if parts[at][0] == shallowest), len(parts)]
    return [
        parts[low][1]
        if high - low == 1
        else Piece(
            GROUP, parts[low][1].start, parts[high - 1][1].end, piece.section, parts=parts[low:high]
        )
        for low, high in pairwise(cuts)
    ]


def _top_level_items(text: str, piece: Piece) -> list[Piece]:
    """Nothing inside an item is indented as little as the outermost markers, so no parse is due."""
    body = "\n" + text[piece.start : piece.end]
    for pattern in _ITEM_AT_INDENT:
        if starts := [found.start() for found in pattern.finditer(body)]:
            break
    if starts[:1] != [0]:
        return []
    return [
        Piece(kinds.LIST, piece.start + low, piece.start + low + len(item), piece.section)
        for low, high in pairwise([*starts, len(body)])
        if (item := body[low + 1 : high].rstrip())
    ]


def _leaves(text: str, piece: Piece) -> list[tuple[int, Piece]]:
    """The container's paragraphs, labels and protected blocks, each with the depth of its start."""
    protected = protected_inside(text, piece)
    protected_starts = [block.start for block in protected]
    kinds_at = {piece.start: kinds.PARAGRAPH}
    offset = piece.start - 1  # a newline goes in front, since searching for one is fast
    for found in _BOUNDARY.finditer("\n" + text[piece.start : piece.end]):
        start = offset + found.start("prefix")
        index = bisect_right(protected_starts, start)
        if not (index and start < protected[index - 1].end):
            kinds_at[start] = ITEM if found["item"] else kinds.PARAGRAPH
            if found["marker"]:
                kinds_at[start] = kinds.MARKER
                kinds_at[offset + found.end() + 1] = kinds.PARAGRAPH
    for block in protected:
        if (newline := text.find("\n", block.end, piece.end)) >= 0:
            kinds_at.setdefault(newline + 1, kinds.PARAGRAPH)
    kinds_at.update((block.start, block.kind) for block in protected)

    leaves: list[tuple[int, Piece]] = []
    starts = sorted(start for start in kinds_at if start < piece.end)
    open_pairs = 0
    for start, stop in zip(starts, [*starts[1:], piece.end], strict=True):
        kind, body = kinds_at[start], text[start:stop].rstrip()
        prefix = _PREFIX.match(body)
        if not body or not prefix:
            continue
        if not body.strip("> \t\n") and leaves and leaves[-1][1].kind not in kinds.PROTECTED:
            depth, last = leaves[-1]
            leaves[-1] = (depth, Piece(last.kind, last.start, start + len(body), last.section))
            continue
        depth = min(open_pairs, _DEEPEST_PAIR) * _PAIR_DEPTH + 2 * prefix.end() + (kind == ITEM)
        leaves.append((depth, Piece(kind, start, start + len(body), piece.section)))
        if kind == kinds.MARKER:
            open_pairs = max(open_pairs + marker_balance(body[prefix.end() :]), 0)
    return leaves
