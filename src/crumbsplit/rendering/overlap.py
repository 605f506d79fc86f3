"""The end of one text chunk, repeated at the start of the next."""

import re
from bisect import bisect_left
from collections.abc import Callable

from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.sentences import sentence_starts
from crumbsplit.rendering.draft import Draft

_WORD = compile_pattern(r"\S++")
# Half a fence or table would garble the chunk that follows it.
_PROTECTED_LINE = compile_pattern(r"^[-+*>0-9.) \t]*+(?:```|~~~|\$\$|\|).*+", re.MULTILINE)


def with_previous(drafts: list[Draft]) -> list[Draft]:
    """Give each draft of running text the one before it in the same section."""
    linked = []
    before: Draft | None = None
    for draft in drafts:
        if draft.type == "text" and draft.opens_in:
            if before and before.closes_in is draft.opens_in:
                draft = draft.copy()
                draft.previous = before.content
            before = draft
        linked.append(draft)
    return linked


def overlap_text(previous: str, is_short_enough: Callable[[str], bool]) -> str:
    """The most whole sentences at the end of `previous` that pass, or else the most words."""
    floor = max((found.end() for found in _PROTECTED_LINE.finditer(previous)), default=0)
    prose = previous[floor:]
    for starts in ([0, *sentence_starts(prose)], [word.start() for word in _WORD.finditer(prose)]):
        index = bisect_left(starts, True, key=lambda start: is_short_enough(prose[start:].lstrip()))
        if index < len(starts) and (tail := prose[starts[index] :].lstrip()):
            return tail
    return ""
