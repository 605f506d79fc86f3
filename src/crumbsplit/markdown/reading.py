"""From text to a document."""

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.top_level import LONGEST_HEADING, parse_blocks
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.front_matter import read_front_matter
from crumbsplit.markdown.headings.inference import infer_headings
from crumbsplit.markdown.headings.outline import outline, read_headings
from crumbsplit.markdown.pages.stitching import stitch_pages
from crumbsplit.markdown.payloads import drop_payloads
from crumbsplit.markdown.source import read_source, storable
from crumbsplit.options import Options
from crumbsplit.result import Trail


def read_document(
    original: str, name: str | None, options: Options, trail: Trail
) -> tuple[Document, list[Removed]]:
    """Clean and parse a text that continues under the headings in `trail`."""
    source, bom = read_source(original)
    front_matter, start = read_front_matter(source.text, name)
    preamble = source.located([Removed(0, start, "front_matter")]) if front_matter else []
    source, payloads = drop_payloads(source, start)
    source, pages, page_breaks = stitch_pages(source, start, options.page_marker)

    text = source.text
    blocks = parse_blocks(text, start)
    if front_matter is None:
        blocks.insert(0, Block(kinds.PARAGRAPH, 0, len(text[:start].rstrip())))
    if options.infer_headings:
        blocks, headings = infer_headings(text, blocks)
    else:
        headings = read_headings(text, blocks)

    title = front_matter.get("title") if front_matter else None
    if type(title) in (str, int, float) and all(level > 1 for level, _ in headings.values()):
        trail = trail or ((0, " ".join(str(title)[:LONGEST_HEADING].split())),)
    trail = tuple((level, storable(title)) for level, title in trail) if trail else ()
    document = Document(source, blocks, outline(blocks, headings, trail), front_matter or {}, pages)
    return document, bom + preamble + payloads + page_breaks


def read_verbatim(original: str) -> Document:
    """Parse a text without cleaning it, for output that must keep all of it."""
    source, _ = read_source(original)
    _, start = read_front_matter(source.text, None)
    blocks = parse_blocks(source.text, start)
    return Document(source, blocks, outline(blocks, read_headings(source.text, blocks)), {}, None)
