"""Text that no reader sees: dialects' comments, style sheets inside HTML, and base64 payloads."""

import re
from itertools import pairwise

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.html import is_unseen
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.lead_ins import ends_in_colon
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source
from crumbsplit.markdown.wrappers.dialects import LIQUID_COMMENT
from crumbsplit.markdown.wrappers.dividers import Divider

_MARK = compile_pattern(rf"`[^`\n]++`|(?P<percent>%%++)|{LIQUID_COMMENT}")
_UNSEEN_TAG = compile_pattern(r"<(/?)(style|script)(?:\s[^<>]*+)?>")
_SIGN = compile_pattern(r"%(?:(?<![^\n]%)%|-?[ ]*+endcomment)")
_REST_OF_LINE = compile_pattern(r"[ \t]*+(?![^\n])")

_DATA_URI = compile_pattern(
    r"data:[\w.+/-]{0,100}+(?:;[\w-]{1,40}+=[\w-]{1,40}+){0,4}+;base64,[\w+/=%-]*+"
    r"(?:(?:\n[ ]*+[A-Za-z0-9+/=]++)++(?=[)\"']))?",  # some encoders wrap their lines
    re.ASCII,
)
_LINK_OPENINGS = ("](", "](<", "]: ", 'src="', "src='")
_LONGEST_EXAMPLE = 120  # outside a link, a short URI is the author's illustration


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


def unseen_elements(text: str, blocks: list[Block]) -> list[Divider]:
    """A style or script inside other HTML, which CommonMark ends at its first blank line."""
    found: list[Divider] = []
    unclosed: set[str] = set()
    for index, block in enumerate(blocks):
        is_html = block.kind in (kinds.HTML, kinds.TABLE, kinds.IMAGE) and text[block.start] in "< "
        if not is_html or (found and block.start < found[-1].end):
            continue
        tags = list(_UNSEEN_TAG.finditer(text, block.start, block.end))
        if not tags or tags[-1][1] or tags[-1][2] in unclosed:
            continue
        if index and ends_in_colon(text, blocks[index - 1]):
            continue  # it is a sample
        start, name = tags[-1].start(), tags[-1][2]
        closing = _UNSEEN_TAG.search(text, block.end)
        if not closing:
            unclosed.add(name)
        elif is_unseen(element := text[start : closing.end()]) and "```" not in element:
            found.append(Divider(start, closing.end(), kinds.DIRECTIVE))
    return found


def _starts_line(text: str, mark: re.Match[str]) -> bool:
    return text[mark.start() - 1 : mark.start()] in ("", "\n")


def _in_line(text: str, opening: re.Match[str], closing: re.Match[str]) -> bool:
    return text.find("\n", opening.end(), closing.start()) < 0


def _may_close(text: str, opening: re.Match[str], closing: re.Match[str]) -> bool:
    if _in_line(text, opening, closing):
        return True
    is_number = text[closing.start() - 1].isdigit()  # "50%%" in a format string
    return not is_number and _REST_OF_LINE.match(text, closing.end()) is not None


def drop_payloads(source: Source, body_start: int, code: CodeMap) -> tuple[Source, list[Removed]]:
    text = source.text
    if ";" not in text or ";base64," not in text:
        return source, []
    payloads = [
        Removed(found.start(), found.end(), "data_uri")
        for found in _DATA_URI.finditer(text, body_start)
        if not code.holds(source, found.start())
        and (len(found[0]) > _LONGEST_EXAMPLE or _is_target(text, found.start()))
    ]
    return source.cut([(gone.start, gone.end, "") for gone in payloads]), source.located(payloads)


def _is_target(text: str, start: int) -> bool:
    """Whether a link or an image points to the URI at `start`, and not inside a code span."""
    line = text[max(start - _LONGEST_EXAMPLE, 0) : start].rpartition("\n")[2]
    return line.endswith(_LINK_OPENINGS) and line.count("`") % 2 == 0
