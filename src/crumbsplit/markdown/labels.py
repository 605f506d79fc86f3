"""Paragraphs that name or announce something: captions, labels and bold lines."""

import re

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.marks import is_question_mark, with_plain_stops

_LONGEST_LABEL = 100
_LONGEST_ANNOUNCEMENT = 300

BOLD_LINE = compile_pattern(r"[ ]*+(?:(\*\*|__)[^*_\n]{1,100}+\1[ ]*+){1,4}$", re.MULTILINE)
_CAPTION = compile_pattern(
    r"[ *_]{0,6}+(?:<(?:span|b|em|i)\b[^<>]*+>(?:</span>)?[*_]*+)?(?:"
    r"(?P<noun>(?i:table|tab\.|figure|fig\.?|image|listing|diagram|chart|graph|exhibit|equation"
    r"|algorithm|scheme|photo)|[表图図])[ \xa0]*+"
    r"(?P<number>[A-Z]?\d++(?:[-.–]\d++)*+[a-z]?|[IVX]++\b)"
    r"(?![ ]*+[a-z,)])"  # "Table 2 shows ..." is prose
    r"|(?i:sources?|caption|(?:table|image|figure)(?:[ ](?:summary|description))?)[*_]*+[ ]?:"
    r"|(?<=\*\*)(?P<analysis>(?:\w++[ ]){0,3}(?i:visual[ ]analysis|image[ ]description))"
    r")"
)
_POINTS_AHEAD = compile_pattern(r"follow(?:(?<=[Tt]he\sfollow)ing|(?<=as\sfollow)s)")
_SENTENCE_END = compile_pattern(r"[.!?][\"'”’)*_]*+\Z|[a-z]{2}[.!?][ ]++[A-Z]|。")


def caption_in(text: str, block: Block) -> re.Match[str] | None:
    return _CAPTION.match(text, block.start, block.end) if block.kind == kinds.PARAGRAPH else None


def _last_mark(text: str, block: Block) -> str:
    last = text[block.end - 1]
    if last in "*_":
        return text[max(block.start, block.end - 4) : block.end].rstrip("*_")[-1:]
    return last


def ends_in_colon(text: str, block: Block) -> bool:
    return _last_mark(text, block) in (":", "：")


def asks(text: str, block: Block) -> bool:
    return is_question_mark(_last_mark(text, block))


def is_bold_line(text: str, block: Block) -> bool:
    return BOLD_LINE.fullmatch(text, block.start, block.end) is not None


def is_label(text: str, block: Block) -> bool:
    """One short line that is no sentence."""
    start, end = block.start, block.end
    return (
        end - start <= _LONGEST_LABEL
        and text[end - 1] != "."
        and text.find("\n", start, end) < 0
        and (text.startswith("**", end - 2) or not _ends_sentence(text[start:end]))
    )


def _ends_sentence(line: str) -> bool:
    return _SENTENCE_END.search(with_plain_stops(line)) is not None


def announces(text: str, block: Block) -> bool:
    """Whether a paragraph points ahead: with a colon or, if it is short, in so many words."""
    if ends_in_colon(text, block):
        return True
    is_short = block.end - block.start <= _LONGEST_ANNOUNCEMENT
    return is_short and _POINTS_AHEAD.search(text, block.start, block.end) is not None
