"""Where wrappers open and close, line by line, since their bodies may have any indentation."""

import re
from collections import Counter
from typing import NamedTuple

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks.dialects import INDENTED_LABEL, MARKER_LINE, marker_events
from crumbsplit.markdown.patterns import compile_pattern

_LINE = compile_pattern(
    r"(?P<pad>[ \t]*+)(?:(?:(?:[-+*]|\d++[.)])[ ]++)?(?P<fence>```++(?!.*`)|~~~++)"
    r"|(?P<marker><details[^<>\n]*+>\s*+<summary.*</summary>[ \t]*+$"
    rf"""|{MARKER_LINE}.*+|<[A-Z][a-z]\w*+\s(?:"[^"<]*+"|[^<>"])*+>[ \t]*+$)"""
    rf"|(?P<label>{INDENTED_LABEL}.*+))?(?P<rest>.*+)\n?",
    re.MULTILINE,
)
_BY_INDENTATION = ""


class Wrapper(NamedTuple):
    name: str
    opening: Span
    closing: Span  # empty where the body's indentation ends it
    indent: int


def find_wrappers(text: str, start: int) -> list[Wrapper]:
    """In the order in which they close, so inner ones first."""
    pairs = _Pairs()
    fence, end = "", start
    for line in _LINE.finditer(text, start):
        if not line[0].strip():
            continue
        indent = len(line["pad"].expandtabs(4))
        span = (line.end("pad"), line.start() + len(line[0].rstrip()))
        if fence:
            if (line["fence"] or "").startswith(fence) and not line["rest"].strip():
                fence = ""
        else:
            pairs.close_above(indent, end)
            fence = line["fence"] or ""
            if line["label"]:
                pairs.open(Wrapper(_BY_INDENTATION, span, span, indent))
            elif line["marker"]:
                events = [event for event in marker_events(line["marker"]) if event[0] != "summary"]
                if len(events) == 1 and events[0][1]:
                    pairs.open(Wrapper(events[0][0], span, span, indent))
                elif len(events) == 1:
                    pairs.close(events[0][0], span)
        end = span[1]
    pairs.close_above(-1, end)
    return pairs.closed


class _Pairs:
    def __init__(self) -> None:
        self.closed: list[Wrapper] = []
        self._stack: list[Wrapper] = []
        self._counts: Counter[str] = Counter()
        self._indents: list[int] = []  # of the open ones that end by indentation

    def open(self, wrapper: Wrapper) -> None:
        self._stack.append(wrapper)
        self._counts[wrapper.name] += 1
        if wrapper.name == _BY_INDENTATION:
            self._indents.append(wrapper.indent)

    def close(self, name: str, closing: Span) -> None:
        while self._counts[name]:
            innermost = self._stack.pop()
            self._counts[innermost.name] -= 1
            if innermost.name == _BY_INDENTATION:
                self._indents.pop()
            if innermost.name == name:
                self.closed.append(innermost._replace(closing=closing))
                break

    def close_above(self, indent: int, end: int) -> None:
        while self._indents and indent < self._indents[-1] + 4:
            self.close(_BY_INDENTATION, (end, end))
