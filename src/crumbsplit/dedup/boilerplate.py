"""Menus, notices and footers: blocks made of lines that a corpus's documents share.

Lines are compared, not blocks, since a menu differs a little from page to page.
"""

import posixpath
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

from crumbsplit.chunk import Removed
from crumbsplit.dedup.repeats import ends_in_question
from crumbsplit.dedup.sections import MIN_CHARS
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.markdown.lead_ins import ends_in_colon, leads_into
from crumbsplit.markdown.patterns import compile_pattern

_LINK = compile_pattern(r"\[([^\[\]]*+)\]\([ ]*+([^()\s]*+)[^()]*+\)")
_ABSOLUTE = compile_pattern(r"/|[A-Za-z][\w+.-]*+:")
_PAGE_ENDING = compile_pattern(r"(?:/_?index)?(?:\.(?:mdx?|html?))?/?\Z")
_FIELD = compile_pattern(r"[^:：]{1,40}+[:：]")
_BRACKETED = compile_pattern(r"\[([^\[\]]++)\](?!\()")
_LETTER = compile_pattern(r"[^\W\d_]")
_CANDIDATES = frozenset(
    {
        kinds.PARAGRAPH,
        kinds.LIST,
        kinds.QUOTE,
        kinds.HTML,
        kinds.IMAGE,
        kinds.CONTAINER,
        kinds.HEADING,
    }
)

SAMPLED_DOCUMENTS = 500
_FEWEST_DOCUMENTS = 3
_MENU_SHARE = 0.5  # of the documents
_TEXT_SHARE = 0.8  # what only some documents say tells them from the others
_FEWEST_MENU_ENTRIES = 3
_OWN_SHARE_OF_MENU = 0.2

_Position = tuple[str, int]  # a document's name, and an offset in its input


class Line(NamedTuple):
    words: str
    field: str  # the "Price:" of "Price: $49"
    linked: str  # the words with their targets, if there are any
    is_entry: bool  # nothing but links
    leads_here: bool  # an entry for this very document

    def forms(self) -> list[str]:
        return [self.words, *filter(None, [self.field, self.linked])]

    def labels(self) -> list[str]:
        """Of the link definitions that it may use, or is."""
        return _BRACKETED.findall(self.words.casefold())

    @property
    def is_definition(self) -> bool:
        return self.words.startswith("[") and "]:" in self.words


def lines_of(text: str, block: Block, name: str) -> list[Line]:
    """No lines for code and tables, which never go."""
    if block.kind not in _CANDIDATES:
        return []
    name = name.replace("\\", "/")
    lines = [_read(line, name) for line in text[block.start : block.end].split("\n")]
    return [line for line in lines if line.words or line.linked]


def _read(line: str, name: str) -> Line:
    words = " ".join(_LINK.sub(r"\1", line).split())
    found = _FIELD.match(words)
    field = f"\n{found[0]}" if found else ""
    targets = [target for _, target in _LINK.findall(line)]
    if not targets:
        return Line(words, field, "", False, False)
    resolved = [_resolved(target, name) for target in targets]
    is_entry = not _LETTER.search(_LINK.sub("", line)) and "![" not in line
    leads_here = is_entry and not field and all(_page(target) == _page(name) for target in resolved)
    return Line(words, field, "\n".join([words, *resolved]), is_entry, leads_here)


def _resolved(target: str, name: str) -> str:
    if _ABSOLUTE.match(target):
        return target
    if target[:1] in "#":
        return name + target
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), target))


def _page(path: str) -> str:
    """What a page's file and its address have in common."""
    return _PAGE_ENDING.sub("", path.partition("#")[0]).rpartition("/")[2]


