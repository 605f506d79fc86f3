"""Which repeats say nothing new, as against an answer or a step that is given twice.

What is compared is a unit: a block with its lead-in and captions.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.markdown.lead_ins import bound_range, ends_in_colon, is_label, leads_into
from crumbsplit.markdown.patterns import compile_pattern

_KEY_BITS: Final = (1 << 59) - 1
_TRAILING_SPACES = compile_pattern(r"(?<![ \t])[ \t]++(?=\n)")
# A bold label, a footnote's mark, or a name such as "Q:" or "Dr Ito:".
_NAMED = compile_pattern(r"\*\*[^*\n]{1,120}+\*\*|\[\^[^\]\n]++\]:|\w++(?:[ ]\w++){0,2}+[:：]")
_QUESTION_END = compile_pattern(r"[?？؟][\"'”’)*_ #]*+\Z")
_LIST_ITEM = compile_pattern(r"[ ]*+(?:[-+*]|[0-9]++[.)])(?!\S)")
_OPENING_TAG = compile_pattern(r"<(?!(?:br|hr|img|input|source|meta|link)\b)[a-zA-Z][^<>]*+(?<!/)>")

LONG_RUN_UNITS = 3
LONG_RUN_FLOORS = 4  # a long run's size, as a multiple of `min_chars`

_NUMBER = compile_pattern(r"\d++")


class Unit:
    __slots__ = ("blocks", "key", "path", "size")

    def __init__(self, blocks: list[Block], key: int, path: tuple[str, ...]) -> None:
        self.blocks: Final = blocks
        self.key: Final = key  # shared by equal units under the same path of headings
        self.size: Final = sum([b.end - b.start for b in blocks if b.kind not in kinds.NOISE])
        self.path: Final = path

    @property
    def is_heading(self) -> bool:
        return self.blocks[0].kind == kinds.HEADING


def fingerprint_of(text: str, blocks: list[Block]) -> tuple[str, ...]:
    return tuple([block_fingerprint(text, block) for block in blocks])


class SectionUnits:
    """A section as units."""

    __slots__ = ("body", "heading", "keys", "labels", "section", "units")

    def __init__(self, section: TreeSection, units: list[Unit]) -> None:
        self.section: Final = section
        self.units: Final = units
        self.heading: Final = units[0] if section.heading else None
        self.body: Final = units[1:] if section.heading else units
        self.keys: Final = tuple([unit.key for unit in self.body if unit.size])
        self.labels: list[str] = []  # of its units, once they are asked for

    def equals(self, other: "SectionUnits") -> bool:
        return self.section.path == other.section.path and self.keys == other.keys


class UnitMaker:
    """Makes a document's parts, and after each removal only those that it changed."""

    def __init__(self, text: str) -> None:
        self._text = text
        # By key, the first unit that has it. Their fingerprints would be a copy of the text.
        self._firsts: dict[int, Unit] = {}

    def of(self, section: TreeSection, body: list[Block], may_repeat: bool) -> SectionUnits:
        """A body that nothing can repeat is one unit, like no other."""
        groups = [[section.heading]] if section.heading else []
        if may_repeat:
            return SectionUnits(
                section, [self._unit(b, section.path) for b in groups + _grouped(self._text, body)]
            )
        return SectionUnits(
            section,
            [Unit(blocks, -1 - blocks[0].start, ()) for blocks in [*groups, body] if blocks],
        )

    def _unit(self, blocks: list[Block], path: tuple[str, ...]) -> Unit:
        fingerprint = fingerprint_of(self._text, blocks)
        key = hash((path, fingerprint)) & _KEY_BITS
        while first := self._firsts.get(key):
            if first.path == path and fingerprint_of(self._text, first.blocks) == fingerprint:
                return Unit(blocks, first.key, path)
            key += 1  # two hashes collided
        unit = self._firsts[key] = Unit(blocks, key, path)
        return unit


def block_fingerprint(text: str, block: Block) -> str:
    """The block less its trailing spaces."""
    content = text[block.start : block.end]
    if "\n" in content and (" \n" in content or "\t" in content):
        return _TRAILING_SPACES.sub("", content)
    return content


