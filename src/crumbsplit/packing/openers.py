"""A later piece starts with the openers of what it was cut from, so that it reads alone.

An opener is a range of the text: a parent item, a list's lead-in, a speaker's label or a table's
caption. Openers nest, share a third of a chunk's room, and give way before content is cut.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from operator import attrgetter

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.lead_ins import announces, caption_in, ends_in_colon
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.sentences import sentence_starts
from crumbsplit.markdown.wrappers.labels import ASIDES
from crumbsplit.packing.cuts import ITEM, Piece
from crumbsplit.packing.ruler import Ruler

Openers = tuple[Span, ...]
_MOST_PARENTS = 6
_FEWEST_TURNS = 4
_LONGEST_RUN = 100  # blocks that are looked back over
_LOOK_BACK = 1000  # characters of a lead-in, for its last sentence
_SHORTEST_NAME = 12
_MARKERS = compile_pattern(r"(?:[ \t>]++|(?:[-+*]|\d{1,9}+[.)])(?=[ \t]))*+")
_HEADING_OR_RULE = compile_pattern(r"(?P<hashes>#{1,6}+[ ]).*+|---++\Z")
_NAME_END = compile_pattern(r"\w{3}[.:!?](?=[ ])|[。：]")


_PREFIX = compile_pattern(r"[ \t>]*+")
# "Ann Lee:" or "[00:05] **ann**:", or the number of a law's article.
_LABELLED = (
    r"(?:>[ ])?(?:[\[(]?\d[\d:.]{3,11}+(?:[ ][AP]M)?[\])]?[ ])?(?:\*\*)?(?:"
    r"(?P<speaker>[^\W\d_][\w.'’-]{0,20}+(?:(?<![a-z]\.),?[ ][\w.'’-]{1,20}+){0,3}+"
    r"(?:[ ]\([^()\n]{1,40}+\))?)(?:\*\*)?(?::(?:\*\*)?(?!\S)|：(?:\*\*)?)"
    r"|(?:第\w{1,9}?[条條](?:之\w)?|(?:Article|Art\.|§)[ ]?\d[\w.]{0,9}+)"
    r"(?:\*\*)?(?=\s++[^a-z]|【|\Z))"
)
_LABEL = compile_pattern(_LABELLED)
_LATER_LABEL = compile_pattern(rf"\n(?![a-z]++[ ])(?={_LABELLED})")
_SECOND_LEAD_IN = compile_pattern(r"\n[^-+*\d\s].*+(?<=[:：])\n")
_CLAUSE_NUMBER = compile_pattern(r"[(（]\w{1,4}+[)）]|[a-z][.)][ ]|\w{1,3}+、|[•·▪]")


def fitting(
    ruler: Ruler, section: Section, openers: Openers, leaves_room: Callable[[str], bool]
) -> tuple[Openers, str]:
    """The innermost openers that fit their allowance, and their text, each on a line."""
    while openers:
        lines = "".join([ruler.text[start:end] + "\n" for start, end in openers])
        if 3 * ruler.size_of(lines) <= ruler.room(section) and leaves_room(lines):
            return openers, lines
        openers = openers[1:]
    return (), ""


class BlockOpeners:
    """The speaker, article or lead-in that governs a block. Few blocks are ever asked about."""

    def __init__(self, text: str, blocks: list[Piece], longest: int) -> None:
        self._text, self._blocks, self._longest = text, blocks, longest
        self._owners: dict[int, Openers] = {}
        self._lead_ins: dict[int, Openers] = {0: ()}

    def of(self, index: int) -> Openers:
        if self._blocks[index - 1].section is not self._blocks[index].section:
            return ()
        owner, lead_in = self._owner(index), self._lead_in(index)
        return lead_in if owner and lead_in and lead_in[0][0] < owner[0][1] else owner + lead_in

    def _owner(self, index: int) -> Openers:
        """Only a whole section shows whether it is a dialogue or a law, so all of it is read."""
        if index not in self._owners:
            blocks, section = self._blocks, self._blocks[index].section
            first = stop = index
            while first and blocks[first - 1].section is section:
                first -= 1
            while stop < len(blocks) and blocks[stop].section is section:
                stop += 1
            self._owners.update(enumerate(_owners(self._text, blocks[first:stop]), first))
        return self._owners[index]

    def _lead_in(self, index: int) -> Openers:
        """Of a list, a table, or a run of paragraphs such as "(a) ..." and "(b) ..."."""
        first = index
        while first not in self._lead_ins:
            before, block = self._blocks[first - 1], self._blocks[first]
            is_clause = self._is_clause(block)
            may_be_led = is_clause or block.kind in (kinds.LIST, kinds.TABLE)
            if not may_be_led or before.section is not block.section:
                self._lead_ins[first] = ()
            elif not (is_clause and self._is_clause(before)):
                self._lead_ins[first] = lead_in_of(
                    self._text, before, block, block.section, self._longest
                )
            elif ends_in_colon(self._text, before):  # as in "(a) surgery, except:"
                self._lead_ins[first] = ()
            else:
                first -= 1
        self._lead_ins[index] = self._lead_ins[first]
        return self._lead_ins[index]

    def _is_clause(self, block: Piece) -> bool:
        return block.kind == kinds.PARAGRAPH and bool(_CLAUSE_NUMBER.match(self._text, block.start))


def _owners(text: str, blocks: list[Piece]) -> list[Openers]:
    """Only in a dialogue or a law does a label govern more than its own paragraph."""
    labels = [_LABEL.match(text, block.start, block.end) for block in blocks]
    if len(names := [label["speaker"] for label in labels if label]) < 2:
        return [()] * len(blocks)
    turns = [name for name in names if name and name.lower() not in ASIDES]
    speakers = len(set(turns))
    is_dialogue = speakers > 1 and len(turns) >= max(
        _FEWEST_TURNS, len(blocks) // 3, speakers * 3 // 2
    )
    is_law = names.count(None) > 1
    owners: list[Openers] = []
    owner: Openers = ()
    for block, label in zip(blocks, labels, strict=True):
        owners.append(() if label else owner)
        if (is_dialogue or is_law) and (last := _later_label(text, block) or label):
            owner = (last.span(),) if (is_dialogue if last["speaker"] else is_law) else ()
    return owners


def _later_label(text: str, block: Block) -> re.Match[str] | None:
    """The last one on a line after the first."""
    lines = list(_LATER_LABEL.finditer(text, block.start, block.end))
    return _LABEL.match(text, lines[-1].end(), block.end) if lines else None


def lead_in_of(text: str, before: Block, block: Block, section: Section, longest: int) -> Openers:
    """A table's caption, or the last sentence of a paragraph that introduces `block`."""
    start, end = before.span
    if before.kind != kinds.PARAGRAPH:
        return ()
    if caption := caption_in(text, before):
        is_own = block.kind == kinds.TABLE and caption["noun"]
        if not is_own or _captions_stand_below(text, section.body, before):
            return ()
    elif not announces(text, before) or _SECOND_LEAD_IN.search(text, block.start, block.end):
        return ()
    elif end - start > longest // 2:
        start = max(start, end - _LOOK_BACK)
        start += max(sentence_starts(text[start:end]), default=0)
    return (name_of(text, start, end, longest),) if text[start:end].strip() else ()


