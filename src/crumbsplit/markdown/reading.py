"""From text to a document."""

from bisect import bisect_left
from operator import attrgetter

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.top_level import parse_blocks
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.files import (
    file_name,
    file_starts,
    front_matter_parts,
    root_title,
    with_descriptions,
)
from crumbsplit.markdown.front_matter import read_front_matter, title_of
from crumbsplit.markdown.headings.anchors import cite_sections
from crumbsplit.markdown.headings.inference import infer_headings
from crumbsplit.markdown.headings.outline import Headings, Outline, Trail, read_headings
from crumbsplit.markdown.hidden import drop_payloads, hidden_comments
from crumbsplit.markdown.pages.markers import find_markers, unwrap_pages
from crumbsplit.markdown.pages.stitching import stitch_pages
from crumbsplit.markdown.source import read_source, storable
from crumbsplit.markdown.tables.syntaxes import mark_tables
from crumbsplit.markdown.wrappers.dividers import RESTARTS, Divider, in_order
from crumbsplit.markdown.wrappers.opening import Structure
from crumbsplit.markdown.wrappers.pairing import Wrapper, with_wrappers
from crumbsplit.options import Options, Rules


class Reading:
    """A cleaned and parsed text, whose wrappers may still be opened.

    The text continues under the headings in `trail`. `title` is its loader's.
    """

    def __init__(
        self, original: str, name: str | None, options: Options, trail: Trail, title: str | None
    ) -> None:
        source, removed = read_source(original)
        front_matter, start = read_front_matter(source.text, name)
        rules, values = options.rules, front_matter or {}
        parts = front_matter_parts(source.text, 0, start, values, rules.shows_front_matter)
        first, described = parts[0], parts[1:]
        removed += source.located([Removed(0, first.end, "front_matter")]) if front_matter else []
        markers = find_markers(source.text, start, options.page_marker)
        source, fences = (source, []) if start else unwrap_pages(source, markers)
        code = CodeMap(source, start)
        source, payloads = drop_payloads(source, start, code)
        if markers and (fences or payloads):  # the text has moved
            markers = find_markers(source.text, start, options.page_marker)
        source, self._pages, page_breaks = stitch_pages(source, start, markers, code)
        dividers = file_starts(source, start, values, code, rules.shows_front_matter)
        dividers += [] if options.keep_comments else hidden_comments(source, start, code)
        dividers = described + in_order(dividers) if dividers else described
        del code  # it holds a text and its blocks, which may be large
        self.removed = removed + fences + payloads + page_breaks
        self._structure = Structure(source, first.end, dividers, options)
        self._options, self._trail, self._front_matter = options, trail, values
        self._broken_until = start if front_matter is None else 0  # such front matter is text
        self._name = title_of(file_name(name)) if rules.names_documents else ""
        self._title = first.title or (title_of(title) if rules.names_documents else "")
        self._known_headings: dict[str, tuple[int, str]] = {}
        self.document = self._outlined()

    def open(self, wrappers: list[Wrapper]) -> None:
        self._structure.open(wrappers)
        self.document = self._outlined()

    def finished(self) -> Document:
        """With anchors, which are numbered across all the headings that have come out."""
        cite_sections(self.document.sections, self.document.source, self._options.anchors)
        return with_descriptions(self.document, self._structure.dividers)

    def _outlined(self) -> Document:
        structure, options = self._structure, self._options
        source, blocks = structure.source, structure.blocks()
        text = source.text
        if self._broken_until:
            blocks = [Block(kinds.PARAGRAPH, 0, len(text[: self._broken_until].rstrip())), *blocks]
        headings = read_headings(text, blocks, self._known_headings)
        if options.infer_headings:
            blocks, headings = infer_headings(text, blocks, headings)
        outline = _outline(
            blocks,
            headings,
            self._trail,
            self._title,
            self._name,
            structure.dividers,
            options.rules,
        )
        span = source.extent(blocks[0].start, blocks[-1].end) if blocks else (0, 0)
        document = Document(
            source,
            blocks,
            outline.sections,
            self._front_matter,
            self._pages,
            span,
            structure.wrappers,
        )
        document.trail = outline.trail
        return document


def read_verbatim(original: str) -> Document:
    """Parse a text without cleaning it, for output that must keep all of it."""
    source, _ = read_source(original)
    text = source.text
    blocks, wrappers = with_wrappers(text, parse_blocks(text, read_front_matter(text, None)[1]))
    blocks = mark_tables(text, blocks)
    sections = Outline(blocks, read_headings(text, blocks, {}), (), ()).sections
    return Document(source, blocks, sections, {}, None, (0, len(original)), wrappers)


def _outline(
    blocks: list[Block],
    headings: Headings,
    trail: Trail,
    title: str,
    name: str,
    dividers: list[Divider],
    rules: Rules,
) -> Outline:
    """`title` and `name` are those of the first file."""
    h1s = [block for block, heading in headings.items() if heading[0] == 1]
    turns = [divider for divider in dividers if divider.turn] if dividers else dividers
    for index in range(len(turns) - 1, -1, -1):
        if (file := turns[index]).turn == RESTARTS:
            first = bisect_left(h1s, file.start, key=attrgetter("start"))
            root = root_title(file.title, "", h1s[first:], headings, rules.shows_front_matter)
            turns[index], h1s[first:] = file._replace(title=storable(root)), []
    root = root_title(title, name, h1s, headings, rules.shows_front_matter)
    if trail or root:
        trail = tuple([(level, storable(title)) for level, title in trail or ((0, root),)])
    return Outline(blocks, headings, trail, turns)
