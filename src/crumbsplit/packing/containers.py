"""Cut a list, quote or container between its items, shallowest first."""

from bisect import bisect_right
from itertools import pairwise

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.document import Document, whole_lines
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.pairing import Wrapper
from crumbsplit.packing.cuts import GROUP, ITEM, Piece
from crumbsplit.packing.openers import note_parents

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


def cut_container(document: Document, piece: Piece, longest_name: int) -> list[Piece]:
    """The next finer parts of `piece`. A container with one part gives that part."""
    if piece.kind == kinds.LIST and len(items := _top_level_items(document.source.text, piece)) > 1:
        for item in items:
            item.above = piece.above
        return items
    parts = piece.parts or _leaves(document, piece)
    if not piece.parts:
        note_parents(document, piece.above, parts, longest_name)
    shallowest = min((depth for depth, _ in parts[1:]), default=0)
    cuts = [0, *(at for at in range(1, len(parts)) if parts[at][0] == shallowest), len(parts)]
    return [
        parts[low][1] if high - low == 1 else _group(parts[low:high])
        for low, high in pairwise(cuts)
    ]


def _group(parts: list[tuple[int, Piece]]) -> Piece:
    first, last = parts[0][1], parts[-1][1]
    group = Piece(GROUP, first.start, last.end, first.section, parts=parts)
    group.above = first.above
    return group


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


def _leaves(document: Document, piece: Piece) -> list[tuple[int, Piece]]:
    """The container's paragraphs, marks and protected blocks, each with the depth of its start."""
    text, wrappers = document.source.text, document.wrappers_in(piece.start, piece.end)
    kinds_at = _kinds_at(document, piece, wrappers)
    openings = [wrapper.start for wrapper in wrappers]
    ends = sorted([wrapper.end for wrapper in wrappers])
    leaves: list[tuple[int, Piece]] = []
    starts = sorted(start for start in kinds_at if piece.start <= start < piece.end)
    for start, stop in zip(starts, [*starts[1:], piece.end], strict=True):
        kind, body = kinds_at[start], text[start:stop].rstrip()
        prefix = _PREFIX.match(body)
        if not body or not prefix:
            continue
        if not body.strip("> \t\n") and leaves and leaves[-1][1].kind not in kinds.PROTECTED:
            depth, last = leaves[-1]
            leaves[-1] = (depth, Piece(last.kind, last.start, start + len(body), last.section))
            continue
        # Stripping may leave a wrapper's start in the blank lines above its first text.
        opened = bisect_right(openings, leaves[-1][1].end - 1) if leaves else 0
        inside = min(max(opened - bisect_right(ends, start), 0), _DEEPEST_WRAPPER)
        depth = inside * _WRAPPER_DEPTH + 2 * prefix.end() + (kind == ITEM)
        leaves.append((depth, Piece(kind, start, start + len(body), piece.section)))
    return leaves


def _kinds_at(document: Document, piece: Piece, wrappers: list[Wrapper]) -> dict[int, str]:
    """Where each leaf starts, and its kind."""
    text, protected = document.source.text, document.protected_in(piece)
    kinds_at = {piece.start: kinds.PARAGRAPH}
    offset = piece.start - 1  # a newline goes in front, since searching for one is fast
    for found in _BOUNDARY.finditer("\n" + text[piece.start : piece.end]):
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
        if (newline := text.find("\n", block.end, piece.end)) >= 0:
            kinds_at.setdefault(newline + 1, kinds.PARAGRAPH)
    return kinds_at | {block.start: block.kind for block in protected}


def _is_blank(prefix: str) -> bool:
    return not prefix.strip("> \t")
