"""Settle the white space where markup stood, so that no words join and no gaps gape."""

from typing import Final

from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit

# Replacements that ask for white space, weakest first. Of several in a row the strongest counts.
NOTHING: Final = "\0nothing"
BETWEEN_WORDS: Final = "\0between words"
SPACE: Final = "\0space"
LINE: Final = "\0line"
PARAGRAPH: Final = "\0paragraph"  # a space, or in place of a whole line an empty one
IN_CODE: Final = "\0in code"  # nothing, and the white space around it is not ours to touch

_STRENGTH: Final = {
    asked: at for at, asked in enumerate(("", NOTHING, BETWEEN_WORDS, SPACE, LINE, PARAGRAPH))
}
_SPACES = compile_pattern(r"[ \t]*+")
_EMPTY_LINE = compile_pattern(r"\n([ \t>]*+)(?=\n)")
_TABLE_TAGS: Final = ("<t", "</t")


def spaced(start: int, end: int, words: str) -> list[Edit]:
    """Put words in place of a range, apart from any that touch it."""
    return [(start, start, BETWEEN_WORDS), (start, end, words), (end, end, BETWEEN_WORDS)]


def settle(text: str, edits: list[Edit]) -> list[Edit]:
    """Turn the edits of a block, `text`, into ordered ones whose replacements are all text."""
    runs = _runs(text, sorted(edits, key=lambda edit: (edit[0], edit[1])))
    settled: list[Edit] = []
    for index, (start, end, new) in enumerate(runs):
        if not _STRENGTH.get(new):
            settled.append((start, end, "" if new == IN_CODE else new))
            continue
        floor = settled[-1][1] if settled else 0
        ceiling, _, upcoming = runs[index + 1] if index + 1 < len(runs) else (len(text), 0, "")
        left = floor + len(text[floor:start].rstrip(" \t"))
        right = ceiling - len(text[end:ceiling].lstrip(" \t"))
        margin = floor + len(text[floor:start].rstrip(" \t>"))
        starts_line = margin == 0 or text[margin - 1] == "\n"
        ends_line = right == len(text) or text[right] == "\n"
        before = settled[-1][2] if settled and left == floor else ""
        after = upcoming if right == ceiling and upcoming != IN_CODE else ""
        if starts_line and ends_line:
            _drop_line(text, margin, start, right, new == PARAGRAPH, settled)
        elif starts_line or before.endswith((" ", "\n")):
            settled.append((start, right, ""))
        elif ends_line or before.startswith(_TABLE_TAGS) or after.startswith(_TABLE_TAGS):
            settled.append((left, right, ""))
        elif new == LINE:
            settled.append((left, right, "\n"))
        elif left < start:
            settled.append((left + 1, right, ""))
        elif right > end:
            settled.append((start, right - 1, ""))
        else:
            joins = _would_join((before or text[start - 1])[-1], (after or text[end])[0], new)
            settled.append((start, end, " " if joins else ""))
    return [(start, end, new) for start, end, new in settled if text[start:end] != new]


def _runs(text: str, edits: list[Edit]) -> list[Edit]:
    """Make one edit of those that leave no text and have none between them."""
    runs: list[Edit] = []
    for start, end, new in edits:
        if runs and new in _STRENGTH and runs[-1][2] in _STRENGTH:
            first, last, asked = runs[-1]
            if last == start or ((new or asked) and _SPACES.fullmatch(text, last, start)):
                strongest = max(
                    asked, new, SPACE if last < start else "", key=_STRENGTH.__getitem__
                )
                runs[-1] = (first, end, strongest)
                continue
        runs.append((start, end, new))
    return runs


def _would_join(before: str, after: str, asked: str) -> bool:
    if asked == BETWEEN_WORDS:
        return before not in "([{\"'/-|" and (after.isalnum() or after == "`")
    if asked == NOTHING:
        return before.isdecimal() and after.isdecimal()
    return before != "|" and after != "|"


def _drop_line(
    text: str, start: int, content: int, end: int, parts: bool, settled: list[Edit]
) -> None:
    """Drop a line with the empty ones around it. One of those stays if it parts two texts."""
    margin = text[start:content].rstrip()
    depth = margin.count(">")
    floor = settled[-1][1] if settled else 0
    start = max(start - 1, floor)
    while (above := text.rfind("\n", floor, start)) >= 0:
        line = text[above + 1 : start]
        if line.strip(" \t>") or line.count(">") != depth:
            break
        start, parts = above, True
    while (empty := _EMPTY_LINE.match(text, end)) and empty[1].count(">") == depth:
        end, parts = empty.end(), True
    if settled and floor == start:
        first, _, left = settled[-1]
        dropped_lines = text[first] == "\n" or (first == 0 and text[floor - 1] == "\n")
        if dropped_lines and not left.strip("\n \t>"):
            start, parts = settled.pop()[0], parts or bool(left)
    if start == 0:
        settled.append((0, min(end + 1, len(text)), ""))
    else:
        settled.append((start, end, "\n" + margin if parts and end < len(text) else ""))
