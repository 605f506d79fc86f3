"""A title as plain text, by markdown-it-py's inline parser."""

import re
from html import unescape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from crumbsplit.markdown.patterns import compile_pattern

_INLINE = MarkdownIt("commonmark")  # without strikethrough, so that struck words stay marked
_INLINE.parse("*a*")  # fills the rule caches now, so that threads never race to do it
_RENDERER = MarkdownIt("commonmark").enable("strikethrough")
_RENDERER.parse("*a*")

_NO_EMPHASIS = compile_pattern(
    r"(`++).*?\1|(?P<literal>(?<=\d)\*\*?(?=\d)|(?<![^\W_])__[a-z][a-z\d]*+(?:_[a-z\d]++)*+__)"
)
_TAG = compile_pattern(r"<(/?)([\w.-]++)")
_LABEL = compile_pattern(r"""\s(?:alt|text)=(["'])(.*?)\1""")
_ON_THE_LINE = compile_pattern(r"(?:st|nd|rd|th|er|re|e|[®™©*†‡]|\s*+)\Z")
_SPOKEN_OF = compile_pattern(r"\s*+(?:tag|element)s?\b", re.IGNORECASE)
_ELEMENTS = compile_pattern(
    r"a|abbr|acronym|b|bd[io]|big|button|center|cite|code|data|del|dfn|div|em|font|g|h[1-6]|i|ins"
    r"|kbd|label|mark|nobr|p|picture|q|r[pt]|ruby|s|samp|small|span|strike|strong|su[bp]|svg|time"
    r"|tt|u|var|badge|icon"
)
_NEED_NO_END = compile_pattern(r"a|abbr|b|div|font|i|img|p|path|source|span|svg|use|badge|icon")
_MARKS = {"del": "~~", "s": "~~", "strike": "~~", "br": " ", "div": " ", "p": " ", "rt": " "}


def parsed_title(title: str) -> str:
    title = _NO_EMPHASIS.sub(_escaped, title)
    return " ".join(_plain(_INLINE.parseInline(title)[0].children or []).split())


def rendered_text(title: str) -> str:
    tokens = _RENDERER.parseInline(title)[0].children or []
    text = "".join(
        " " if token.type.endswith("break") else token.content
        for token in tokens
        if token.type in ("text", "code_inline", "softbreak", "hardbreak")
    )
    return " ".join(text.split()) if "\n" in title else text


def _escaped(found: re.Match[str]) -> str:
    """`2*3*4` and `__init__` are meant as written."""
    return found[0].replace("*", "\\*").replace("_", "\\_") if found["literal"] else found[0]


def _plain(tokens: list[Token]) -> str:
    markup = _markup(tokens)
    plain = alt = ""
    for index, token in enumerate(tokens):
        if token.type == "image":
            plain += _plain(token.children or [])
        elif (name := markup.get(index)) is None:
            plain += token.content
        elif name in ("img", "badge") and (label := _LABEL.search(token.content)):
            if name == "img":
                alt += f" {unescape(label[2])}"
            else:
                plain += f" {unescape(label[2])} "
        elif token.content in ("<sup>", "<sub>") or token.content.startswith(("<sup ", "<sub ")):
            plain += _shift_mark(name, plain[-1:], _following(tokens, index))
        else:
            plain += _MARKS.get(name, "")
    return plain if plain.strip() else alt


def _markup(tokens: list[Token]) -> dict[int, str]:
    """The tags that are markup, with their names. Others are words: `Vec<T>`, `watch <path>`."""
    markup: dict[int, str] = {}
    opened: dict[str, int] = {}
    for index, token in enumerate(tokens):
        if token.type != "html_inline":
            continue
        if not (tag := _TAG.match(token.content)):
            if token.content.startswith("<!--"):
                markup[index] = ""
            continue
        name = tag[2].lower()
        if name in ("br", "wbr"):
            if len(tokens) > 1 and not _SPOKEN_OF.match(_following(tokens, index)):
                markup[index] = name
        elif not tag[1]:
            opened[name] = index
            if "=" in token.content and _NEED_NO_END.fullmatch(name):
                markup[index] = name
        elif (first := opened.pop(name, None)) is not None:
            if "=" in tokens[first].content or (first + 1 < index and _ELEMENTS.fullmatch(name)):
                markup[first] = markup[index] = name
        elif index and not tokens[index - 1].content.endswith(" ") and _ELEMENTS.fullmatch(name):
            markup[index] = name  # of nested twins, or left over from a crawl
    return markup


def _following(tokens: list[Token], index: int) -> str:
    return next((token.content for token in tokens[index + 1 : index + 4] if token.content), "")


def _shift_mark(name: str, before: str, shifted: str) -> str:
    """What keeps raised or lowered text from running into its base, as in 10^6."""
    if name == "sub":
        return "_" if before.isdigit() and shifted[:1].isdigit() else ""
    return "^" if before.strip() and not _ON_THE_LINE.match(shifted) else ""