def _captions_stand_below(text: str, body: list[Block], caption: Block) -> bool:
    """Whether a run of tables and captions that take turns begins with a table."""
    at = bisect_left(body, caption.start, key=attrgetter("start"))
    floor = max(at - _LONGEST_RUN, 0)
    while at > floor and body[at - 1].kind in kinds.PROTECTED:
        if at < 2 or not caption_in(text, body[at - 2]):
            return True
        at -= 2
    return False


def note_parts(text: str, whole: Piece, parts: list[Piece], longest: int) -> None:
    """Give the later parts of an item its first words, and those of a turn its label."""
    own: Openers = ()
    for part in parts:
        starts_line = part.start == whole.start or text[part.start - 1] == "\n"
        label = _LABEL.match(text, part.start, part.end) if starts_line else None
        part.above = whole.above if label and whole.kind != ITEM else whole.above + own
        if whole.kind == ITEM and not own:
            start, end = name_of(text, whole.start, whole.end, longest)
            own = ((start, min(end, part.end)),)
        elif whole.kind != ITEM and (label := _later_label(text, part) or label):
            own = (label.span(),)


def name_of(text: str, start: int, end: int, longest: int) -> Span:
    """What stands for an item above its later pieces: its first sentence, or its first words."""
    margin = _MARKERS.match(text, start, end)
    assert margin
    line = text[margin.end() : min(end, margin.end() + longest + 1)]
    ends = [found.end() for found in _NAME_END.finditer(line) if found.end() >= _SHORTEST_NAME]
    if len(line) > longest:
        line = line[: ends[0]] if ends else line.rpartition(" ")[0] or line[:longest]
    return start, start + len(text[start : margin.end() + len(line)].rstrip())


def note_parents(
    document: Document, outer: Openers, leaves: list[tuple[int, Piece]], longest: int
) -> None:
    """Tell each leaf which items, wrappers and headings inside items it stands under."""
    text = document.source.text
    first, last = leaves[0][1], leaves[-1][1]
    ends = {w.body_start: w.end for w in document.wrappers_in(first.start, last.end)}
    around: list[tuple[int, int, Span]] = []  # the indentation or the end that closes it, its name
    for _, leaf in leaves:
        prefix = _PREFIX.match(text, leaf.start)
        assert prefix
        indent = len(prefix[0].expandtabs(4))
        while around and (indent <= around[-1][0] or leaf.start >= around[-1][1]):
            around.pop()
        leaf.above = outer + tuple([name for _, _, name in around[-_MOST_PARENTS:]])
        heading = _HEADING_OR_RULE.match(text, prefix.end(), leaf.end)
        if heading and around and around[-1][0] == indent - 1:
            around.pop()  # an earlier heading of this item, as DocFX writes its tabs
            leaf.above = leaf.above[:-1]
        if heading and heading["hashes"]:
            around.append((indent - 1, last.end, name_of(text, leaf.start, heading.end(), longest)))
        elif leaf.kind == kinds.OPENER and leaf.end in ends:
            around.append((-1, ends[leaf.end], name_of(text, leaf.start, leaf.end, longest)))
        elif leaf.kind == ITEM:
            around.append((indent, last.end, name_of(text, leaf.start, leaf.end, longest)))
