"""A title as plain text, by markdown-it-py's inline parser."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

from crumbsplit.markdown.patterns import compile_pattern

_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_INLINE.parse("*a*")  # fills the rule caches now, so that threads never race to do it

_REFERENCE_LINK = compile_pattern(r"(?<![\w\]`])\[([^\[\]]++)\]\[[^\[\]]*+\]")
_HTML_TAG = compile_pattern(
    r"<!--|</?(?:a|abbr|b|big|br|cite|code|del|div|em|font|i|img|ins|kbd|mark|p|s|samp|small"
    r"|span|strong|sub|sup|svg|path|tt|u|var|wbr|Badge|Icon)(?=[\s/>])"
)


def parsed_title(title: str) -> str:
    tokens = _INLINE.parseInline(_REFERENCE_LINK.sub(r"[\1]()", title))[0].children
    return " ".join(_plain(tokens or []).split())


def _plain(tokens: list[Token]) -> str:
    parts = []
    for token in tokens:
        if token.type == "image":
            parts.append(_plain(token.children or []))
        elif token.type == "html_inline" and _HTML_TAG.match(token.content):
            parts.append(" " if token.content.startswith("<br") else "")
        else:  # unknown tags stay, since they are mostly type parameters, as in Vec<T>
            parts.append(token.content)
    return "".join(parts)
