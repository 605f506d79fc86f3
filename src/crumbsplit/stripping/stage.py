"""Strip a document's blocks. Packing then measures and cuts the stripped text."""

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.leaves import leaves_pre_open
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.inline.components import Components
from crumbsplit.markdown.inline.links import Definitions
from crumbsplit.markdown.inline.reader import Inline
from crumbsplit.markdown.inline.spacing import settle
from crumbsplit.markdown.offsets import Edit, Rewrite, apply_edits
from crumbsplit.stripping.blocks import read_block
from crumbsplit.stripping.shortcuts import shortcut


def strip_markup(document: Document) -> tuple[Document, list[Removed]]:
    text, blocks = document.source.text, document.blocks
    edits = Stripper(document).edits()
    rewrites = {b: Rewrite(text, b.start, b.end, found) for b, found in edits.items()}
    going = {b for b, new in rewrites.items() if not new.content and b.kind != kinds.HEADING}
    removed = [Removed(block.start, block.end, "markup") for block in blocks if block in going]
    # Blocks that would be blank keep their text until they are cut out, so no span takes them in.
    stripped = document.rewritten({block: new for block, new in rewrites.items() if new.content})
    twins = [twin for block, twin in zip(blocks, stripped.blocks, strict=True) if block in going]
    stripped = stripped.closed_up(twins)
    if stripped is not document:
        stripped.unstripped = document.source
    return stripped, document.source.located(removed)


class Stripper:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._text = document.source.text
        self._components = Components(
            self._text, lambda: [w.mark for w in document.wrappers if w.is_open]
        )
        self._definitions = Definitions(self._text, document.blocks)
        self._known: dict[tuple[str, str], list[Edit]] = {}  # wrappers and notes tend to repeat

    def edits(self) -> dict[Block, list[Edit]]:
        """For each block with markup, the edits that take it out, in order."""
        return {
            block: edits
            for block, kind in self._with_markup()
            if (edits := self._edits(kind, block.start, block.end))
        }

    def text_of(self, start: int, end: int) -> str:
        """A wrapper, stripped."""
        return Rewrite(self._text, start, end, self._edits(kinds.CONTAINER, start, end)).content

    def links(self) -> list[tuple[int, str, str]]:
        """In order, where each link stood in the caller's text, its plain text, and its target."""
        links = []
        for block, kind in self._with_markup():
            source = self._text[block.start : block.end]
            if "]" not in source and "<a" not in source.lower():
                continue
            inline = self._read(kind, source, block.start)
            for low, high, target in inline.links:
                label = " ".join(inline.text[low:high].split())
                edits = settle(label, self._read(kinds.PARAGRAPH, label, 0).edits)
                start, _ = self._document.source.extent(block.start + low, block.start + high + 1)
                links.append((start, apply_edits(label, 0, len(label), edits).strip(), target))
        return sorted(links)

    def _with_markup(self) -> list[tuple[Block, str]]:
        """The blocks that may have any, each with the kind to read it as."""
        text, found = self._text, []
        code_end, last_closer = 0, text.rfind("</pre>")
        for block in self._document.blocks:
            kind = block.kind
            if kind == kinds.CODE and text[block.start] == "<":
                kind = kinds.HTML  # the tags of a <pre> are no part of its code
            if kind in kinds.VERBATIM or block.start < code_end:
                continue
            if (
                kind == kinds.HTML
                and block.end <= last_closer
                and leaves_pre_open(text, *block.span)
            ):
                code_end = text.find("</pre>", block.end) + len("</pre>")
            else:
                found.append((block, kind))
        return found

    def _edits(self, kind: str, start: int, end: int) -> list[Edit]:
        edits = shortcut(self._text, kind, start, end, self._definitions.labels)
        if edits is None:
            source = self._text[start:end]
            # Formatters put a long tag's last bracket on a line of its own, which makes a quote.
            if kind == kinds.QUOTE and source.strip() == ">":
                return [(start, end, "")]
            if kind == kinds.PARAGRAPH and self._text.startswith("\n>", end) and source[0] == "<":
                edits = self._edits(kinds.MARKER, start, end + len("\n>"))
                return [(low, min(high, end), new) for low, high, new in edits if low < end]
            if (kind, source) not in self._known:
                self._known[kind, source] = settle(source, self._read(kind, source, start).edits)
            edits = [(start + a, start + b, new) for a, b, new in self._known[kind, source]]
        return edits

    def _read(self, kind: str, source: str, start: int) -> Inline:
        may_wrap = kind != kinds.PARAGRAPH and ("<" in source or "{" in source)
        inside = self._document.wrappers_in(start, start + len(source)) if may_wrap else []
        wrappers = [wrapper.moved(lambda position, _: position - start) for wrapper in inside]
        return read_block(kind, source, wrappers, self._definitions, self._components)
