"""From text to blocks: find them, and name them more exactly."""

import re
from collections.abc import Callable
from functools import cache
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.html import (
    is_pre,
    is_unseen,
    join_html_tables,
    leaves_table_open,
    split_at_headings,
)
from crumbsplit.markdown.blocks.kinds import HEADING, PARAGRAPH, Block
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.dialects import COLON_FENCE
from crumbsplit.marks import is_full_stop, with_plain_stops

LONGEST_HEADING: Final = 2000  # every chunk under a heading repeats its title

_IMAGE: Final = (
    r"(?:!\[(?:[^\[\]]|\[[^\[\]]*+\])*+\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
    r"(?:\{[^{}]*+\})?|<img\b[^<>]*+>)"
)
_WRAPPER = r"</?(?:p|div|a|center|picture|source|br)\b[^<>]*+>"
_IMAGES_ONLY: Final = compile_pattern(
    rf"(?:\s*+{_WRAPPER})*+"
    rf"(?:\s*+(?:{_IMAGE}|\[{_IMAGE}\](?:\([^()]*+\)|\[[^\[\]]*+\]))(?:\s*+{_WRAPPER})*+)++\s*+",
    re.IGNORECASE,
)
_COMMENTS_ONLY: Final = compile_pattern(r"(?:\s*+<!--(?>.*?-->))++\s*+", re.DOTALL)
_DIRECTIVES_ONLY: Final = compile_pattern(
    r"""\[\[?(?:TOC|toc|_TOC_)\]\]?|(?:<(a|span)[ ](?:id|name)="[^"<>]*+"></\1>\s*+)++"""
)
_TABLE_OR_FIGURE: Final = compile_pattern(r"<(?:(table)|figure)(?![\w-])", re.IGNORECASE)
_FIGURE_SHORTCODE: Final = compile_pattern(r"\s*+\{\{<\s*+figure\s")
_NO_BREAK_HEADING: Final = compile_pattern("#{1,6}+\xa0.++")  # as pasted from web pages
# A short name might be algebra, as in "(a-b)=", unless a heading or a directive follows.
_MYST_TARGETS: Final = compile_pattern(
    rf"(?:\((?:(?=[^()\s]*?[a-z]{{4}})|(?=[^()\s]*+\)=\s++(?:#|```\{{|{COLON_FENCE})))"
    r"[\w:./-]++\)=[ ]*+(?:\n|\Z))++"
)

_TELLING_ENDS: Final = frozenset(["-", *filter(str.isspace, map(chr, range(0x3001)))])
_TELLING_STARTS: Final = frozenset("![<i#( ")
_VAGUE: Final = frozenset({kinds.HTML, kinds.MARKER})
_LONGEST_TITLE = 200
_LONGEST_WITH_TWO_SENTENCES = 80
_TARGET = compile_pattern(r"\]\([^()]*+\)|<[^<>]*+>")
_CLOSERS = "\"'”’»)*_"
_INNER_STOP = compile_pattern(r"[^\W\d_]{3}[.!?][\"'”’»)*_]{0,4}+\s++\S|。.")

_NAMES = r"(?:[\w$]++|\*\s++as\s++[\w$]++|\{[\w$,\s]*+\})"
_STATEMENT = (
    rf"import\s++(?:(?:type\s++(?!from))?{_NAMES}(?:,\s*+{_NAMES})?\s*+from\s*+(?=.[^A-Z])"
    r"""|(?=.(?:[.@~]|[^"'\n]*\.s?css["'])))["'][^"'\s]++["'];?(?:\s++|\Z)"""
)
MAY_BE_PLUMBING = compile_pattern(rf"{_STATEMENT}|\s*+<(?i:script|style)")
_IMPORTS = compile_pattern(rf"(?:{_STATEMENT})++")
_OF_THE_SITE = compile_pattern(r"""["'](?:[./~]|@(?:theme|site|docusaurus|astrojs|components)?/)""")
_IMPORTED = compile_pattern(r"""["'][^"']*+["']|([\w$]++)""")
_USED = compile_pattern(r"<([A-Z][\w$]*+)|=\{([\w$]++)")
_BEFORE_THE_TEXT = kinds.NOISE | {kinds.HEADING}


@cache
def _scanner() -> Callable[[str, int], list[Block]]:
    """Loaded on first use, since it and markdown-it-py would double the time of our import."""
    from crumbsplit.markdown.blocks.scanner import scan

    return scan


