"""From text to a document."""

from bisect import bisect_left
from collections.abc import Callable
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
    file_under_h1s,
    front_matter_parts,
    root_title,
    with_descriptions,
)
from crumbsplit.markdown.front_matter import read_front_matter, title_of
from crumbsplit.markdown.headings.anchors import give_anchors, give_spans
from crumbsplit.markdown.headings.inference import infer_headings
from crumbsplit.markdown.headings.outline import (
    Headings,
    Outline,
    Trail,
    find_footnotes,
    read_headings,
)
from crumbsplit.markdown.hidden import drop_payloads, hidden_comments
from crumbsplit.markdown.pages.markers import find_markers, unwrap_pages
from crumbsplit.markdown.pages.stitching import stitch_pages
from crumbsplit.markdown.source import read_source, storable
from crumbsplit.markdown.tables.syntaxes import mark_tables
from crumbsplit.markdown.wrappers.dividers import CLOSES, OPENS, RESTARTS, Divider, in_order
from crumbsplit.markdown.wrappers.opening import BlockStructure
from crumbsplit.markdown.wrappers.pairing import Wrapper, with_wrappers
from crumbsplit.options import Options

_DEEPEST_WRAPPER = 8


def read_document(
    text: str,
    name: str | None,
    options: Options,
    trail: Trail,
    title: str | None,
    wrappers_to_open: Callable[[Document, Options], list[Wrapper]],
    keeps_h1_lines: Callable[[Document, Options], bool],
) -> tuple[Document, list[Removed]]:
    """The text continues under the headings in `trail`, and `title` is its loader's.

    The two functions answer what depends on the size of a chunk.
    """
    reading = _Reading(text, name, options, trail, title)
    document = reading.outlined()
    # Opening a wrapper brings out its headings, which changes the room for the wrappers inside.
    for _ in range(_DEEPEST_WRAPPER):
        if not (document.wrappers and (chosen := wrappers_to_open(document, options))):
            break
        reading.structure.open(chosen)
        document = reading.outlined()
    keeps_lines = keeps_h1_lines(document, options)
    give_anchors(document.sections, document.source.text, options.anchors)
    h1_lines = file_under_h1s(document, keeps_lines)
    give_spans(document.sections, document.source)
    return with_descriptions(document, reading.structure.dividers, h1_lines), reading.removed


class _Reading:
    """A cleaned and parsed text, whose wrappers may still be opened."""

    def __init__(
        self, original: str, name: str | None, options: Options, trail: Trail, title: str | None
    ) -> None:
        source, removed = read_source(original)
        front_matter, start = read_front_matter(source.text, name)
        values = front_matter or {}
        parts = front_matter_parts(source.text, 0, start, values)
        first, described = parts[0], parts[1:]
        removed += source.located([Removed(0, first.end, "front_matter")]) if front_matter else []
        markers = find_markers(source.text, start, options.page_marker)
        source, fences = (source, []) if start else unwrap_pages(source, markers)
        code = CodeMap(source, start)
        source, payloads = drop_payloads(source, start, code)
        if markers and (fences or payloads):  # the text has moved
            markers = find_markers(source.text, start, options.page_marker)
        slides = [m.end for m in markers if m.is_slide and not code.holds(source, m.start)]
        paged = source
        source, self._pages, page_breaks = stitch_pages(source, start, markers, code)
        # No heading outlasts its slide.
        starts = [source.move_from(paged)(at, False) for at in slides]
        dividers = [Divider(at, at, "", turn) for at in starts for turn in (CLOSES, OPENS)]
        dividers += file_starts(source, start, values, code)
        dividers += [] if options.keep_comments else hidden_comments(source, start, code)
        dividers = described + in_order(dividers) if dividers else described
        del code  # it holds a text and its blocks, which may be large
        self.removed = removed + fences + payloads + page_breaks
        self.structure = BlockStructure(source, first.end, dividers, options)
        self._options, self._trail, self._front_matter = options, trail, values
        self._broken_until = start if front_matter is None else 0  # such front matter is text
        self._name = title_of(file_name(name))
        self._title, self._loaders_title = first.title, title_of(title)
        self._known_headings: dict[str, tuple[int, str]] = {}

    def outlined(self) -> Document:
        structure, options = self.structure, self._options
        source, blocks = structure.source, structure.blocks()
        text = source.text
        if self._broken_until:
            blocks = [Block(kinds.PARAGRAPH, 0, len(text[: self._broken_until].rstrip())), *blocks]
        headings = read_headings(text, blocks, self._known_headings)
        if options.infer_headings:
            blocks, headings = infer_headings(text, blocks, headings)
        blocks, footnotes = find_footnotes(text, blocks)
        trail, turns = self._roots(headings)
        outline = Outline(blocks, headings, trail, turns, footnotes)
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

    def _roots(self, headings: Headings) -> tuple[Trail, list[Divider]]:
        """What stands above the first file's headings, and the turns with each later file's."""
        h1s = [block for block, heading in headings.items() if heading[0] == 1]
        turns = [divider for divider in self.structure.dividers if divider.turn]
        for index in range(len(turns) - 1, -1, -1):
            if (file := turns[index]).turn == RESTARTS:
                first = bisect_left(h1s, file.start, key=attrgetter("start"))
                root = root_title(file.title, "", h1s[first:], headings)
                turns[index], h1s[first:] = file._replace(title=storable(root)), []
        # A loader's title is often a site's or a program's, and a single H1 is the better one.
        title = self._title or (self._loaders_title if len(h1s) != 1 else "")
        root = root_title(title, self._name, h1s, headings)
        trail = self._trail or (((0, root),) if root else ())
        return tuple([(level, storable(title)) for level, title in trail]), turns


def read_verbatim(original: str) -> Document:
    """Parse a text without cleaning it, for output that must keep all of it."""
    source, _ = read_source(original)
    text = source.text
    blocks, wrappers = with_wrappers(text, parse_blocks(text, read_front_matter(text, None)[1]))
    blocks = mark_tables(text, blocks)
    sections = Outline(blocks, read_headings(text, blocks, {}), (), (), {}).sections
    return Document(source, blocks, sections, {}, None, (0, len(original)), wrappers)
