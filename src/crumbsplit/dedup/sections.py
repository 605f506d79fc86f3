"""Section dedup: drop passages that repeat under the same headings."""

import logging
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from crumbsplit.chunk import Removed, Span
from crumbsplit.dedup.units import (
    Unit,
    block_fingerprint,
    is_one_end,
    labels_of,
    units_of,
    would_fuse,
)
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.kinds import NOISE
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.headings.outline import Section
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
    repeats: list[Repeat] = []
    # A removal can put a label beside a new block, so look again until nothing changes.
    while mode != "off" and (suspects := _suspects(document, min_chars, across_headings)):
        found = _Pass(document, min_chars, across_headings).run(suspects)
        if not found:
            break
        document = document.without(block for repeat in found for block in repeat.blocks)
        repeats += found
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


def _suspects(document: Document, min_chars: int, across_headings: bool) -> set[Section]:
    """The sections that may hold a repeat. Most documents have none, so this is kept cheap."""
    sections, text = document.sections, document.source.text
    if across_headings:
        return set(sections)
    suspects = set()
    if len({section.path for section in sections}) < len(sections):
        paths = Counter(section.path for section in sections)
        suspects = {section for section in sections if paths[section.path] > 1}
    for section in sections:
        body = section.body
        if len(body) < 2 or body[-1].end - body[0].start < min_chars:
            continue
        # Copies end in the same line, and most blocks can be told apart by that alone.
        endings = [text[b.end - 9 if b.end > 9 else 0 : b.end].rpartition("\n")[2] for b in body]
        if len(set(endings)) < len(endings) and _has_long_run(text, body, endings, min_chars):
            suspects.add(section)
    return suspects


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


class _Pass:
    def __init__(self, document: Document, min_chars: int, across_headings: bool) -> None:
        self.sections = document.sections
        self.text = document.source.text
        self.min_chars = min_chars
        self.across_headings = across_headings
        self.kept_units: dict[Hashable, dict[Hashable, Span]] = defaultdict(dict)
        self.kept_bodies: set[Hashable] = set()
        self.kept_labels: dict[Span, set[str]] = defaultdict(set)  # by a unit's first copy
        self.kept_paths: set[tuple[str, ...]] = set()
        self.kept_headings: dict[Hashable, Span] = {}
        self.repeats: list[Repeat] = []

    def run(self, suspects: set[Section]) -> list[Repeat]:
        staying: set[Section] = set()
        repeated_headings: list[tuple[Section, Repeat]] = []
        for section in self.sections:
            goes = section in suspects and self._drop_from_body(section)
            if section in suspects and (heading := section.heading):
                key = (self._scope(section), block_fingerprint(self.text, heading))
                first = self.kept_headings.setdefault(key, heading.span)
                is_new_path = section.path not in self.kept_paths
                self.kept_paths.add(section.path)
                if goes and first[0] != heading.start and (section.body or not is_new_path):
                    repeated_headings.append((section, Repeat([heading], first)))
                    continue
            above: Section | None = section
            while above and above not in staying:
                staying.add(above)
                above = above.parent
        return self.repeats + [
            repeat for section, repeat in repeated_headings if section not in staying
        ]

    def _scope(self, section: Section) -> Hashable:
        return () if self.across_headings else section.path

    def _drop_from_body(self, section: Section) -> bool:
        """Record the repeats in a section's body, and return whether that is all of it."""
        units = units_of(self.text, section.body)
        seen = self.kept_units[self._scope(section)]
        repeated = list(self._repeated(units, seen))
        going = self._long_runs(units, repeated) if any(repeated) else set()
        body = (section.path, *(unit.fingerprint for unit in units))
        left = (section.path, *(u.fingerprint for at, u in enumerate(units) if at not in going))
        is_whole_repeat = body in self.kept_bodies or left in self.kept_bodies
        if is_whole_repeat and not is_one_end(self.text, section.body):
            going = set(range(len(units)))
        else:
            self.kept_bodies.add(left)
        self.repeats += (
            Repeat(units[at].blocks, seen[units[at].fingerprint]) for at in sorted(going)
        )
        return len(going) == len(units)

    def _repeated(self, units: list[Unit], seen: dict[Hashable, Span]) -> Iterator[bool]:
        """Text under one bold label is no repeat of the same text under another."""
        for unit, label in zip(units, labels_of(self.text, units), strict=True):
            labels = self.kept_labels[seen.setdefault(unit.fingerprint, unit.span)]
            yield bool(labels) and (self.across_headings or not label or bool({label, ""} & labels))
            labels.add(label)

    def _long_runs(self, units: list[Unit], repeated: list[bool]) -> set[int]:
        """The indexes of the units in runs of repeats that are long enough and safe to drop."""
        going: set[int] = set()

        def may_go(index: int) -> bool:
            return repeated[index] and not is_one_end(self.text, units[index].blocks)

        for goes, indexes in groupby(range(len(units)), may_go):
            run = list(indexes)
            if not goes or sum(units[index].size for index in run) < self.min_chars:
                continue
            first, last = run[0], run[-1]
            if self.min_chars and len(run) < len(units):
                # Comments at the edges often pair with others outside the run.
                solid = [index for index in run if units[index].size]
                first, last = solid[0], solid[-1]
            is_between = first > 0 and last + 1 < len(units)
            if not is_between or not would_fuse(
                self.text, units[first - 1].blocks[-1], units[last + 1].blocks[0]
            ):
                going.update(range(first, last + 1))
        return going
