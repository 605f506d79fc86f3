"""From text to blocks: find them, name them more exactly, and join those that pair up."""

import re
from collections.abc import Callable
from functools import cache

from crumbsplit.markdown import kinds
from crumbsplit.markdown.kinds import HEADING, PARAGRAPH, Block
from crumbsplit.markdown.pairs import join_containers, join_html_tables, leaves_table_open
from crumbsplit.markdown.patterns import compile_pattern

_IMAGE = (
    r"(?:!\[(?:[^\[\]]|\[[^\[\]]*+\])*+\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
    r"(?:\{[^{}]*+\})?|<img\b[^<>]*+>)"
)
_WRAPPER = r"</?(?:p|div|a|center|picture|source|br)\b[^<>]*+>"
_IMAGES_ONLY = compile_pattern(
    rf"(?:\s*+{_WRAPPER})*+"
    rf"(?:\s*+(?:{_IMAGE}|\[{_IMAGE}\](?:\([^()]*+\)|\[[^\[\]]*+\]))(?:\s*+{_WRAPPER})*+)++\s*+",
    re.IGNORECASE,
)
_COMMENTS_ONLY = compile_pattern(r"(?:\s*+<!--(?>.*?-->))++\s*+", re.DOTALL)
_DIRECTIVES_ONLY = compile_pattern(
    r"""(?:import\s++(?:[\w$*{},\s]{1,2000}?\sfrom\s++)?(["'])[^"'\n]++\1;?(?:\s++|\Z))++"""
    r"""|\[\[?(?:TOC|toc|_TOC_)\]\]?|(?:<(a|span)[ ](?:id|name)="[^"<>]*+"></\2>\s*+)++"""
)
_TABLE_OR_FIGURE = compile_pattern(r"<(?:(table)|figure)(?![\w-])", re.IGNORECASE)
_FIGURE_SHORTCODE = compile_pattern(r"\s*+\{\{<\s*+figure\s")
_NO_BREAK_HEADING = compile_pattern("#{1,6}+\xa0.++")  # as pasted from web pages
_ENDS_SENTENCE_THEN_RULE = compile_pattern(r"[.。][ ]*+\n---\Z")

_TELLING_ENDS = frozenset(["-", *filter(str.isspace, map(chr, range(0x3001)))])
_TELLING_STARTS = frozenset("![<i#")
_VAGUE = frozenset({kinds.HTML, kinds.MARKER})


@cache
def _scanner() -> Callable[[str, int], list[Block]]:
    """Loaded on first use, since it and markdown-it-py would double the time of our import."""
    from crumbsplit.markdown.scanner import scan

    return scan


def parse_blocks(text: str, start: int = 0) -> list[Block]:
    """The top-level blocks of `text`, whose lines end in `\\n`."""
    blocks = _scanner()(text, start)
    telling = [
        index
        for index, (kind, start, end) in enumerate(blocks)
        if (text[start] in _TELLING_STARTS if kind == PARAGRAPH else kind in _VAGUE)
        or text[end - 1] in _TELLING_ENDS
    ]
    has_open_table = has_markers = False
    replaced: dict[int, list[Block]] = {}
    for index in telling:
        kind, start, end = blocks[index]
        content = text[start:end].rstrip()
        end = start + len(content)
        if not content:
            replaced[index] = []
        elif kind == HEADING and _ENDS_SENTENCE_THEN_RULE.search(content):
            # Pages joined with "\n---\n" would turn each page's last paragraph into a heading.
            sentence = (PARAGRAPH, start, start + len(content[:-4].rstrip()))
            replaced[index] = [sentence, (kinds.RULE, end - 3, end)]
        elif kind == PARAGRAPH and _NO_BREAK_HEADING.fullmatch(content):
            kind = HEADING
        elif content[0] in _TELLING_STARTS if kind == PARAGRAPH else kind in _VAGUE:
            has_markers |= kind == kinds.MARKER
            is_html, kind = kind == kinds.HTML, exact_kind(kind, content)
            has_open_table |= is_html and kind in kinds.PROTECTED and leaves_table_open(content)
        blocks[index] = (kind, start, end)
    if replaced:
        blocks = [new for at, block in enumerate(blocks) for new in replaced.get(at, (block,))]
    if has_open_table:
        blocks = join_html_tables(text, blocks)
    return join_containers(text, blocks) if has_markers else blocks


def exact_kind(kind: str, content: str) -> str:
    """Tell images, HTML tables, comments and directives from other paragraphs and HTML."""
    if kind == kinds.MARKER:
        return kinds.IMAGE if _FIGURE_SHORTCODE.match(content) else kind
    if kind == kinds.HTML:
        if _COMMENTS_ONLY.fullmatch(content):
            return kinds.COMMENT
        if found := _TABLE_OR_FIGURE.search(content):
            return kinds.TABLE if found[1] else kinds.IMAGE
    elif _DIRECTIVES_ONLY.fullmatch(content):
        return kinds.DIRECTIVE
    return kinds.IMAGE if _IMAGES_ONLY.fullmatch(content) else kind
