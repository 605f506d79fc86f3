"""Section dedup: drop passages that repeat under the same headings.

A repeat often says something, so only three kinds go: a copy right after its original, a whole
section, and a long run of blocks. A section stays if its title also heads other text, as a
speaker's name does, or if it follows a question or the next of a numbered series. A run stays if
it stands under another question, label or opening tag than its original.
"""

import logging
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from crumbsplit.chunk import Removed, Span
from crumbsplit.dedup.repeats import (
    CopyFinder,
    SectionUnits,
    Unit,
    UnitMaker,
    block_fingerprint,
    every_repeat,
    fingerprint_of,
    is_one_end,
    would_fuse,
)
from crumbsplit.markdown.blocks.kinds import NOISE, Block
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.options import DedupMode

MIN_CHARS = 120

logger = logging.getLogger("crumbsplit")


class Repeat(NamedTuple):
    blocks: list[Block]
    kept: Span


class Repeats(NamedTuple):
    removed: list[Removed]
    blocks: int
    chars: int


def drop_repeated_sections(
    document: Document,
    name: str | None,
    mode: DedupMode,
    min_chars: int = MIN_CHARS,
    across_headings: bool = False,
) -> tuple[Document, Repeats]:
    repeats = _repeats(document, min_chars, across_headings) if mode != "off" else []
    if not repeats:
        return document, Repeats([], 0, 0)
    document = document.without(block for repeat in repeats for block in repeat.blocks)
    removed = []
    block_count = char_count = 0
    for blocks, kept in repeats:
        start, end = blocks[0].start, blocks[-1].end
        removed.append(Removed(start, end, "repeated_section", kept))
        block_count += len(blocks)
        # The blank lines above it go with a block.
        above = document.blocks[bisect_left(document.blocks, start, key=attrgetter("start")) - 1]
        char_count += end - above.end
        logger.info("%r: dropped %d characters that repeat", name or "text", end - start)
    return document, Repeats(document.source.located(removed), block_count, char_count)


def _repeats(document: Document, min_chars: int, across_headings: bool) -> list[Repeat]:
    text, sections = document.source.text, document.sections
    suspects = set(sections) if across_headings else _suspects(text, sections, min_chars)
    if not suspects:
        return []
    maker = UnitMaker(text)
    parts = [maker.of(section, section.body, section in suspects) for section in sections]
    repeats: list[Repeat] = []
    # A removal makes new neighbours, so look again until nothing changes.
    while going := _going(text, parts, min_chars, across_headings):
        firsts: dict[object, Unit] = {}
        before, parts = parts, []
        for part in before:
            count = len(repeats)
            for unit in part.units if part.section in suspects else ():
                key = fingerprint_of(text, unit.blocks) if across_headings else unit.key
                first = firsts.setdefault(key, unit)
                if unit in going:
                    repeats.append(
                        Repeat(unit.blocks, (first.blocks[0].start, first.blocks[-1].end))
                    )
            if len(repeats) == count:
                parts.append(part)
            elif part.heading not in going:
                body = [block for unit in part.body if unit not in going for block in unit.blocks]
                parts.append(maker.of(part.section, body, True))
    return repeats


def _suspects(text: str, sections: list[TreeSection], min_chars: int) -> set[TreeSection]:
    """The sections that may hold a repeat or its original. Most documents have none."""
    suspects: set[TreeSection] = set()
    firsts: dict[tuple[str, ...], TreeSection] = {}
    for section in sections:
        body, first = section.body, firsts.setdefault(section.path, section)
        if first is not section:
            suspects.update((first, section))
        elif len(body) > 1 and body[-1].end - body[0].start >= min_chars:
            # Copies end in the same line, and most blocks can be told apart by that alone.
            ends = [text[b.end - 9 if b.end > 9 else 0 : b.end].rpartition("\n")[2] for b in body]
            if len(set(ends)) < len(ends) and _has_long_run(text, body, ends, min_chars):
                suspects.add(section)
    return suspects


def _going(
    text: str, parts: list[SectionUnits], min_chars: int, across_headings: bool
) -> set[Unit]:
    if across_headings:
        return _removable(text, parts, set(every_repeat(text, parts, min_chars)), min_chars)
    copies = CopyFinder(text, parts, min_chars)
    # Sections wait for the runs to go, since they would leave gaps in them.
    going = _removable(text, parts, set(copies.runs()), min_chars)
    return going or _removable(text, parts, set(copies.sections()), min_chars)


def _has_long_run(text: str, body: list[Block], endings: list[str], min_chars: int) -> bool:
    """Whether `min_chars` of consecutive blocks repeat earlier ones of the same body."""
    firsts: dict[str, Block | None] = {}
    seen: set[str] = set()
    run = 0
    for block, ending in zip(body, endings, strict=True):
        if ending not in firsts:
            firsts[ending], run = block, 0
            continue
        if first := firsts[ending]:
            firsts[ending] = None
            seen.add(block_fingerprint(text, first))
        fingerprint = block_fingerprint(text, block)
        if fingerprint not in seen:
            seen.add(fingerprint)
            run = 0
            continue
        run += 0 if block.kind in NOISE else block.end - block.start
        if run >= min_chars:
            return True
    return False


def _removable(
    text: str, parts: list[SectionUnits], copies: set[Unit], min_chars: int
) -> set[Unit]:
    """The copies that can go without changing how the rest is read."""
    going: set[Unit] = set()
    needed: set[TreeSection] = set()
    for part in reversed(parts) if copies else []:
        section, body = part.section, part.body
        if copies.issuperset(body) and not is_one_end(text, [b for u in body for b in u.blocks]):
            going.update(body)
        elif not copies.isdisjoint(body):
            going.update(_loose_runs(text, body, copies, min_chars))
        # A heading stays while anything under it does.
        if part.heading in copies and going.issuperset(body) and section not in needed:
            going.update(part.units)
        elif section.parent:
            needed.add(section.parent)
    return going


def _loose_runs(text: str, body: list[Unit], copies: set[Unit], min_chars: int) -> Iterator[Unit]:
    def may_go(index: int) -> bool:
        return body[index] in copies and not is_one_end(text, body[index].blocks)

    for goes, indexes in groupby(range(len(body)), may_go):
        # Comments at the edges often pair with others outside the run.
        run = [index for index in indexes if body[index].size or not min_chars]
        if goes and run:
            first, stop = run[0], run[-1] + 1
            is_between = first > 0 and stop < len(body)
            if not (
                is_between and would_fuse(text, body[first - 1].blocks[-1], body[stop].blocks[0])
            ):
                yield from body[first:stop]
