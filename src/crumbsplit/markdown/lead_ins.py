"""Lead-ins, captions and labels, and which block each of them belongs to.

A block takes along the paragraph before it, if that ends in a colon or a question, is a label, or
says "the following". Code also takes the numbered step before it. Captions, such as "Table 2: ..."
and "Source: ...", may stand on either side. Each of these belongs to one block only.
"""

import re

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.marks import is_question_mark, with_plain_stops

_LONGEST_LABEL = 100
_LONGEST_ANNOUNCEMENT = 300

BOLD_LINE = compile_pattern(r"[ ]*+(?:(\*\*|__)[^*_\n]{1,100}+\1[ ]*+){1,4}$", re.MULTILINE)
ANSWER = compile_pattern(r"[ *_>]*+(?:A|(?i:answer|antwort|réponse|respuesta))[*_]*+[ ]?:")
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
_MOST_CAPTIONS = 3  # a title, a description and a source
_WRAPPER_TAG = compile_pattern(r"<(?:div|center|p)\b[^<>]*+>")
_PANDOC_CAPTION = compile_pattern(r"[ ]{0,2}+:[ ]\S")
_NOUN_KINDS = {"tab": kinds.TABLE, "表": kinds.TABLE, "lis": kinds.CODE, "alg": kinds.CODE}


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


def leads_into(text: str, block: Block, following_kind: str) -> bool:
    """Whether `block` introduces a block of any kind, and would point at nothing without it."""
    if block.kind != kinds.PARAGRAPH:
        return False
    if following_kind == kinds.PARAGRAPH:
        return ends_in_colon(text, block) or is_bold_line(text, block)
    return announces(text, block) or is_label(text, block)


def bound_range(text: str, blocks: list[Block], index: int, floor: int) -> tuple[int, int]:
    """The first and last of the blocks that go with the protected one at `index`.

    Blocks before `floor` belong to another already.
    """
    first = last = index
    if (
        first > floor
        and last + 1 < len(blocks)
        and _wraps(text, blocks[first - 1], blocks[last + 1])
    ):
        first, last = first - 1, last + 1
    title = None
    if first > floor and blocks[first - 1].kind == kinds.OPENER:
        first -= 1
    if first > floor and (before := blocks[first - 1]).kind == kinds.PARAGRAPH:
        if ends_in_colon(text, before):
            first -= 1
        elif (title := caption_in(text, before)) or is_label(text, before):
            first -= 1
            # "... as follows:", then a file name or title, then the block.
            if first > floor and (earlier := blocks[first - 1]).kind == kinds.PARAGRAPH:
                title = title or caption_in(text, earlier)
                if announces(text, earlier) or caption_in(text, earlier):
                    first -= 1
        elif announces(text, before) or asks(text, before):
            first -= 1

    is_table = blocks[index].kind == kinds.TABLE
    if is_table and last + 1 < len(blocks) and _PANDOC_CAPTION.match(text, blocks[last + 1].start):
        last += 1
    while last + 1 < len(blocks) and last - index < _MOST_CAPTIONS:
        caption = caption_in(text, blocks[last + 1])
        if not caption:
            break
        next_kind = blocks[last + 2].kind if last + 2 < len(blocks) else ""
        if next_kind in kinds.PROTECTED and _titles_next(caption, title, blocks[index], next_kind):
            break
        title = title or caption
        last += 1
        # A description's label on a line of its own brings the description.
        is_bare = next_kind in (kinds.PARAGRAPH, kinds.LIST) and is_bold_line(text, blocks[last])
        if is_bare and (caption["analysis"] or ends_in_colon(text, blocks[last])):
            last += 1
    return first, last


def _wraps(text: str, before: Block, after: Block) -> bool:
    return (
        before.kind == after.kind == kinds.HTML
        and _WRAPPER_TAG.fullmatch(text, before.start, before.end) is not None
        and text.startswith("</", after.start)
    )


def _titles_next(
    caption: re.Match[str], title: re.Match[str] | None, block: Block, next_kind: str
) -> bool:
    """Whether a caption between two protected blocks is the second one's."""
    if not caption["noun"]:
        return False
    names = _NOUN_KINDS.get(caption["noun"][:3].lower(), kinds.IMAGE)
    if block.kind != next_kind and names in (block.kind, next_kind):
        return names == next_kind
    # Two of a kind: a document that titled the first from above does so for the second.
    return bool(title and title["number"] and title["number"] != caption["number"])
