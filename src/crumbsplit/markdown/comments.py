"""Obsidian's and Liquid's comments, where they fill whole lines."""

import re
from itertools import pairwise

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.dividers import Divider
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_MARK = compile_pattern(
    r"`[^`\n]++`|(?P<percent>%%++)|\{%-?[ ]*+(?P<liquid>(?:end)?comment)[ ]*+-?%\}"
)
_SIGN = compile_pattern(r"%(?:(?<![^\n]%)%|-?[ ]*+endcomment)")
_REST_OF_LINE = compile_pattern(r"[ \t]*+(?![^\n])")


def hidden_comments(source: Source, start: int, code: CodeMap) -> list[Divider]:
    text = source.text
    if "%" not in text or not _SIGN.search(text, start):
        return []
    marks = [
        m for m in _MARK.finditer(text, start) if m.lastgroup and not code.holds(source, m.start())
    ]
    percents = [mark for mark in marks if mark["percent"] == "%%"]
    pairs = list(zip(percents[::2], percents[1::2], strict=False))
    # A stray mark, as in unfenced Erlang or a notebook's cell magic, puts every pair in doubt.
    if len(percents) % 2 or not all(_may_close(text, *pair) for pair in pairs):
        pairs = [(a, b) for a, b in pairwise(percents) if _in_line(text, a, b)]
    tags = [mark for mark in marks if mark["liquid"]]
    pairs += [(a, b) for a, b in pairwise(tags) if a["liquid"] < b["liquid"]]
    return [
        Divider(opening.start(), closing.end(), kinds.COMMENT)
        for opening, closing in pairs
        if _starts_line(text, opening)
        and code.kind_at(source, opening.start() - 1) not in kinds.PROTECTED | {kinds.HTML}
        and _REST_OF_LINE.match(text, closing.end())
    ]


def _starts_line(text: str, mark: re.Match[str]) -> bool:
    return text[mark.start() - 1 : mark.start()] in ("", "\n")


def _in_line(text: str, opening: re.Match[str], closing: re.Match[str]) -> bool:
    return text.find("\n", opening.end(), closing.start()) < 0


def _may_close(text: str, opening: re.Match[str], closing: re.Match[str]) -> bool:
    if _in_line(text, opening, closing):
        return True
    is_number = text[closing.start() - 1].isdigit()  # "50%%" in a format string
    return not is_number and _REST_OF_LINE.match(text, closing.end()) is not None
