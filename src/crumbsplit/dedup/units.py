"""What section dedup compares: a block with its lead-in and captions."""

from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.lead_ins import bound_range, ends_in_colon, is_label, leads_into
from crumbsplit.markdown.patterns import compile_pattern

_KEY_BITS: Final = (1 << 59) - 1
_TRAILING_SPACES = compile_pattern(r"(?<![ \t])[ \t]++(?=\n)")
# A bold label, a footnote's mark, or a name such as "Q:" or "Dr Ito:".
_NAMED = compile_pattern(r"\*\*[^*\n]{1,120}+\*\*|\[\^[^\]\n]++\]:|\w++(?:[ ]\w++){0,2}+[:：]")
_QUESTION_END = compile_pattern(r"[?？؟][\"'”’)*_ #]*+\Z")
_LIST_ITEM = compile_pattern(r"[ ]*+(?:[-+*]|[0-9]++[.)])(?!\S)")
_OPENING_TAG = compile_pattern(r"<(?!(?:br|hr|img|input|source|meta|link)\b)[a-zA-Z][^<>]*+(?<!/)>")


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


class Part:
    """A section as units."""

    __slots__ = ("body", "heading", "keys", "labels", "section", "units")

    def __init__(self, section: Section, units: list[Unit]) -> None:
        self.section: Final = section
        self.units: Final = units
        self.heading: Final = units[0] if section.heading else None
        self.body: Final = units[1:] if section.heading else units
        self.keys: Final = tuple([unit.key for unit in self.body if unit.size])
        self.labels: list[str] = []  # of its units, once they are asked for

    def equals(self, other: "Part") -> bool:
        return self.section.path == other.section.path and self.keys == other.keys


class Parts:
    """Makes a document's parts, and after each removal only those that it changed."""

    def __init__(self, text: str) -> None:
        self._text = text
        # By key, the first unit that has it. Their fingerprints would be a copy of the text.
        self._firsts: dict[int, Unit] = {}

    def of(self, section: Section, body: list[Block], may_repeat: bool) -> Part:
        """A body that nothing can repeat is one unit, like no other."""
        groups = [[section.heading]] if section.heading else []
        if may_repeat:
            return Part(
                section, [self._unit(b, section.path) for b in groups + _grouped(self._text, body)]
            )
        return Part(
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
    takes_indented = before.kind in (kinds.LIST, kinds.CONTAINER) or text[before.start] in " \t"
    return takes_indented and text[after.start] in " \t"
