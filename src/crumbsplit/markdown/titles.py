"""A heading's level and its title as plain text."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

from crumbsplit.markdown.patterns import compile_pattern

_LONGEST_PARSED_TITLE = 2000  # inline parsing is not linear on every input
_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_INLINE.parse("*a*")  # fills the rule caches now, so that threads never race to do it

_MARKUP = compile_pattern(r"[*_`\[<&\\~{]")
_ATTRIBUTES = compile_pattern(r"\{:?[ ]*+[#.][^{}]*+\}\Z|\{/\*[^{}]*\*/\}\Z")
_ANCHOR = compile_pattern(
    r"""<a[ ](?:name|id)="[^"<>]*+"></a>|\[[¶#§🔗\u200b]++\]\([^()]*+\)|¶\Z""",
)
_REFERENCE_LINK = compile_pattern(r"(?<![\w\]`])\[([^\[\]]++)\]\[[^\[\]]*+\]")
# Markup whose meaning is beyond doubt. A title with any other kind goes to the parser.
_WORDS = r"(?:[^*_`\[\]<&\\~]++|(?<=[^\W_])_(?=[^\W_])|&(?=[ ]))"
_CODE = r"`[^` ][^`]*+(?<![ ])`(?!`)"
_SIMPLE_MARKUP = compile_pattern(
    rf"(?P<plain>(?:{_WORDS}|{_CODE})++)"
    rf"|(?<![^ (])(?P<mark>\*\*|[*_])(?![ ])(?P<inner>(?:{_WORDS}|{_CODE})++)(?<![ ])(?P=mark)"
    r"(?![^ ):,.])"
    rf"|(?<!!)\[(?P<label>(?:{_WORDS}|{_CODE})++)\]\((?:https?:)?[\w./#?=%-]*+\)"
    r"|\\(?P<escaped>[-.()+#_])|(?P<other>.)"
)
_HTML_TAG = compile_pattern(
    r"<!--|</?(?:a|abbr|b|big|br|cite|code|del|div|em|font|i|img|ins|kbd|mark|p|s|samp|small"
    r"|span|strong|sub|sup|svg|path|tt|u|var|wbr|Badge|Icon)(?=[\s/>])"
)


def read_heading(line: str) -> tuple[int, str]:
    """The level and title of a heading block."""
    if "\n" in line:
        title, _, underline = line.rpartition("\n")
        return (1 if "=" in underline else 2), plain_title(title)
    line = line.lstrip(" ")
    title = line.lstrip("#")
    level = len(line) - len(title)
    if title[-1:] == "#" and (unclosed := title.rstrip("#"))[-1:] in " \t":
        title = unclosed
    return level, plain_title(title)


def plain_title(title: str) -> str:
    if "  " in title or not title.isprintable():
        title = " ".join(title.split())
    title = title.strip()
    if len(title) > _LONGEST_PARSED_TITLE or not _MARKUP.search(title):
        return title.removesuffix("¶").rstrip()
    if title[-1] == "}":
        title = _ATTRIBUTES.sub("", title).rstrip()
        if not _MARKUP.search(title):
            return title
    if "<a" in title or "](" in title or title[-1:] == "¶":
        title = _ANCHOR.sub("", title)
    parts = []
    for plain, _, inner, label, escaped, other in _SIMPLE_MARKUP.findall(title):
        if other:
            return parsed_title(title)
        parts.append(plain or inner or label or escaped)
    return " ".join("".join(parts).replace("`", "").split())


def parsed_title(title: str) -> str:
    """What `plain_title` gives, without its shortcuts."""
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
