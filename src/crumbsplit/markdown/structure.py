"""A text's blocks, with what converters and docs platforms add to its outline."""

from typing import Any, Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.comments import hidden_comments
from crumbsplit.markdown.dividers import Divider, in_order, parse_between
from crumbsplit.markdown.headings.outline import outline, read_headings
from crumbsplit.markdown.headings.titles import CRAWLED_HEADING
from crumbsplit.markdown.joined import file_starts
from crumbsplit.markdown.source import Source
from crumbsplit.options import Options
from crumbsplit.sizing import counter_for

_WRAPPING: Final = frozenset({kinds.MARKER, kinds.CONTAINER})
_LONGEST_HASHES: Final = 7
_AROUND_TITLES = "Context: {}\n\n<Tabs>\n</Tabs>"  # what a chunk may hold besides one wrapper


def read_structure(
    source: Source, start: int, front_matter: dict[str, Any], options: Options
) -> tuple[Source, list[Block], list[Divider]]:
    """Most texts have no dividers, and are parsed once."""
    text = source.text
    dividers = _set_apart(text, start, front_matter, options)
    blocks = parse_between(text, start, dividers)
    if wrappers := [block for block in blocks if block.kind in _WRAPPING]:
        source, lines = _with_open_wrappers(source, blocks, wrappers, options)
        if source.text is not text:
            text = source.text
            dividers = _set_apart(text, start, front_matter, options)
        if lines:
            dividers = in_order(dividers + lines)
            blocks = parse_between(text, start, dividers)
    if headings := _crawled_headings(text, blocks):
        dividers = in_order(dividers + headings)
        blocks = parse_between(text, start, dividers)
    return source, blocks, dividers


def _crawled_headings(text: str, blocks: list[Block]) -> list[Divider]:
    return [
        Divider(*found.span(), kinds.HEADING)
        for block in blocks
        if block.kind == kinds.HEADING
        and block.end - block.start <= _LONGEST_HASHES
        and (found := CRAWLED_HEADING.match(text, block.start))
    ]


def _set_apart(
    text: str, start: int, front_matter: dict[str, Any], options: Options
) -> list[Divider]:
    dividers = file_starts(text, start, front_matter)
    if not options.keep_comments:
        dividers += hidden_comments(text, start)
    return in_order(dividers) if dividers else dividers


def _with_open_wrappers(
    source: Source, blocks: list[Block], wrappers: list[Block], options: Options
) -> tuple[Source, list[Divider]]:
    from crumbsplit.markdown.wrappers.opening import may_open, open_wrappers

    text, counter, most = source.text, counter_for(options.length_function), options.max_size
    room = most - most // 3  # at the least, beside a context line

    def is_large(start: int, end: int) -> bool:
        return not counter.is_within(text[start:end], room)

    if not any(may_open(text, block, is_large) for block in wrappers):
        return source, []
    paths = (" > ".join(section.path) for section in outline(blocks, read_headings(text, blocks)))
    room = max(room, most - counter.count(_AROUND_TITLES.format(max(paths, key=len))))
    edits, dividers = open_wrappers(text, blocks, is_large)
    return source.cut(edits), dividers
