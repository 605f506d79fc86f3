"""From any text to a document: one block for each section, with nothing taken out.

A title names its section's chunks, and its line also stays in the first of them.
"""

from collections.abc import Iterator
from typing import Final

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.document import Document, whole_lines
from crumbsplit.markdown.files import file_name, file_suffix, root_title
from crumbsplit.markdown.front_matter import title_of
from crumbsplit.markdown.headings.anchors import give_anchors, give_spans
from crumbsplit.markdown.headings.outline import Headings, Outline, Trail, TreeSection
from crumbsplit.markdown.pages.markers import PageNumbers, find_markers
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import read_source, storable
from crumbsplit.options import Options
from crumbsplit.plain.choice import ASCIIDOC, RESTRUCTURED, SHEETS, looks_like_code, names_code

_LONGEST_TITLE: Final = 100
_DEEPEST: Final = 6
_UNDERLINE = compile_pattern(r"\n(([-=~^\"*+#`])\2{2,}+)[ \t\r]*+(?![^\n])")
_ASCIIDOC_LINE = compile_pattern(
    r"(?m)^(?:(-{4,}+|\.{4,}+|/{4,}+|\+{4,}+|```)(?s:.*?)(?:^\1\r?$|\Z)"  # a listing has no titles
    r"|(?P<marks>={1,6}+)[ ]++(?P<title>\S.*+))"
)
_SHEET_HEADER = compile_pattern(r"(?!.*:[ ])[^\n,;\t]*+[,;\t][^\r\n]*+")


def read_plain(
    original: str, name: str | None, options: Options, trail: Trail, title: str | None
) -> tuple[Document, list[Removed]]:
    """The text continues under the headings in `trail`, and `title` is its loader's."""
    source, removed = read_source(original, keeps_line_ends=True)
    text, suffix = source.text, file_suffix(name) if name else ""
    headings: Headings = {}
    if suffix in ASCIIDOC:
        kind, headings = kinds.PLAIN, dict(_asciidoc_titles(text))
    elif suffix in RESTRUCTURED or not (
        suffix in SHEETS or (name and names_code(name)) or looks_like_code(text)
    ):
        kind, headings = kinds.PLAIN, dict(_underlined_titles(text, suffix in RESTRUCTURED))
    else:
        kind = kinds.SOURCE
    h1s = [block for block, heading in headings.items() if heading[0] == 1]
    title = title_of(title) if len(h1s) != 1 else ""
    root = storable(root_title(title, title_of(file_name(name)), h1s, headings))
    blocks = _blocks(text, kind, list(headings))
    outline = Outline(blocks, headings, trail or (((0, root),) if root else ()), (), {})
    if headings:
        give_anchors(outline.sections, text, options.anchors)
        give_spans(outline.sections, source)
        blocks = _with_title_lines(outline.sections, kind)
    starts = [0, *[source.extent(*m[:2])[1] for m in find_markers(text, 0, options.page_marker)]]
    pages = PageNumbers(starts, list(range(1, len(starts) + 1))) if len(starts) > 1 else None
    span = source.extent(blocks[0].start, blocks[-1].end) if blocks else (0, 0)
    document = Document(source, blocks, outline.sections, {}, pages, span, [])
    document.trail, document.format = outline.trail, "text"
    if suffix in SHEETS and blocks and (header := _SHEET_HEADER.match(text, blocks[0].start)):
        document.header = header.span()
    return document, removed


def _blocks(text: str, kind: str, headings: list[Block]) -> list[Block]:
    blocks, start = [], 0
    for heading in [*headings, None]:
        if lines := whole_lines(text, start, heading.start if heading else len(text)):
            blocks.append(Block(kind, *lines))
        if heading:
            blocks.append(heading)
            start = heading.end
    return blocks


def _with_title_lines(sections: list[TreeSection], kind: str) -> list[Block]:
    """Make each title's lines part of the text below them, and return the new blocks.

    A heading is then only the place where that text starts.
    """
    start = -1  # of titles that wait for the text of a subsection
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        if heading := section.heading:
            start = heading.start if start < 0 else start
            section.heading = Block(kinds.HEADING, start, start)
            if section.body or not (following and following.parent is section):
                section.body[:] = [Block(kind, start, (section.body or [heading])[-1].end)]
                start = -1
    return [block for section in sections for block in section.body]


def _underlined_titles(text: str, is_restructured: bool) -> Iterator[tuple[Block, tuple[int, str]]]:
    """One short line with a full underline, after a blank line or under the same rule.

    As in reStructuredText, each new style of rule is one level deeper.
    """
    levels: dict[tuple[str, bool], int] = {}
    taken = 0
    for rule in _UNDERLINE.finditer(text):
        start = text.rfind("\n", 0, rule.start()) + 1
        line = text[start : rule.start()].rstrip()
        above_start = text.rfind("\n", 0, max(start - 1, 0)) + 1
        above = text[above_start:start].strip()
        has_overline = above == rule[1] and above_start >= taken
        # Elsewhere a much longer rule only parts two paragraphs.
        is_full = len(line) <= len(rule[1]) and (
            is_restructured or has_overline or len(rule[1]) <= len(line) + 2
        )
        is_alone = has_overline or not (above or line[:1].isspace())
        if is_full and is_alone and len(line) <= _LONGEST_TITLE and any(map(str.isalnum, line)):
            level = levels.setdefault((rule[2], has_overline), min(len(levels) + 1, _DEEPEST))
            taken = rule.end(1)
            block = Block(kinds.HEADING, above_start if has_overline else start, taken)
            yield block, (level, title_of(line.replace("``", "")))


def _asciidoc_titles(text: str) -> Iterator[tuple[Block, tuple[int, str]]]:
    for found in _ASCIIDOC_LINE.finditer(text):
        if found["title"]:
            block = Block(kinds.HEADING, found.start(), found.start() + len(found[0].rstrip()))
            yield block, (len(found["marks"]), title_of(found["title"]))
