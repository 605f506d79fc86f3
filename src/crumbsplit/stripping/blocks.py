"""The edits for one block: each kind of leaf has markup of its own around its running text."""

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.leaves import DELIMITER_ROW, leaves_of
from crumbsplit.markdown.dialects import Mark, mark_at
from crumbsplit.markdown.inline import spacing
from crumbsplit.markdown.inline.components import Components
from crumbsplit.markdown.inline.links import Definitions
from crumbsplit.markdown.inline.reader import Inline
from crumbsplit.markdown.inline.spacing import NOTHING
from crumbsplit.markdown.labels import read_label
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers import Wrapper

_CELL = compile_pattern(r"(?:[^|\n]++|(?<=\\)\|)++")
_DASHES = compile_pattern(r"[^|]++")
_HAS_MARKS = compile_pattern(r"[\\<&{\[*_]")
_UNDERLINE = compile_pattern(r"\n[ \t]*+(?:={1,3}+(=*+)|-{1,3}+(-*+))[ \t]*+\Z")
_CLOSING_HASHES = compile_pattern(r"(?<=[ \t])\#++\Z")
_ALERT = compile_pattern(r"\[!(\w++)\][-+]?+[ ]*+(?![(\[:])")
_MARKDOWN_INSIDE = compile_pattern(r"<\w++\s[^<>]*?(?<=\s)markdown(?![\w-]|=.?0)")
_NEVER_ENDED = compile_pattern(r"(?s)<(?:(script|style|pre|textarea)\b(?!.*</\1>)|!--(?!.*-->))")
_INDENTED_LINE = compile_pattern(r"\n([ \t]++).*+")
_INDENTED_BODY = compile_pattern(r"[ \t]*+\n(?:[ \t>]*+\n)*+([ \t>]*[ \t])")


def read_block(
    kind: str, text: str, wrappers: list[Wrapper], definitions: Definitions, components: Components
) -> Inline:
    """The reader that has the block's edits and links. `wrappers` count from the block's start."""
    verbatim = [
        (wrapper.body_start, wrapper.body_end)
        for wrapper in wrappers
        if wrapper.is_verbatim and "\n" in text[wrapper.body_start : wrapper.body_end]
    ]
    masked, leaves = leaves_of(kind, text, verbatim)
    # Only at the top level can a new line start without a prefix.
    breaks = spacing.LINE if kind == kinds.HTML else spacing.SPACE
    inline = Inline(masked, definitions.labels, components, breaks)
    inline.given = {wrapper.start: wrapper.given for wrapper in wrappers if wrapper.given}
    has_fence = "```" in text
    for inner, start, end in leaves:
        end = start + len(masked[start:end].rstrip())
        if inner == kinds.TABLE:
            _table(inline, start, end)
        elif inner == kinds.HEADING:
            _heading(inline, start, end)
        elif inner == kinds.HTML and not _MARKDOWN_INSIDE.match(masked, start, end):
            if not _NEVER_ENDED.match(masked, start, end):
                inline.html(start, end)
        elif inner in kinds.MARKERS or inner == kinds.CONTAINER:
            _wrapper_line(inline, text, start, end, has_fence)
        else:
            start = _drop_definitions(inline, definitions, start, end)
            if kind != kinds.PARAGRAPH and (alert := _ALERT.match(masked, start, end)):
                has_title = masked[alert.end() : alert.end() + 1].strip()
                inline.edits.append((start, alert.end(), alert[1] + ": " * bool(has_title)))
                start = alert.end()
            inline.markdown(start, end)
    return inline


def _drop_definitions(inline: Inline, definitions: Definitions, start: int, end: int) -> int:
    """Returns where a paragraph's running text starts: what is indented below these is code."""
    text, at = inline.text, start
    for found in definitions.at(text, start, end):
        inline.edits.append((found.start("all"), found.end(), NOTHING))
        at = found.end()
    while at > start and (line := _INDENTED_LINE.match(text, at, end)):
        if len(line[1].expandtabs(4)) < 4:
            break
        at = line.end()
    return at


def _heading(inline: Inline, start: int, end: int) -> None:
    text = inline.text
    if underline := _UNDERLINE.search(text, start, end):
        inline.edits.append((*underline.span(underline.lastindex or 0), ""))
        end = start + len(text[start : underline.start()].rstrip())
    elif text[end - 1] == "#" and (hashes := _CLOSING_HASHES.search(text, start + 1, end)):
        inline.edits.append((*hashes.span(), NOTHING))
        end = start + len(text[start : hashes.start()].rstrip())
    inline.title(start, end)


def short_delimiter_row(row: str) -> str:
    return _DASHES.sub("---", row.rstrip())


def _table(inline: Inline, start: int, end: int) -> None:
    text, edits = inline.text, inline.edits
    row = DELIMITER_ROW.search(text, start, end)
    if not row:
        return inline.markdown(start, end)
    edits.append((*row.span(1), short_delimiter_row(row[1])))
    for low, high in ((start, row.start()), (row.end(), end)):
        for cell in _CELL.finditer(text, low, high):
            left, right = cell.span()
            first = right - len(cell[0].lstrip(" \t"))
            last = first + len(cell[0].strip(" \t"))
            if first > left + 1 and text[left - 1] == "|":
                edits.append((left + 1, first, ""))
            if _HAS_MARKS.search(text, first, last):
                count = len(edits)
                inline.markdown(first, last)
                edits[count:] = [
                    (begin, stop, new.replace("|", "\\|"))
                    for begin, stop, new in edits[count:]
                    if not text.startswith("\\|", begin) or begin == stop
                ]
            if right > last + 1:
                edits.append((last, right - 1, ""))
    return None


def _wrapper_line(inline: Inline, source: str, start: int, end: int, has_fence: bool) -> None:
    text, edits, count = inline.text, inline.edits, len(inline.edits)
    mark = mark_at(text, start, end) if start < end else None
    is_tag = text.startswith(("<", "{"), start)
    if text.startswith(("<details", "</details", "<summary", "</summary"), start):
        first = text.find("\n", start, end)  # an opened one's mark takes in the summary's line
        if first >= 0 or text.find("<", start + 1, end) < 0:
            inline.html(start, end if first < 0 else first)
            inline.markdown(end if first < 0 else first, end)
        else:
            inline.markdown(start, end)
    elif is_tag or not mark:
        inline.markdown(start, end)
    else:
        around, low, high = line_edits(mark)
        edits += around
        inline.markdown(low, high)
    # Under plain text an indented body would be code. Under a list marker it stays what it is.
    margin = source[source.rfind("\n", 0, start) + 1 : start]
    body = _INDENTED_BODY.match(source, end)
    if body and len(body[1].expandtabs(4)) >= max(4, len(margin) + 2):
        has_label = any(new and new[0] != "\0" for _, _, new in edits[count:])
        if has_label or (not is_tag and len(edits) > count + 1):
            edits.insert(count, (start, start, "- "))
        elif has_fence and mark and mark.name[0].isupper() and mark.opens and mark.end == end:
            edits[count:] = [(start, end, f"- {mark.name}")]


def line_edits(mark: Mark) -> tuple[list[Edit], int, int]:
    """The edits for a line such as `:::note Title`, and the range of its title."""
    start, end = mark.start, mark.end
    label = read_label(mark.found[0])
    if mark.closes or not label.written:
        return (
            [(start, end, spacing.PARAGRAPH if mark.closes else label.shown or spacing.PARAGRAPH)],
            end,
            end,
        )
    low, high = start + label.written[0], start + label.written[1]
    return [(start, low, label.shown), (high, end, "")] if low > start else [], low, high
