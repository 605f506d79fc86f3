"""Take base64 `data:` payloads out of the text. They are noise to any retriever."""

import re

from crumbsplit.chunk import Removed
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_DATA_URI = compile_pattern(
    r"data:[\w.+/-]{0,100}+(?:;[\w-]{1,40}+=[\w-]{1,40}+){0,4}+;base64,[\w+/=%-]*+"
    r"(?:(?:\n[ ]*+[A-Za-z0-9+/=]++)++(?=[)\"']))?",  # some encoders wrap their lines
    re.ASCII,
)
_LINK_OPENINGS = ("](", "](<", "]: ", 'src="', "src='")
_LONGEST_EXAMPLE = 120  # outside a link, a short URI is the author's illustration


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
