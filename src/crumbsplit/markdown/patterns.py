"""Compile patterns that use possessive groups, on every Python that we support.

Before 3.11.5, which includes Debian 12's Python, a possessive group keeps what its last, failed
round consumed (CPython's gh-106052). Making each round atomic avoids that.
"""

import re

_HAS_BUG = re.fullmatch("((?!c).)++", "abc") is not None
_TOKEN = re.compile(
    r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(|\)(?P<possessive>(?:[*+?]|\{[\d,]+\})\+)?", re.DOTALL
)


def compile_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(with_atomic_rounds(pattern) if _HAS_BUG else pattern, flags)


def with_atomic_rounds(pattern: str) -> str:
    openings: list[int] = []
    inserts: list[tuple[int, str]] = []
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            openings.append(token.start())
        elif token[0].startswith(")"):
            opening = openings.pop()
            if token["possessive"]:
                inserts += [(opening, "(?>"), (token.start(), ")")]
    for position, text in sorted(inserts, reverse=True):
        pattern = pattern[:position] + text + pattern[position:]
    return pattern
