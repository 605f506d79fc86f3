"""The edits for one block: each kind of leaf has markup of its own around its running text."""

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.inline import spacing
from crumbsplit.markdown.inline.components import Components
from crumbsplit.markdown.inline.links import Definitions
from crumbsplit.markdown.inline.reader import Inline
from crumbsplit.markdown.inline.spacing import NOTHING
from crumbsplit.markdown.inline.wrappers import fenced_label
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.stripping.leaves import DELIMITER_ROW, leaves_of

_CELL = compile_pattern(r"(?:[^|\n]++|(?<=\\)\|)++")
_DASHES = compile_pattern(r"[^|]++")
_HAS_MARKS = compile_pattern(r"[\\<&{\[*_]")
_UNDERLINE = compile_pattern(r"\n[ \t]*+(?:={1,3}+(=*+)|-{1,3}+(-*+))[ \t]*+\Z")
_HEADING_END = compile_pattern(
    r"(?:\\?\{:?[ ]*+[#.][^{}]*+\}[ ]*+)?+(?:(?<=[ \t])\#++[ \t]*+)?+(?<![ \t])\Z"
)
_PERMALINK = compile_pattern(
    r"\[(?:[¶#§🔗\u200b\ue000-\uf8ff]|\\#)++\]\([^()]*+\)|<a\s[^<>]*+>[¶#§🔗]</a>|¶\Z"
)
_ALERT = compile_pattern(r"\[!(\w++)\][-+]?+[ ]*+(?![(\[:])")
_MARKDOWN_INSIDE = compile_pattern(r"<\w++\s[^<>]*?(?<=\s)markdown(?![\w-]|=.?0)")
_NEVER_ENDED = compile_pattern(r"(?s)<(?:(script|style|pre|textarea)\b(?!.*</\1>)|!--(?!.*-->))")
_BARE_COMPONENT = compile_pattern(r"<([A-Z]\w*+)[^<>]*+(?<!/)>")
_TAG_LACKS_END = compile_pattern(r"""[ ]*+<[A-Z]\w*+\n[^<>]*+(?<=["}])""")
_INDENTED_LINE = compile_pattern(r"\n([ \t]++).*+")
_INDENTED_BODY = compile_pattern(r"[ \t]*+\n(?:[ \t>]*+\n)*+([ \t>]*[ \t])")


def note_definitions(kind: str, text: str, definitions: Definitions) -> None:
    text, leaves = leaves_of(kind, text)
    for inner, start, end in leaves:
        if inner == kinds.PARAGRAPH:
            definitions.note(text, start, end)


def block_edits(
    kind: str, text: str, definitions: Definitions, wrappers: Components, links: list[Edit]
) -> list[Edit]:
    """`links` gets the range of each link's text, with its target."""
    # Formatters put a long tag's last bracket on a line of its own, where it reads as a quote.
    if kind == kinds.PARAGRAPH and _TAG_LACKS_END.fullmatch(text):
        edits = block_edits(kind, text + ">", definitions, wrappers, links)
        return [(start, min(end, len(text)), new) for start, end, new in edits if start < len(text)]
    if kind == kinds.QUOTE and text.strip() == ">":
        return [(0, len(text), "")]
    masked, leaves = leaves_of(kind, text)
    # Only at the top level can a new line start without a prefix.
    breaks = spacing.LINE if kind == kinds.HTML else spacing.SPACE
    inline = Inline(masked, definitions.labels, wrappers, breaks)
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
        elif inner in (kinds.MARKER, kinds.CONTAINER):
            _wrapper_line(inline, text, start, end, has_fence)
        else:
            start = _drop_definitions(inline, definitions, start, end)
            if kind != kinds.PARAGRAPH and (alert := _ALERT.match(masked, start, end)):
                has_title = masked[alert.end() : alert.end() + 1].strip()
                inline.edits.append((start, alert.end(), alert[1] + ": " * bool(has_title)))
                start = alert.end()
            inline.markdown(start, end)
    links += inline.links
    return spacing.settle(text, inline.edits)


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
    if text[end - 1] in "#}" and (tail := _HEADING_END.search(text, start + 1, end)) and tail[0]:
        inline.edits.append((tail.start(), end, NOTHING))
        end = start + len(text[start : tail.start()].rstrip())
    link = _PERMALINK.search(text, start, end)
    if link and text.count("`", start, link.start()) % 2 == 0:
        inline.markdown(start, link.start())
        inline.edits.append((*link.span(), NOTHING))
        start = link.end()
    inline.markdown(start, end)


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
    if text.startswith(("<details", "</details", "<summary", "</summary"), start):
        is_one_tag = text.find("<", start + 1, end) < 0
        (inline.html if is_one_tag else inline.markdown)(start, end)
    else:
        around, low, high = fenced_label(text, start, end)
        edits += around
        inline.markdown(low, high)
    # Under plain text an indented body would be code. Under a list marker it stays what it is.
    margin = source[source.rfind("\n", 0, start) + 1 : start]
    body = _INDENTED_BODY.match(source, end)
    if body and len(body[1].expandtabs(4)) >= max(4, len(margin) + 2):
        has_label = any(new and new[0] != "\0" for _, _, new in edits[count:])
        if has_label or (text[start] not in "<{" and len(edits) > count + 1):
            edits.insert(count, (start, start, "- "))
        elif has_fence and (tag := _BARE_COMPONENT.fullmatch(text, start, end)):
            edits[count:] = [(start, end, f"- {tag[1]}")]
