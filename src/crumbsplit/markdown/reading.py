"""From text to a document."""

from bisect import bisect_right
from collections.abc import Callable
from urllib.parse import unquote

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.top_level import parse_blocks
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.comments import hidden_comments
from crumbsplit.markdown.dividers import RESTARTS, Divider, in_order
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.front_matter import read_front_matter, title_of
from crumbsplit.markdown.headings.anchors import cite_sections
from crumbsplit.markdown.headings.inference import infer_headings
from crumbsplit.markdown.headings.outline import Headings, Outline, Trail, read_headings
from crumbsplit.markdown.inline.links import Definitions
from crumbsplit.markdown.joined import file_starts
from crumbsplit.markdown.opening import DEEPEST, Fits, wrappers_to_open
from crumbsplit.markdown.pages.markers import unwrap_pages
from crumbsplit.markdown.pages.stitching import stitch_pages
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.payloads import drop_payloads
from crumbsplit.markdown.source import read_source, storable
from crumbsplit.markdown.structure import Structure
from crumbsplit.markdown.tables.syntaxes import mark_tables
from crumbsplit.markdown.wrappers import find_wrappers, join_wrappers
from crumbsplit.options import Options

_AFTER_PATH = compile_pattern(r"[?#].*")
_SUFFIX = compile_pattern(r"\.[A-Za-z][A-Za-z0-9]{0,7}\Z")


def read_document(
    original: str,
    name: str | None,
    options: Options,
    fit_test: Callable[[Document], Fits],
    trail: Trail = (),
    title: str | None = None,
) -> tuple[Document, list[Removed]]:
    """Clean and parse a text that continues under the headings in `trail`.

    `title` is its loader's, for the preset to fall back on.
    """
    source, removed = read_source(original)
    front_matter, start = read_front_matter(source.text, name)
    removed += source.located([Removed(0, start, "front_matter")]) if front_matter else []
    source, fences = (source, []) if start else unwrap_pages(source, options.page_marker)
    code = CodeMap(source, start)
    source, payloads = drop_payloads(source, start, code)
    source, pages, page_breaks = stitch_pages(source, start, options.page_marker, code)
    dividers = file_starts(source, start, front_matter or {}, code)
    dividers += [] if options.keep_comments else hidden_comments(source, start, code)
    structure = Structure(source, start, in_order(dividers) if dividers else dividers)
    titles = [front_matter.get("title") if front_matter else None]
    titles += [title, _file_stem(name)] if options.rules.names_documents else []

    # Opening a wrapper brings out its headings, which changes the room for the wrappers inside.
    for rounds_left in range(DEEPEST, -1, -1):
        source, blocks = structure.source, structure.blocks()
        text = source.text
        if front_matter is None:
            blocks = [Block(kinds.PARAGRAPH, 0, len(text[:start].rstrip())), *blocks]
        definitions = Definitions(text, blocks)
        headings = read_headings(text, blocks, definitions)
        if options.infer_headings:
            blocks, headings = infer_headings(text, blocks, headings)
        outline = _outline(blocks, headings, trail, titles, structure.dividers)
        span = source.extent(blocks[0].start, blocks[-1].end) if blocks else (0, 0)
        document = Document(
            source,
            blocks,
            outline.sections,
            front_matter or {},
            pages,
            span,
            structure.wrappers,
            definitions,
        )
        chosen = wrappers_to_open(document, fit_test(document)) if structure.wrappers else []
        if not (chosen and rounds_left):
            break
        structure.open(chosen)
    document.trail = outline.trail
    cite_sections(document.sections, source, options.anchors)
    return document, removed + fences + payloads + page_breaks


def read_verbatim(original: str) -> Document:
    """Parse a text without cleaning it, for output that must keep all of it."""
    source, _ = read_source(original)
    text = source.text
    blocks = parse_blocks(text, read_front_matter(text, None)[1])
    wrappers = find_wrappers(text, blocks)
    blocks = mark_tables(text, join_wrappers(text, blocks, wrappers, []))
    definitions = Definitions(text, blocks)
    sections = Outline(blocks, read_headings(text, blocks, definitions), (), ()).sections
    return Document(source, blocks, sections, {}, None, (0, len(original)), wrappers, definitions)


def _outline(
    blocks: list[Block],
    headings: Headings,
    trail: Trail,
    titles: list[object],
    dividers: list[Divider],
) -> Outline:
    turns = [divider for divider in dividers if divider.turn]
    turns, has_h1 = _without_needless_titles(turns, headings)
    if not trail and not has_h1:
        trail = _root(titles)
    trail = tuple([(level, storable(title)) for level, title in trail])
    return Outline(blocks, headings, trail, turns)


def _without_needless_titles(
    turns: list[Divider], headings: Headings
) -> tuple[list[Divider], bool]:
    """A file with an H1 needs no title from its front matter. Also tells if the first has one."""
    if not turns:
        return turns, any(level == 1 for level, _ in headings.values())
    starts = [turn.start for turn in turns if turn.turn == RESTARTS]
    titled = {bisect_right(starts, b.start) for b, (level, _) in headings.items() if level == 1}
    return [
        turn._replace(title="")
        if turn.turn == RESTARTS and bisect_right(starts, turn.start) in titled
        else turn._replace(title=storable(turn.title))
        for turn in turns
    ], 0 in titled


def _root(titles: list[object]) -> Trail:
    """The first title that there is, above every heading."""
    for title in titles:
        if words := title_of(title):
            return ((0, words),)
    return ()


def _file_stem(source: str | None) -> str | None:
    """Of a path or a URL. The command calls standard input `-`."""
    if not source or source == "-":
        return None
    path = unquote(_AFTER_PATH.sub("", source)) if "://" in source else source
    return _SUFFIX.sub("", path.replace("\\", "/").rstrip("/").rpartition("/")[2])
