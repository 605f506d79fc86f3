"""Which runs of `*` and `_` are emphasis, by CommonMark's rules."""

import re
from unicodedata import category, east_asian_width

from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit

_OPERATOR = compile_pattern(r"(?<=[A-Za-z0-9)])\*++[A-Za-z0-9(]")
_IN_NUMBER = compile_pattern(r"(?<=[0-9])\*++[0-9]")
_SPECIAL_NAME = compile_pattern(
    r"(?<=\w\.)__[a-z_]+__|__[a-z_]+__(?:\(|\.[a-z])|__[a-z]++(?:_[a-z]++)++__|__(?:a?(?:enter"
    r"|exit|iter|next)|(?:get|set|del)(?:attr|attribute|item|state)?|[ri]?(?:add|sub|mul)|all"
    r"|annotations|await|bool|call|class|contains|dict|doc|eq|file|format|future|[gl][et]|hash"
    r"|import|init|len|main|module|mro|name|ne|new|package|path|proto|pycache|qualname|reduce"
    r"|repr|slots|str|tablename|tests|typename|version|DEV|DIR|FILE|LINE|func)__",
    re.ASCII,
)
# A run of marks in a pattern for paths, as in `image/*` or `*_test.go`, or quoted, as in `(*)`.
_QUOTED = r"""(?<=[("'])\*++[)"']"""
_WILDCARD_OPENS = compile_pattern(
    rf"{_QUOTED}|(?<=/)\*|(?<=\w[-.])\*[,;]|(?<=[^\W_])_\*|\*++(?:/|[-._][^\W_])"
)
_WILDCARD_CLOSES = compile_pattern(rf"{_QUOTED}|(?<=/)\*|(?<=\w[-.])\*(?!\*)|_?\*++[./_][A-Za-z*]")
_SUFFIX_THEN_WORDS = compile_pattern(r"\*\.[a-z]++,?[ ](?:(?:and|or)[ ]|\*\.)")
# From one star to the next in `(char *) and (void*)`, or in `f(int *a) and g(void*)`.
POINTERS = compile_pattern(r"\*++(?:\)|[^()*]{0,80}+\)[^*]{0,300}\([^()*]{0,80}+\Z)")
_URL_SO_FAR = compile_pattern(r"://[\w./~%=&?#+*-]*+\Z", re.ASCII)
_LONGEST_URL = 200


class MarkRun:
    """A run of marks. `start:end` is the part of it that has found no partner."""

    __slots__ = ("closes", "end", "length", "mark", "opens", "start")

    def __init__(self, text: str, start: int, end: int, low: int, high: int) -> None:
        self.mark, self.start, self.end, self.length = text[start], start, end, end - start
        before = _weight(text[start - 1]) if start > low else 0
        after = _weight(text[end]) if end < high else 0
        in_word = self.mark == "_" and before == after == 2
        # Chinese, Japanese and Korean put no space after bold that ends in a mark.
        is_unspaced = (
            self.length == 2
            and before * after == 2
            and self.mark == "*"
            and (east_asian_width(text[start - 1]) in "WF" or east_asian_width(text[end]) in "WF")
        )
        self.opens = after > 0 and (after >= before or is_unspaced) and not in_word
        self.closes = before > 0 and (before >= after or is_unspaced) and not in_word


def _weight(character: str) -> int:
    """0 for white space, 1 for punctuation, else 2. A run flanks the heavier side, or both."""
    group = category(character)
    if group == "Zs" or character in "\t\n\v\f":
        return 0
    return 1 if group[0] in "PS" else 2


def emphasis_edits(text: str, runs: list[MarkRun]) -> list[Edit]:
    edits: list[Edit] = []
    openers: list[MarkRun] = []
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


def _pair_up(opener: MarkRun, closer: MarkRun) -> bool:
    if opener.mark != closer.mark:
        return False
    is_ambiguous = opener.closes or closer.opens
    return not (is_ambiguous and (opener.length + closer.length) % 3 == 0 and closer.length % 3)


def _is_meant_literally(text: str, opener: int, closer: int) -> bool:
    """Without their marks, `2*3*4`, `__init__`, `*/*` and `a.org/_b_/c` say something else."""
    opens, closes = _marks_from(text, opener), _marks_from(text, closer)
    wildcard = _WILDCARD_OPENS.match(text, opens)
    return bool(
        (wildcard and text.startswith("_*", opens) and text.startswith("_*", closes))
        or (wildcard and _WILDCARD_CLOSES.match(text, closes))
        or _SUFFIX_THEN_WORDS.match(text, opens, closes)
        or (_OPERATOR.match(text, opener) and _OPERATOR.match(text, closer))
        or _IN_NUMBER.match(text, opener)
        or POINTERS.match(text, opener, closer)
        or _SPECIAL_NAME.match(text, opener, closer + 4)
        or _URL_SO_FAR.search(text, max(opener - _LONGEST_URL, 0), opener)
    )


def _marks_from(text: str, position: int) -> int:
    """Where the few marks around a position start."""
    before = text[max(position - 3, 0) : position]
    return position - len(before) + len(before.rstrip("*_"))