@dataclass(frozen=True, slots=True)
class Boilerplate:
    total: int
    counts: dict[str, int]  # of the documents with each recurring form of a line
    keepers: dict[str, _Position]  # and the block that has it in the first of them

    @classmethod
    def learn(cls, documents: Iterable[tuple[str, Document]]) -> "Boilerplate":
        counts: Counter[int] = Counter()
        first_seen: dict[int, _Position] = {}
        recurring: list[str] = []
        total = 0
        for name, document in documents:
            total += 1
            source = document.source
            positions: dict[str, _Position] = {}
            for block in reversed(document.blocks):  # so that a form's first block wins
                position = name, source.extent(*block.span)[0]
                for line in lines_of(source.text, block, name):
                    positions.update(dict.fromkeys(line.forms(), position))
            for form, position in positions.items():
                key = hash(form)  # only lines that recur are worth their memory
                counts[key] += 1
                first_seen.setdefault(key, position)
                if counts[key] == 2:
                    recurring.append(form)
        return cls(
            total,
            {form: counts[hash(form)] for form in recurring},
            {form: first_seen[hash(form)] for form in recurring},
        )

    def drop_from(self, document: Document, name: str | None) -> tuple[Document, list[Removed]]:
        text = document.source.text
        blocks = [block for block in document.blocks if block.kind not in kinds.NOISE]
        lines = [lines_of(text, block, name or "") for block in blocks]
        own_targets = {
            label
            for line in chain.from_iterable(lines)
            if line.is_definition and not self._is_shared(line, _MENU_SHARE)
            for label in line.labels()[:1]
        }
        common = [
            self._is_common(some) and all(own_targets.isdisjoint(line.labels()) for line in some)
            for some in lines
        ]
        own = [at for at, b in enumerate(blocks) if not common[at] and b.kind != kinds.HEADING]
        going: set[Block] = set()
        for is_common, indexes in groupby(range(len(blocks)), lambda at: common[at]):
            run = _less_what_others_need(text, blocks, lines, list(indexes)) if is_common else []
            if not run or any(
                kept == name for at in run for kept, _ in self._keepers_of(lines[at])
            ):
                continue
            # Amid the document's own text, common lines are its structure or its steps.
            if own and own[0] < run[0] and run[-1] < own[-1]:
                run = [at for at in run if _is_menu(lines[at])]
                if sum(blocks[at].end - blocks[at].start for at in run) < MIN_CHARS:
                    continue
            going.update(blocks[at] for at in run)
        going -= _needed_headings(document.sections, going)
        removed = [Removed(b.start, b.end, "boilerplate") for b in blocks if b in going]
        return document.without(going), document.source.located(removed)

    def kept_at(self, dropped: str, name: str) -> _Position | None:
        """Where a block that was dropped from `name` stays. Of a menu, where most of it does."""
        lines = lines_of(dropped, Block(kinds.PARAGRAPH, 0, len(dropped)), name)
        votes = Counter(self._keepers_of(lines))
        return max(votes, key=votes.__getitem__, default=None)

    def _is_common(self, lines: list[Line]) -> bool:
        if not _is_menu(lines):
            return bool(lines) and all(self._is_shared(line, _TEXT_SHARE) for line in lines)
        odd = [line for line in lines if not self._is_shared(line, _MENU_SHARE)]
        if sum(len(line.words) for line in odd) > _OWN_SHARE_OF_MENU * sum(
            len(line.words) for line in lines
        ):
            return False
        return all(line.leads_here or self._is_submenu_entry(line) for line in odd)

    def _is_shared(self, line: Line, share: float) -> bool:
        count = self.counts.get(line.words, 0)
        if count < max(_FEWEST_DOCUMENTS, share * self.total):
            return False
        if self.counts.get(line.field, 0) > count:  # another document gives it another value
            return False
        # A menu often does not link the current page.
        return not line.linked or self.counts.get(line.linked, 0) >= max(2, _TEXT_SHARE * count - 1)

    def _is_submenu_entry(self, line: Line) -> bool:
        """A link that the pages of one part of the site have."""
        count = self.counts.get(line.words, 0)
        return line.is_entry and self.counts.get(line.linked, 0) >= max(2, count - 1)

    def _keepers_of(self, lines: list[Line]) -> list[_Position]:
        forms = [line.words for line in lines]
        if not _is_menu(lines):  # the first document with these words may link elsewhere
            forms += [line.linked for line in lines if line.linked]
        return [self.keepers[form] for form in forms if form in self.keepers]


def _is_menu(lines: list[Line]) -> bool:
    entries = sum(line.is_entry for line in lines)
    return entries >= _FEWEST_MENU_ENTRIES and 2 * entries > len(lines)


def _less_what_others_need(
    text: str, blocks: list[Block], lines: list[list[Line]], run: list[int]
) -> list[int]:
    """Take from a run of common blocks the answer to what precedes it, and what leads on."""
    first, stop = run[0], run[-1] + 1
    while first < stop < len(blocks):
        last, after = blocks[stop - 1], blocks[stop]
        if after.kind == kinds.HEADING or not (
            ends_in_question(text, last) or leads_into(text, last, after.kind)
        ):
            break
        stop -= 1
    if first:
        before = blocks[first - 1]
        end = first
        while end < stop and blocks[end].kind != kinds.HEADING and not _is_menu(lines[end]):
            end += 1
        # All that stands under a heading of the document's own is what it says on that subject.
        is_whole_body = before.kind == kinds.HEADING and (
            end < run[-1] + 1 or end == len(blocks) or blocks[end].kind == kinds.HEADING
        )
        is_led_into = ends_in_colon(text, before) or ends_in_question(text, before)
        if is_whole_body or is_led_into or leads_into(text, before, blocks[first].kind):
            first = max(end, first + is_led_into)
    return list(range(first, stop))


def _needed_headings(sections: list[TreeSection], going: set[Block]) -> set[Block]:
    """A heading stays while anything under it stays."""
    needed = set()
    for section in sections:
        stays = section.heading is not None and section.heading not in going
        if stays or any(b not in going and b.kind not in kinds.NOISE for b in section.body):
            above: TreeSection | None = section
            while above and above.heading:
                needed.add(above.heading)
                above = above.parent
    return needed
