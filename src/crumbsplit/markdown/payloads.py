"""Take base64 `data:` payloads out of the text. They are noise to any retriever."""

import re
from bisect import bisect_right

from crumbsplit.markdown.blocks import parse_blocks
from crumbsplit.markdown.nested import code_ranges
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_DATA_URI = compile_pattern(
    r"data:[\w.+/-]{0,100}+(?:;[\w-]{1,40}+=[\w-]{1,40}+){0,4}+;base64,[\w+/=%-]*+"
    r"(?:(?:\n[ ]*+[A-Za-z0-9+/=]++)++(?=[)\"']))?",  # some encoders wrap their lines
    re.ASCII,
)
_LINK_OPENINGS = ("](", "](<", "]: ", 'src="', "src='")
_LONGEST_EXAMPLE = 120  # outside a link, a short URI is the author's illustration


def drop_payloads(source: Source, body_start: int) -> None:
    text = source.text
    if ";" not in text or ";base64," not in text:
        return
    code = code_ranges(text, parse_blocks(text, body_start))
    edits = []
    for found in _DATA_URI.finditer(text, body_start):
        start, end = found.span()
        if not is_within(code, start) and (
            end - start > _LONGEST_EXAMPLE or text.endswith(_LINK_OPENINGS, 0, start)
        ):
            source.remove(start, end, "data_uri")
            edits.append((start, end, ""))
    source.cut(edits)


def is_within(ranges: list[tuple[int, int]], position: int) -> bool:
    index = bisect_right(ranges, (position, position))
    return index > 0 and position < ranges[index - 1][1]
