"""Which runs of `*` and `_` are emphasis, by CommonMark's rules."""

import re
from unicodedata import category

from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern

_OPERATOR = compile_pattern(r"(?<=[A-Za-z0-9)])\*++[A-Za-z0-9(]")
_IN_NUMBER = compile_pattern(r"(?<=[0-9])\*++[0-9]")
_SPECIAL_NAME = compile_pattern(r"(?<=\w\.)__[a-z_]+__|__[a-z_]+__(?:\(|\.[a-z])", re.ASCII)
_URL_SO_FAR = compile_pattern(r"://[\w./~%=&?#+*-]*+\Z", re.ASCII)
_LONGEST_URL = 200


class Run:
    """A run of marks. `start:end` is the part of it that has found no partner."""

    __slots__ = ("closes", "end", "length", "mark", "opens", "start")

    def __init__(self, text: str, start: int, end: int, low: int, high: int) -> None:
        self.mark, self.start, self.end, self.length = text[start], start, end, end - start
        before = _weight(text[start - 1]) if start > low else 0
        after = _weight(text[end]) if end < high else 0
        in_word = self.mark == "_" and before == after == 2
        self.opens = after > 0 and after >= before and not in_word
        self.closes = before > 0 and before >= after and not in_word


def _weight(character: str) -> int:
    """0 for white space, 1 for punctuation, else 2. A run flanks the heavier side, or both."""
    group = category(character)
    if group == "Zs" or character in "\t\n\v\f":
        return 0
    return 1 if group[0] in "PS" else 2


def emphasis_edits(text: str, runs: list[Run]) -> list[Edit]:
    edits: list[Edit] = []
    openers: list[Run] = []
    searched: dict[tuple[str, bool, int], int] = {}  # how many openers suit no closer of a kind
    for run in runs:
        kind = (run.mark, run.opens, run.length % 3)
        at = len(openers) - 1
        while run.closes and run.start < run.end and at >= searched.get(kind, 0):
            opener = openers[at]
            if _pair_up(opener, run):
                count = min(opener.end - opener.start, run.end - run.start)
                if not _is_meant_literally(text, opener.end - count, run.start):
                    edits.append((opener.end - count, opener.end, ""))
                    edits.append((run.start, run.start + count, ""))
                opener.end -= count
                run.start += count
                del openers[at + (opener.start < opener.end) :]
                for other in searched:
                    searched[other] = min(searched[other], len(openers))
            at -= 1
        if run.start < run.end:
            if run.closes:
                searched[kind] = len(openers)
            if run.opens:
                openers.append(run)
    return edits


def _pair_up(opener: Run, closer: Run) -> bool:
    if opener.mark != closer.mark:
        return False
    is_ambiguous = opener.closes or closer.opens
    return not (is_ambiguous and (opener.length + closer.length) % 3 == 0 and closer.length % 3)


def _is_meant_literally(text: str, opener: int, closer: int) -> bool:
    """Without their marks, `2*3*4`, `__init__.py` and `a.org/_b_/c` would say something else."""
    return bool(
        (_OPERATOR.match(text, opener) and _OPERATOR.match(text, closer))
        or _IN_NUMBER.match(text, opener)
        or _SPECIAL_NAME.match(text, opener, closer + 4)
        or _URL_SO_FAR.search(text, max(opener - _LONGEST_URL, 0), opener)
    )
