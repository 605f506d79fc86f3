"""MDX imports, scripts and styles, as against prose and unfenced samples that look the same."""

from functools import cache

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.html import is_unseen
from crumbsplit.markdown.patterns import compile_pattern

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