def _grouped(text: str, body: list[Block]) -> list[list[Block]]:
    solid = [block for block in body if block.kind not in kinds.NOISE]
    joined: set[Block] = set()  # the blocks that share a unit with the next solid one
    taken = 0
    for index, block in enumerate(solid):
        if block.kind in kinds.PROTECTED:
            first, last = bound_range(text, solid, index, taken)
            joined.update(solid[first:last])
            taken = last + 1
        elif taken <= index < len(solid) - 1 and leads_into(text, block, solid[index + 1].kind):
            joined.add(block)

    groups: list[list[Block]] = []
    blocks: list[Block] = []
    for block in body:
        blocks.append(block)
        if block not in joined and not (block.kind in kinds.NOISE and len(blocks) > 1):
            groups.append(blocks[:])  # a copy holds no spare room
            blocks = []
    return groups


def labels_of(text: str, units: list[Unit]) -> list[str]:
    """For each unit, the last question, label or opening tag: a heading in all but syntax."""
    labels, label = [], ""
    for unit in units:
        first = unit.blocks[0]
        if not unit.is_heading and (introduces(text, first) or _NAMED.match(text, *first.span)):
            label = block_fingerprint(text, first)
        labels.append(label)
    return labels


def introduces(text: str, block: Block) -> bool:
    if block.kind == kinds.PARAGRAPH:
        return ends_in_question(text, block) or ends_in_colon(text, block) or is_label(text, block)
    return block.kind == kinds.HEADING or is_one_end(text, [block])


def ends_in_question(text: str, block: Block) -> bool:
    return _QUESTION_END.search(text, max(block.start, block.end - 9), block.end) is not None


def is_one_end(text: str, blocks: list[Block]) -> bool:
    """Whether the blocks open or close something whose other end is outside them."""
    open_tags = 0
    for block in blocks:
        kind, start, end = block.kind, block.start, block.end
        if kind in kinds.MARKERS or (kind == kinds.PARAGRAPH and text.count("$$", start, end) % 2):
            return True
        if kind == kinds.HTML or (kind in kinds.PROTECTED and text[start] == "<"):
            open_tags += len(_OPENING_TAG.findall(text, start, end)) - text.count("</", start, end)
    return open_tags != 0


def would_fuse(text: str, before: Block, after: Block) -> bool:
    """Whether two blocks would parse as one if only a blank line were left between them."""
    is_item = _LIST_ITEM.match(text, after.start)
    if is_item and (before.kind == kinds.LIST or after.kind == kinds.PARAGRAPH):
        return True
    if after.kind == kinds.PARAGRAPH and text.endswith("---\n", 0, after.start):
        return True  # a notice between two rules would become a heading
    if (
        after.kind == kinds.PARAGRAPH
        and text[after.start : after.start + 4].expandtabs(4)[:4].isspace()
    ):
        return True  # without the table whose rest it is, it would become code
    takes_indented = before.kind in (kinds.LIST, kinds.CONTAINER) or text[before.start] in " \t"
    return takes_indented and text[after.start] in " \t"


def every_repeat(text: str, parts: list[SectionUnits], min_chars: int) -> Iterator[Unit]:
    """Whole repeated sections, and runs of `min_chars`, whatever they stand under or between."""
    seen: set[tuple[str, ...]] = set()
    sections: set[tuple[int, ...]] = set()
    paths: set[tuple[str, ...]] = set()

    def repeats(unit: Unit) -> bool:
        count = len(seen)
        seen.add(fingerprint_of(text, unit.blocks))
        return len(seen) == count

    for part in parts:
        if part.heading and repeats(part.heading) and (part.body or part.section.path in paths):
            yield part.heading
        for is_repeat, grouped in groupby(part.body, repeats):
            run = list(grouped)
            if is_repeat and (part.keys in sections or _size(run) >= min_chars):
                yield from run
        sections.add(part.keys)
        paths.add(part.section.path)