def parse_blocks(text: str, start: int = 0) -> list[Block]:
    """The top-level blocks of `text`, whose lines end in `\\n`."""
    blocks: list[Block] = []
    has_open_table = has_plumbing = False
    for block in _scanner()(text, start):
        kind, start, end = block.kind, block.start, block.end
        is_vague = (
            text[start] in _TELLING_STARTS
            if kind == PARAGRAPH
            else kind in _VAGUE or (kind == HEADING and text[start] == "(")
        )
        if not (is_vague or end - start > LONGEST_HEADING or text[end - 1] in _TELLING_ENDS):
            blocks.append(block)
        elif content := text[start:end].rstrip():
            blocks += _corrected(text, block, content, is_vague)
            has_plumbing = has_plumbing or MAY_BE_PLUMBING.match(content) is not None
            if kind == kinds.HTML and blocks[-1].kind in kinds.PROTECTED:
                has_open_table |= leaves_table_open(content)
    if has_plumbing:
        blocks = mark_plumbing(text, blocks)
    return join_html_tables(text, blocks) if has_open_table else blocks


def _corrected(text: str, block: Block, content: str, is_vague: bool) -> list[Block]:
    kind, start, end = block.kind, block.start, block.start + len(content)
    if kind == HEADING and "\n" in content and (prose := prose_above_rule(text, start, content)):
        rule = Block(kinds.RULE, start + content.rfind("\n") + 1, end)
        return [Block(PARAGRAPH, start, start + len(prose)), rule]
    if content[0] == "(" and (targets := _MYST_TARGETS.match(text, start)):
        target = Block(kinds.DIRECTIVE, start, min(start + len(targets[0].rstrip()), end))
        if targets.end() >= end:
            return [target]
        if kind == PARAGRAPH or "\n" in text[targets.end() : end]:
            return [target, Block(kind, targets.end(), end)]
    if kind == kinds.HTML and (parts := split_at_headings(content)):
        return [
            Block(part if part == HEADING else exact_kind(part, content[a:b]), start + a, start + b)
            for part, a, b in parts
        ]
    if len(content) > LONGEST_HEADING and (kind == HEADING or content[0] == "#"):
        return [Block(PARAGRAPH, start, end)]
    if kind == PARAGRAPH and _NO_BREAK_HEADING.fullmatch(content):
        return [Block(HEADING, start, end)]
    return [Block(exact_kind(kind, content) if is_vague and kind != HEADING else kind, start, end)]


def exact_kind(kind: str, content: str) -> str:
    """Tell images, HTML tables, comments and directives from other paragraphs and HTML."""
    if kind == kinds.MARKER:
        return kinds.IMAGE if _FIGURE_SHORTCODE.match(content) else kind
    if kind == kinds.HTML:
        if _COMMENTS_ONLY.fullmatch(content):
            return kinds.COMMENT
        if is_pre(content):
            return kinds.CODE
        if found := _TABLE_OR_FIGURE.search(content):
            return kinds.TABLE if found[1] else kinds.IMAGE
    elif _DIRECTIVES_ONLY.fullmatch(content):
        return kinds.DIRECTIVE
    return kinds.IMAGE if _IMAGES_ONLY.fullmatch(content) else kind


def prose_above_rule(text: str, start: int, heading: str) -> str:
    """The text of a heading that is underlined with dashes, if it is no title."""
    prose, _, underline = heading.rpartition("\n")
    prose, underline = prose.rstrip(), underline.strip()
    if not underline.startswith("---"):
        return ""
    visible = _TARGET.sub("", prose)
    if underline == "---":  # as between pages, or around a notice
        is_boxed = text.endswith("---\n", 0, start) and ": " in visible
        if is_boxed or is_full_stop(visible.rstrip(_CLOSERS)[-1:]):
            return prose
    elif len(underline) >= len(prose.rpartition("\n")[2]) and "\n" not in prose:
        return ""  # drawn to the title's length
    longest = (
        _LONGEST_WITH_TWO_SENTENCES
        if _INNER_STOP.search(with_plain_stops(visible))
        else _LONGEST_TITLE
    )
    return prose if len(visible) > longest else ""


def mark_plumbing(text: str, blocks: list[Block]) -> list[Block]:
    """An import is plumbing if the page uses it, or it is in the usual place or of a local file."""
    used = cache(lambda: {tag or value for tag, value in _USED.findall(text)})
    marked: list[Block] = []
    is_at_top = True
    for block in blocks:
        start, end = block.start, block.end
        if block.kind != kinds.HTML and text[start] != "i":
            is_at_top = is_at_top and block.kind in _BEFORE_THE_TEXT
            marked.append(block)
            continue
        is_shown = bool(marked) and text[marked[-1].end - 1] in ":："
        if block.kind == kinds.HTML and not is_shown and is_unseen(text[start:end]):
            block = Block(kinds.DIRECTIVE, start, end)
        elif block.kind == kinds.PARAGRAPH and _IMPORTS.fullmatch(text, start, end):
            is_usual = is_at_top or _OF_THE_SITE.search(text, start, end)
            if (is_usual and not is_shown) or used().intersection(
                _IMPORTED.findall(text, start, end)
            ):
                block = Block(kinds.DIRECTIVE, start, end)
        is_at_top = is_at_top and block.kind in _BEFORE_THE_TEXT
        marked.append(block)
    return marked
