"""Menus, notices and footers: blocks made of lines that most of a corpus's documents share.

Lines are compared, not blocks, since a menu differs a little from page to page.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from crumbsplit.chunk import Removed
from crumbsplit.dedup.sections import MIN_CHARS
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.headings.outline import Section

SAMPLED_DOCUMENTS = 500
_FEWEST_DOCUMENTS = 3
_SHARE_OF_DOCUMENTS = 0.5
_SHARE_OF_BLOCK = 0.8

_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()]*+\)")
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


@dataclass(frozen=True, slots=True)
class Boilerplate:
    keepers: dict[str, str]  # each common line, and the first sampled document that has it

    @classmethod
    def learn(cls, documents: Iterable[tuple[str, Document]]) -> "Boilerplate":
        counts: Counter[int] = Counter()
        first_seen: dict[int, str] = {}
        repeated: dict[int, str] = {}
        total = 0
        for name, document in documents:
            total += 1
            blocks = [b for b in document.blocks if b.kind in _CANDIDATES]
            for line in {line for block in blocks for line, _ in _lines(document, block)}:
                key = hash(line)  # only lines that recur are worth their memory
                counts[key] += 1
                first_seen.setdefault(key, name)
                if counts[key] == _FEWEST_DOCUMENTS:
                    repeated[key] = line
        least = _SHARE_OF_DOCUMENTS * total
        return cls(
            {line: first_seen[key] for key, line in repeated.items() if counts[key] >= least}
        )

    def drop_from(self, document: Document, name: str | None) -> tuple[Document, list[Removed]]:
        blocks = [block for block in document.blocks if block.kind not in kinds.NOISE]
        going: set[Block] = set()
        for is_common, grouped in groupby(blocks, lambda block: self._is_common(document, block)):
            run = list(grouped)
            # Short common lines amid the text are its structure, such as "Returns:".
            is_at_edge = run[0] == blocks[0] or run[-1] == blocks[-1]
            if is_common and (is_at_edge or sum(b.end - b.start for b in run) >= MIN_CHARS):
                keepers = {self.keepers.get(line) for b in run for line, _ in _lines(document, b)}
                if name not in keepers:
                    going.update(run)
        going -= _needed_headings(document.sections, going)
        removed = [Removed(b.start, b.end, "boilerplate") for b in blocks if b in going]
        return document.without(going), document.source.located(removed)

    def _is_common(self, document: Document, block: Block) -> bool:
        if block.kind not in _CANDIDATES:
            return False
        lines = _lines(document, block)
        odd = [(line, is_link) for line, is_link in lines if line not in self.keepers]
        odd_size = sum(len(line) for line, _ in odd)
        if odd_size > (1 - _SHARE_OF_BLOCK) * sum(len(line) for line, _ in lines):
            return False
        # A menu may have entries of its own, but a sentence of its own is the article's.
        return len(odd) < len(lines) and all(is_link or len(line) < 60 for line, is_link in odd)


def _lines(document: Document, block: Block) -> list[tuple[str, bool]]:
    """Each line's words, and whether it has a link. The current page's entry often has none."""
    lines = []
    for line in document.source.text[block.start : block.end].split("\n"):
        label, links = _LINK.subn(r"\1", line) if block.kind != kinds.IMAGE else (line, 0)
        if words := " ".join(label.split()):
            lines.append((words, links > 0))
    return lines


def _needed_headings(sections: list[Section], going: set[Block]) -> set[Block]:
    """A heading stays while anything under it stays."""
    needed = set()
    for section in sections:
        stays = section.heading is not None and section.heading not in going
        if stays or any(b not in going and b.kind not in kinds.NOISE for b in section.body):
            above: Section | None = section
            while above and above.heading:
                needed.add(above.heading)
                above = above.parent
    return needed