class CopyFinder:
    """A copy right after its original, a repeated whole section, and a long run."""

    def __init__(self, text: str, parts: list[SectionUnits], min_chars: int) -> None:
        self.text = text
        self.parts = parts
        self.min_chars = min_chars
        bodies: dict[tuple[str, ...], set[tuple[int, ...]]] = defaultdict(set)
        for part in parts:
            if part.keys:
                bodies[part.section.path].add(part.keys)
        # A title over several bodies is a speaker's name or a field's, and each use of it counts.
        self.roles = {path for path, distinct in bodies.items() if len(distinct) > 1}

    def runs(self) -> Iterator[Unit]:
        """Read the document as stretches that occurred before, each as long as it goes on."""
        units = [unit for part in self.parts for unit in part.units]
        owners = [index for index, part in enumerate(self.parts) for _ in part.units]
        keys = [unit.key for unit in units]
        kept: list[int] = []
        places: dict[int, list[int]] = {  # in `kept`, for each key that repeats
            key: [] for key, count in Counter(keys).items() if count > 1
        }

        def label(index: int) -> str:
            part = self.parts[owners[index]]
            part.labels = part.labels or labels_of(self.text, part.units)
            return part.labels[index - bisect_left(owners, owners[index])]

        at = 0
        while at < len(units):
            if not places.get(keys[at]):  # it is the first of its kind, as most are
                places.get(keys[at], []).append(len(kept))
                kept.append(at)
                at += 1
                continue
            length, place = _match(keys, at, kept, places[keys[at]])
            run = units[at : at + length]
            if length and place + length == len(kept):
                goes = _size(run) >= self.min_chars
            elif length >= LONG_RUN_UNITS and label(at) in ("", label(kept[place])):
                mine, original = owners[at], owners[kept[place]]
                while run and introduces(self.text, run[-1].blocks[-1]):
                    run.pop()
                goes = self._is_long(run) and (mine == original or self._is_copy(mine, original))
            else:
                goes = False
            removed = run if goes else []
            yield from removed
            for index in range(at + len(removed), at + max(length, 1)):
                places[keys[index]].append(len(kept))
                kept.append(index)
            at += max(length, 1)

    def _is_long(self, run: list[Unit]) -> bool:
        count = sum(1 for unit in run if unit.size and not unit.is_heading)
        return count >= LONG_RUN_UNITS and _size(run) >= LONG_RUN_FLOORS * self.min_chars

    def sections(self) -> Iterator[Unit]:
        firsts: dict[tuple[int, tuple[int, ...]], int] = {}
        seen: set[int] = set()
        for index, part in enumerate(self.parts):
            if part.heading:
                first = firsts.setdefault((part.heading.key, part.keys), index)
                if not part.keys or (first < index and self._is_copy(index, first)):
                    yield from (unit for unit in part.units if unit.key in seen)
            seen.update(unit.key for unit in part.units)

    def _is_copy(self, index: int, first: int) -> bool:
        """Whether the section at `index`, which repeats the one at `first`, can be removed.

        It stays if its place gives it a meaning: a second "Yes." answers another question, and
        the same "Result" under "Sample 1" and under "Sample 2" states two facts.
        """
        part = self.parts[index]
        if part.section.path in self.roles:
            return False
        before, before_first = self.parts[index - 1], self.parts[max(first - 1, 0)]
        if index - 1 != first and not before.equals(before_first):
            is_next_in_series = _series(before) == _series(before_first) != _series(part)
            if is_next_in_series or before.section.path in self.roles or self._asks(before):
                return False
        if index + 1 < len(self.parts) and index - 1 != first:
            after = self.parts[index + 1]
            if not after.equals(self.parts[first + 1]):
                return not (after.section.path in self.roles or self._asks(part))
        return True

    def _asks(self, part: SectionUnits) -> bool:
        return bool(part.units) and ends_in_question(self.text, part.units[-1].blocks[-1])


def _match(keys: list[int], at: int, kept: list[int], places: list[int]) -> tuple[int, int]:
    """The length and place in `kept` of a stretch that repeats from `at`: adjacent, else longest.

    Only the nearest places and the first are tried, which keeps the cost linear.
    """
    best = (0, 0)
    for place in [*places[:-5:-1], *places[:1]]:
        length, most = 1, min(len(kept) - place, len(keys) - at)
        while length < most and keys[kept[place + length]] == keys[at + length]:
            length += 1
        if place + length == len(kept):
            return length, place
        best = max(best, (length, place))
    return best


def _series(part: SectionUnits) -> str:
    """What `Sample 1` and `Sample 2` have in common."""
    return _NUMBER.sub("0", part.section.title)


def _size(units: list[Unit]) -> int:
    return sum(unit.size for unit in units)
