"""A page, and how its text is joined to the next one's."""

from dataclasses import dataclass

from crumbsplit.chunk import Removed, Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.top_level import parse_blocks
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit
from crumbsplit.markdown.tables.syntaxes import mark_tables
from crumbsplit.markdown.wrappers.dialects import COLON_FENCE
from crumbsplit.marks import with_plain_stops

_BLANK_LINES = compile_pattern(r"\s*\n")

_SHORTEST_REPEAT = 16
_LONGEST_REPEAT = 1000
_SHORTEST_CUT_LINE = 8  # words; a shorter line without a full stop is as likely a label

NOT_PROSE = compile_pattern(
    rf"[ ]{{4}}|[ ]*+(?:[#|<>\t]|```|~~~|\$\$|!\[|{COLON_FENCE}|[-*_=]{{3}})"
)
LIST_ITEM = compile_pattern(r"[ ]*+(?:[-+*]|\d++[.)])[ ]")
_SENTENCE_START = compile_pattern(r"(?:[.!?][\"'”’)]*+\s++|。\s*+|\n\n)(?=\S)")
_REST_OF_LINE = compile_pattern(r"[^\S\n]*+(?=\S)")
_SEVERAL_LINES = compile_pattern(r".++(?:\n[^\S\n]*+\S.*+)++")
_CJK = compile_pattern("[\u3040-\u30ff\u3400-\u9fff，、]")
_WORD = compile_pattern(r"[A-Za-z0-9]++|\S")
_JOINING_WORD = compile_pattern(
    r"(?:,|\b(?:a|an|the|of|in|on|at|to|by|for|from|with|and|or|is|was))\Z"
)


@dataclass(frozen=True, slots=True)
class Page:
    start: int
    end: int
    starts_in_code: bool
    ends_in_code: bool
    is_furniture: bool = False  # the one copy of a running header or footer

    def narrowed(self, text: str, start: int, end: int) -> "Page":
        """A range of this page, without blank lines around it."""
        if blank := _BLANK_LINES.match(text, start, end):
            start = blank.end()
        end = start + len(text[start:end].rstrip())
        return Page(start, end, self.starts_in_code, self.ends_in_code)

    @property
    def is_blank(self) -> bool:
        return self.start >= self.end

    def first_line(self, text: str) -> Span:
        newline = text.find("\n", self.start, self.end)
        return self.start, self.end if newline < 0 else newline

    def last_line(self, text: str) -> Span:
        return max(text.rfind("\n", self.start, self.end) + 1, self.start), self.end


def close_seams(text: str, body_start: int, pages: list[Page]) -> tuple[list[Edit], list[Removed]]:
    """The edits that leave only the pages, each joined to the next as its text asks."""
    if not pages:
        return [(body_start, len(text), "")], []
    edits, removed = [(body_start, pages[0].start, "\n")], []
    before = pages[0]  # what is left of the last page that has anything left
    for after in pages[1:]:
        continues = before.ends_in_code
        joint = "\n" if continues else None
        if not continues and (repeat := _repeat(text, before, after)):
            removed.append(repeat)
            rest = _REST_OF_LINE.match(text, repeat.end, after.end)
            if rest and _is_prose(text, before, after.narrowed(text, rest.end(), after.end)):
                joint = " " if rest[0] else ""  # the cut may be inside a number or a word
            after = after.narrowed(text, rest.end() if rest else repeat.end, after.end)
        if not after.is_blank:
            joint = prose_joint(text, before, after) if joint is None else joint
            edits.append((before.end, after.start, joint))
            before = after
    return [*edits, (before.end, len(text), "")], removed


def gaps_between(text: str, body_start: int, pages: list[Page]) -> list[Edit]:
    """The edits that leave only the pages, each apart from the next."""
    filled = [page for page in pages if not page.is_blank]
    starts = [body_start, *(page.end for page in filled)]
    ends = [*(page.start for page in filled), len(text)]
    return [(start, end, "\n\n") for start, end in zip(starts, ends, strict=True)]


def _repeat(text: str, before: Page, after: Page) -> Removed | None:
    """The sentences that open `after`, if they also closed `before`."""
    if not _is_prose(text, before, after):
        return None
    floor = max(before.start, before.end - _LONGEST_REPEAT)
    ending = with_plain_stops(text[floor : before.end])
    starts = [floor + found.end() for found in _SENTENCE_START.finditer(ending)]
    first = _WORD.search(text, after.start, after.end)
    starts = [floor, *starts] if floor == before.start else starts
    if not first or not (starts := [at for at in starts if text.startswith(first[0], at)]):
        return None
    opening = _WORD.finditer(text, after.start, min(after.end, after.start + 2 * _LONGEST_REPEAT))
    next_words = list(opening)
    for start in starts:
        words = _WORD.findall(text, start, before.end)
        is_long = before.end - start >= _SHORTEST_REPEAT
        if is_long and words == [word[0] for word in next_words[: len(words)]]:
            end = next_words[len(words) - 1].end()
            if text[end - 1] in ".," and text[end : end + 1].isalnum():
                continue  # "It costs 5." is not the start of "It costs 5.5"
            kept = (start, before.end)
            return Removed(next_words[0].start(), end, "page_boundary_duplicate", kept)
    return None


def _is_prose(text: str, before: Page, after: Page) -> bool:
    return not (
        after.is_blank
        or before.is_furniture
        or after.is_furniture
        or NOT_PROSE.match(text, *before.last_line(text))
        or NOT_PROSE.match(text, after.start, after.end)
        or LIST_ITEM.match(text, after.start, after.end)
        or _opens_underlined(text, before, after)
    )


def _opens_underlined(text: str, before: Page, page: Page) -> bool:
    """A title, or a table's header, looks like prose until the line below it."""
    lines = _SEVERAL_LINES.match(text, page.start, page.end)
    blocks = mark_tables(lines[0], parse_blocks(lines[0])) if lines else []
    if len(blocks) > 1 and blocks[1].kind == kinds.TABLE:  # a list item would swallow it
        return LIST_ITEM.match(text, *before.last_line(text)) is not None
    return bool(blocks) and blocks[0].kind in (kinds.HEADING, kinds.TABLE)


def prose_joint(text: str, before: Page, after: Page) -> str:
    """What goes between two pages: a blank line, unless a sentence runs across."""
    gap = text[before.end : after.start]
    if (before.is_furniture or after.is_furniture) and gap.strip(" \t") == "\n":
        return gap  # the copy that stays may be a line of a block
    if not _is_prose(text, before, after):
        return "\n\n"
    line = text[slice(*before.last_line(text))][-_LONGEST_REPEAT:]
    opening = text[slice(*after.first_line(text))].lstrip()
    last, first = line[-1], opening[0]
    if _CJK.match(last) and _CJK.match(first):
        return "" if "。" in opening else "\n\n"
    if last == "-" and first.islower():
        return ""
    unfinished = last.isalnum() or last in ",;)–—"
    continues = (
        first.islower()
        or _JOINING_WORD.search(line)
        or (
            last.islower() and len(line.split()) >= _SHORTEST_CUT_LINE and not LIST_ITEM.match(line)
        )
    )
    return " " if unfinished and continues and first not in "*_" else "\n\n"
