"""From text to a document."""

from bisect import bisect_right
from urllib.parse import unquote

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.top_level import parse_blocks
from crumbsplit.markdown.dividers import RESTARTS, Divider
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.front_matter import read_front_matter, title_of
from crumbsplit.markdown.headings.anchors import cite_sections
from crumbsplit.markdown.headings.inference import infer_headings
from crumbsplit.markdown.headings.outline import Headings, Trail, outline, read_headings
from crumbsplit.markdown.pages.stitching import stitch_pages
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.payloads import drop_payloads
from crumbsplit.markdown.source import read_source, storable
from crumbsplit.markdown.structure import read_structure
from crumbsplit.markdown.tables.syntaxes import mark_tables
from crumbsplit.options import Options

_AFTER_PATH = compile_pattern(r"[?#].*")
_SUFFIX = compile_pattern(r"\.[A-Za-z][A-Za-z0-9]{0,7}\Z")


def read_document(
    original: str, name: str | None, options: Options, trail: Trail, title: str | None = None
) -> tuple[Document, list[Removed]]:
    """Clean and parse a text that continues under the headings in `trail`.

    `title` is its loader's, for the preset to fall back on.
    """
    source, bom = read_source(original)
    front_matter, start = read_front_matter(source.text, name)
    preamble = source.located([Removed(0, start, "front_matter")]) if front_matter else []
    source, payloads = drop_payloads(source, start)
    source, pages, page_breaks = stitch_pages(source, start, options.page_marker)

    source, blocks, dividers = read_structure(source, start, front_matter or {}, options)
    text = source.text
    if front_matter is None:
        blocks.insert(0, Block(kinds.PARAGRAPH, 0, len(text[:start].rstrip())))
    if options.infer_headings:
        blocks, headings = infer_headings(text, blocks)
    else:
        headings = read_headings(text, blocks)

    turns = [divider for divider in dividers if divider.turn] if dividers else dividers
    turns, has_h1 = _without_needless_titles(turns, headings)
    if not trail and not has_h1:
        fallbacks = [title, _file_stem(name)] if options.rules.names_documents else []
        trail = _root([front_matter.get("title") if front_matter else None, *fallbacks])
    trail = tuple((level, storable(title)) for level, title in trail) if trail else ()
    sections = outline(blocks, headings, trail, turns)
    cite_sections(sections, source, options.anchors)
    span = source.extent(blocks[0].start, blocks[-1].end) if blocks else (0, 0)
    document = Document(source, blocks, sections, front_matter or {}, pages, span)
    return document, bom + preamble + payloads + page_breaks


def read_verbatim(original: str) -> Document:
    """Parse a text without cleaning it, for output that must keep all of it."""
    source, _ = read_source(original)
    _, start = read_front_matter(source.text, None)
    blocks = mark_tables(source.text, parse_blocks(source.text, start))
    sections = outline(blocks, read_headings(source.text, blocks))
    return Document(source, blocks, sections, {}, None, (0, len(original)))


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
