"""Wrappers that are written as tags: MDX components, and Hugo, Liquid and Markdoc shortcodes."""

import re
from typing import Final

from crumbsplit.markdown.inline.spacing import BETWEEN_WORDS, PARAGRAPH
from crumbsplit.markdown.inline.tags import stands_alone, starts_line
from crumbsplit.markdown.inline.wrappers import ASIDES, LAYOUTS, closed_names, label_of, names
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern

SHORTCODE = compile_pattern(
    r"\{(?P<hugo>\{[<%])?+(?(hugo)|%-?)[ ]*+(?P<closes>/|(?(hugo)(?!)|end)|)[ ]*+"
    r"""(?P<name>\w[\w/-]*+)(?P<attributes>(?:"[^"]*+"|[^{}"%>/]++|[%>/](?![ ]*+[%>]?\}))*+)"""
    r"(?P<empty>/?)[ ]*+[%>]\}(?(hugo)\})"
)
# Template logic decides what shows, and prose about templates quotes it.
_LOGIC: Final = names("block capture case comment filter for if ifversion macro set unless with")
_TEXT_FOLLOWS = compile_pattern(r"[ \t]*+(?=[^\s<{])")


class Components:
    """Knows which wrappers a document closes: an unclosed `<Enter>` is a word."""

    def __init__(self, document: str) -> None:
        self._document = document
        self._closed: dict[str, int] | None = None

    def edits(self, tag: re.Match[str], closed: dict[str, int], opened: set[str]) -> list[Edit]:
        """`closed` has the block's closing tags. `opened` gets the opening ones that go from it."""
        text = tag.string
        name, (start, end) = tag["name"], tag.span()
        key, is_alone = name.lower(), stands_alone(text, start, end)
        is_hugo = text.startswith("{{", start)
        if key in _LOGIC:
            return []
        if tag["closes"]:
            is_known = key in ASIDES or key in LAYOUTS
            goes = (
                is_alone or is_hugo or key in opened or (is_known and text[end : end + 1] in "\n")
            )
            return [(start, end, PARAGRAPH if is_alone else BETWEEN_WORDS)] if goes else []
        if self._closed is None:
            self._closed = closed_names(self._document)
        is_whole = bool(tag["empty"]) or key in (
            self._closed if starts_line(text, start) else closed
        )
        if key in ASIDES or key in LAYOUTS:
            has_values = "=" in tag["attributes"]
            is_type = text[start] == "<" and text[start - 1 : start].isalnum()  # as in Vec<Link>
            goes = has_values or (is_whole and not is_type)
        else:
            goes = is_whole and (is_alone or is_hugo)
        if not goes:
            return []
        opened.add(key)
        label = label_of(name, tag["attributes"].rstrip("-"))
        if not label or (label == name and key not in ASIDES and (tag["empty"] or not is_alone)):
            return [(start, end, PARAGRAPH if is_alone else BETWEEN_WORDS)]
        if not tag["empty"] and (gap := _TEXT_FOLLOWS.match(text, end, tag.endpos)):
            return [(start, start, BETWEEN_WORDS), (start, gap.end(), f"{label}: ")]
        return [(start, start, BETWEEN_WORDS), (start, end, label), (end, end, BETWEEN_WORDS)]
