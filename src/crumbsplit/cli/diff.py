"""What dedup removed, as a unified diff. `difflib` would search for it, in quadratic time."""

import re
from collections.abc import Iterator
from itertools import groupby

from crumbsplit.result import DedupResult

_CONTEXT_LINES = 3
_LINE = re.compile(r".*\n|.+")
_NO_NEWLINE = "\n\\ No newline at end of file\n"


def unified_diff(name: str, text: str, result: DedupResult) -> str:
    lines = list(_signed_lines(text, result))
    shown = {
        near
        for index, line in enumerate(lines)
        if line[0] != " "
        for near in range(index - _CONTEXT_LINES, index + _CONTEXT_LINES + 1)
    }
    parts, old, new = [f"--- {name}\n+++ {name}\n"], 0, 0
    for is_shown, indexes in groupby(range(len(lines)), shown.__contains__):
        run = [lines[index] for index in indexes]
        old_count, new_count = (sum(line[0] != sign for line in run) for sign in "+-")
        if is_shown:
            parts.append(f"@@ -{_range(old, old_count)} +{_range(new, new_count)} @@\n")
            parts += [line if line.endswith("\n") else line + _NO_NEWLINE for line in run]
        old, new = old + old_count, new + new_count
    return "".join(parts) if shown else ""


def _signed_lines(text: str, result: DedupResult) -> Iterator[str]:
    """Besides the lines of its removals, dedup changes only the blank lines around them."""
    removals, kept = result.removed[::-1], _LINE.findall(result.text)[::-1]
    for old in _LINE.finditer(text):
        while removals and removals[-1].end <= old.start():
            removals.pop()
        is_removed = bool(removals) and removals[-1].start < old.end()
        while kept and kept[-1].isspace() and not (is_removed or old[0].isspace()):
            yield "+" + kept.pop()
        yield " " + kept.pop() if kept[-1:] == [old[0]] and not is_removed else "-" + old[0]
    yield from ("+" + line for line in reversed(kept))


def _range(before: int, count: int) -> str:
    return f"{before + 1}" if count == 1 else f"{before + bool(count)},{count}"
