"""Which paragraphs belong to the block beside them: lead-ins and captions."""

import re

from crumbsplit.markdown import kinds
from crumbsplit.markdown.dialects import marker_balance
from crumbsplit.markdown.kinds import Block
from crumbsplit.markdown.patterns import compile_pattern

_LONGEST_LABEL = 100
_LONGEST_ANNOUNCEMENT = 300
_MOST_CAPTIONS = 3  # a title, a description and a source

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
_WRAPPER_TAG = compile_pattern(r"<(?:div|center|p)\b[^<>]*+>")
_NOUN_KINDS = {"tab": kinds.TABLE, "表": kinds.TABLE, "lis": kinds.CODE, "alg": kinds.CODE}
_SENTENCE_END = compile_pattern(r"[.!?。！？][\"'”’)*_]*+\Z|[a-z]{2}[.!?][ ]++[A-Z]|[。！？]")


def is_caption(text: str, block: Block) -> bool:
    return _caption(text, block) is not None


def ends_in_colon(text: str, start: int, end: int) -> bool:
    last = text[end - 1]
    if last in "*_":
        last = text[max(start, end - 4) : end].rstrip("*_")[-1:]
    return last in (":", "：")


def is_label(text: str, start: int, end: int) -> bool:
    """One short line that is no sentence."""
    return (
        end - start <= _LONGEST_LABEL
        and text[end - 1] != "."
        and text.find("\n", start, end) < 0
        and (not _SENTENCE_END.search(text, start, end) or text.startswith("**", end - 2))
    )


def leads_into(text: str, block: Block, following_kind: str) -> bool:
    """Whether `block` introduces a block of any kind, and would point at nothing without it."""
    kind, start, end = block
    if kind != kinds.PARAGRAPH:
        return False
    if ends_in_colon(text, start, end):
        return True
    if following_kind == kinds.PARAGRAPH:
        return BOLD_LINE.fullmatch(text, start, end) is not None
    return is_label(text, start, end) or _announces(text, start, end)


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
    if first > floor and _opens_container(text, blocks[first - 1]):
        first -= 1
    if first > floor and blocks[first - 1][0] == kinds.PARAGRAPH:
        _, start, end = before = blocks[first - 1]
        if ends_in_colon(text, start, end):
            first -= 1
        elif (title := _caption(text, before)) or is_label(text, start, end):
            first -= 1
            # "... as follows:", then a file name or title, then the block.
            if first > floor and (earlier := blocks[first - 1])[0] == kinds.PARAGRAPH:
                title = title or _caption(text, earlier)
                if _announces(text, earlier[1], earlier[2]) or is_caption(text, earlier):
                    first -= 1
        elif _announces(text, start, end):
            first -= 1

    while last + 1 < len(blocks) and last - index < _MOST_CAPTIONS:
        caption = _caption(text, blocks[last + 1])
        if not caption:
            break
        next_kind = blocks[last + 2][0] if last + 2 < len(blocks) else None
        if next_kind in kinds.PROTECTED and _titles_next(caption, title, blocks[index], next_kind):
            break
        title = title or caption
        last += 1
        # A description's label on a line of its own brings the description.
        if next_kind in (kinds.PARAGRAPH, kinds.LIST) and _is_bare_label(text, caption):
            last += 1
    return first, last


def _announces(text: str, start: int, end: int) -> bool:
    """Whether a paragraph points ahead: with a colon or, if it is short, in so many words."""
    if ends_in_colon(text, start, end):
        return True
    return end - start <= _LONGEST_ANNOUNCEMENT and bool(_POINTS_AHEAD.search(text, start, end))


def _opens_container(text: str, block: Block) -> bool:
    return block[0] == kinds.MARKER and marker_balance(text[block[1] : block[2]]) > 0


def _wraps(text: str, before: Block, after: Block) -> bool:
    return (
        before[0] == after[0] == kinds.HTML
        and _WRAPPER_TAG.fullmatch(text, before[1], before[2]) is not None
        and text.startswith("</", after[1])
    )


def _caption(text: str, block: Block) -> re.Match[str] | None:
    return _CAPTION.match(text, block[1], block[2]) if block[0] == kinds.PARAGRAPH else None


def _is_bare_label(text: str, caption: re.Match[str]) -> bool:
    if not BOLD_LINE.fullmatch(text, caption.pos, caption.endpos):
        return False
    return bool(caption["analysis"]) or ends_in_colon(text, caption.pos, caption.endpos)


def _titles_next(
    caption: re.Match[str], title: re.Match[str] | None, block: Block, next_kind: str
) -> bool:
    """Whether a caption between two protected blocks is the second one's."""
    if not caption["noun"]:
        return False
    names = _NOUN_KINDS.get(caption["noun"][:3].lower(), kinds.IMAGE)
    if block[0] != next_kind and names in (block[0], next_kind):
        return names == next_kind
    # Two of a kind: a document that titled the first from above does so for the second.
    return bool(title and title["number"] and title["number"] != caption["number"])
