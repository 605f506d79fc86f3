"""A heading's level, and its title as plain text."""

import re
from functools import cache
from typing import Any, Final

from crumbsplit.markdown.blocks.html import HTML_HEADING
from crumbsplit.markdown.inline.reader import HEADING_ID, PERMALINK, Inline
from crumbsplit.markdown.inline.spacing import SPACE, settle
from crumbsplit.markdown.inline.tags import Components
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import apply_edits

_LONGEST_PARSED_TITLE: Final = 2000

_HTML_HEADING = compile_pattern(HTML_HEADING)
# html2text puts the hashes, a permalink and the title on three lines.
CRAWLED_HEADING = compile_pattern(
    r"(?P<hashes>#{1,6}+)[ ]*+\n\n?\[[\u200b¶#🔗]?\]\([^()#\n]*+#[^()\n]*+\)[ ]*+\n\n?"
    r"(?P<title>(?![#|><!$\\]|```|~~~|[-*+][ ])\S.{0,199}+)(?![^\n])"
)
_WORDS: Final = r"[^*_`\[<&\\{¶]*+"
_PLAIN = compile_pattern(
    rf"{_WORDS}(?:(?:`[^` ][^`]*+(?<![ ])`(?!`)|(?<=[^\W_])_(?=[^\W_])|&(?=[ ])){_WORDS})*+"
)
_OUTSIDE_CODE = compile_pattern(r"(?:[^`<]++|`[^`]++`)*+.")  # matches if a tag or a stray tick is
_CODE_SPAN = compile_pattern(r"(?<!`)(`++)(?:[ ](.+?)[ ]|(.+?))(?<!`)\1(?!`)")
_REFERENCE = compile_pattern(r"(?<!!)\[([^\[\]]++)\](?:\[[^\[\]]*+\])?+(?!\()")
_NAMES_SOMETHING = compile_pattern(r"<[A-Z]|\A<\w++[ /]*+>\Z|!\[[^\]]|\A\{")
# We keep these marks where they may be meant, and a site does not.
_KEPT_MARKS = compile_pattern(r"[*~\\_\]](?:(?<=[*~\\])|(?<=_)_|(?<=\])\()")


def read_heading(line: str, labels: dict[str, str]) -> tuple[int, str]:
    """The level and title of a heading block. `labels` are those of the link definitions."""
    level, written = _written(line)
    return level, plain_title(written, labels)


def _written(line: str) -> tuple[int, str]:
    if line[-1] == ">" and (found := _HTML_HEADING.fullmatch(line.lstrip())):
        return int(found["level"]), found["title"]
    if "\n" in line:
        if found := CRAWLED_HEADING.match(line):
            return len(found["hashes"]), found["title"]
        title, _, underline = line.rpartition("\n")
        return (1 if "=" in underline else 2), title
    line = line.lstrip(" ")
    title = line.lstrip("#")
    level = len(line) - len(title)
    if title[-1:] == "#" and (unclosed := title.rstrip("#"))[-1:] in " \t":
        title = unclosed
    return level, title


def plain_title(title: str, labels: dict[str, str]) -> str:
    """Stripped as a paragraph is, and without the marks around its code."""
    title = title.strip() if title.isprintable() else " ".join(title.split())
    if title[-1:] in "}]":
        title = _without_id(title)
    if _PLAIN.fullmatch(title):
        title = title.replace("`", "")
    elif len(title) <= _LONGEST_PARSED_TITLE:
        stripped = _stripped(title, labels)
        title = stripped if stripped.strip() or not _NAMES_SOMETHING.search(title) else title
        title = _CODE_SPAN.sub(_code_in, title) if "`" in title else title
        return " ".join(title.split())
    return " ".join(title.split()) if "  " in title else title


def _code_in(span: re.Match[str]) -> str:
    return span[2] or span[3]


def _without_id(title: str) -> str:
    found = HEADING_ID.search(title, max(title.rfind("{" if title[-1:] == "}" else "[") - 1, 0))
    return title[: found.start()].rstrip() if found else title


def _stripped(title: str, labels: dict[str, str]) -> str:
    inline = Inline(title, labels, Components(title), SPACE)
    inline.title(0, len(title))
    return apply_edits(title, 0, len(title), settle(title, inline.edits))


def rendered_title(line: str, title: str) -> str:
    """The text that a site makes a heading's id from: CommonMark's, with no tags or images."""
    has_odd_spaces = "  " in line or not line.isprintable()
    has_tags = ("<" in line and _OUTSIDE_CODE.match(line)) or "![" in line
    if not (has_tags or has_odd_spaces or _KEPT_MARKS.search(title)):
        return title
    written = PERMALINK.sub("", _without_id(_written(line)[1].strip())).strip()
    if len(written) > _LONGEST_PARSED_TITLE:
        return title
    if "]" not in title:  # so the document defines its reference links
        written = _REFERENCE.sub(r"\1", written)
    if "\n" not in written and _PLAIN.fullmatch(written):
        return written.replace("`", "")
    text = "".join(
        [
            " " if token.type.endswith("break") else token.content
            for token in _renderer().parseInline(written)[0].children or []
            if token.type in ("text", "code_inline", "softbreak", "hardbreak")
        ]
    )
    return " ".join(text.split()) if "\n" in written else text


@cache
def _renderer() -> Any:
    from markdown_it import MarkdownIt

    renderer = MarkdownIt("commonmark").enable("strikethrough")
    renderer.parse("*a*")  # fills the rule caches now, so that threads never race to do it
    return renderer
