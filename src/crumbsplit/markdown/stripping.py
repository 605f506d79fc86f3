"""The stage of `markup="strip"`, which leaves what a reader of the rendered page sees."""

from bisect import bisect_right

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.nested import DELIMITER_ROW, leaves_of, leaves_pre_open
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.inline import spacing
from crumbsplit.markdown.inline.links import Definitions, Link
from crumbsplit.markdown.inline.reader import Inline
from crumbsplit.markdown.inline.shortcuts import short_delimiter_row, shortcut
from crumbsplit.markdown.inline.spacing import NOTHING, settle
from crumbsplit.markdown.inline.tags import Components, line_edits
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit, Rewrite, apply_edits
from crumbsplit.markdown.wrappers.dialects import mark_at
from crumbsplit.markdown.wrappers.pairing import Wrapper

_CELL = compile_pattern(r"(?:[^|\n]++|(?<=\\)\|)++")
# Only the names that pandas gives to columns show that `NaN` is no value.
_SHEET = compile_pattern(r".*\|[ ]*+Unnamed:[ ]\d++[ ]*+\|")
_EMPTY_CELL = compile_pattern(r"\|[ ]*+(Unnamed:[ ]\d++|NaN|NaT)(?=[ ]*+\|)")
_LEADER = compile_pattern(
    r"(?m)[ ]?(?<![.\d])(?<!\.[ ])(?:\.[ ]?){6,}+(?=(?:\d{1,4}+|[ivx]++)[ ]*+(?:$|\|)|\|)"
)
_MAY_HAVE_FILLER = compile_pattern(r"\.[ ]?\.[ ]?\.[ ]?\.")
_HAS_MARKS = compile_pattern(r"[\\<&{\[*_]")
_UNDERLINE = compile_pattern(r"\n[ \t]*+(?:={1,3}+(=*+)|-{1,3}+(-*+))[ \t]*+\Z")
_CLOSING_HASHES = compile_pattern(r"(?<=[ \t])\#++\Z")
_ALERT = compile_pattern(r"\[!(\w++)\][-+]?+[ ]*+(?![(\[:])")
_MARKDOWN_INSIDE = compile_pattern(r"<\w++\s[^<>]*?(?<=\s)markdown(?![\w-]|=.?0)")
_NEVER_ENDED = compile_pattern(r"(?s)<(?:(script|style|pre|textarea)\b(?!.*</\1>)|!--(?!.*-->))")
_INDENTED_LINE = compile_pattern(r"\n([ \t]++).*+")
_INDENTED_BODY = compile_pattern(r"[ \t]*+\n(?:[ \t>]*+\n)*+([ \t>]*[ \t])")


def strip_markup(
    document: Document, lists_links: bool
) -> tuple[Document, list[Removed], list[Link]]:
    text, blocks, stripper = document.source.text, document.blocks, Stripper(document)
    edits = stripper.edits()
    rewrites = {b: Rewrite(text, b.start, b.end, found) for b, found in edits.items()}
    going = {b for b, new in rewrites.items() if not new.content and b.kind != kinds.HEADING}
    removed = [Removed(block.start, block.end, "markup") for block in blocks if block in going]
    # Blocks that would be blank keep their text until they are cut out, so no span takes them in.
    stripped = document.rewritten({block: new for block, new in rewrites.items() if new.content})
    twins = [twin for block, twin in zip(blocks, stripped.blocks, strict=True) if block in going]
    stripped = stripped.closed_up(twins)
    if stripped is not document:
        stripped.unstripped = document.source
    return stripped, document.source.located(removed), stripper.links() if lists_links else []


class Stripper:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._text = document.source.text
        self._components = Components(
            self._text, lambda: [w.mark for w in document.wrappers if w.is_open]
        )
        self._definitions = Definitions(self._text, document.blocks)
        # The edits and links of each block that was read, since wrappers and notes tend to repeat.
        self._known: dict[tuple[str, str], tuple[list[Edit], list[Link]]] = {}
        self._links: list[Link] = []

    def edits(self) -> dict[Block, list[Edit]]:
        """For each block with markup, the edits that take it out, in order."""
        text = self._text
        found = {
            block: edits
            for block, kind in self._with_markup()
            if kind != kinds.PARAGRAPH or _may_have_marks(text[block.start : block.end])
            if (edits := self._edits(kind, block.start, block.end))
        }
        if not ("Unnamed: " in text or _MAY_HAVE_FILLER.search(text)):
            return found
        for block in self._document.blocks:
            if filler := _filler(text, block, found.get(block, [])):
                found[block] = sorted(found.get(block, []) + filler)
        return {block: found[block] for block in self._document.blocks if block in found}

    def text_of(self, start: int, end: int) -> str:
        """A wrapper, stripped."""
        return Rewrite(self._text, start, end, self._edits(kinds.CONTAINER, start, end)).content

    def links(self) -> list[Link]:
        """Those that `edits` took out, in order, with plain text and the caller's offsets."""
        extent = self._document.source.extent
        return sorted(
            [(extent(at, at + 1)[0], self._plain(text), to) for at, text, to in self._links]
        )

    def _plain(self, label: str) -> str:
        label = " ".join(label.split())
        if not _HAS_MARKS.search(label) or (label.count("`") == 2 and label[0] == label[-1] == "`"):
            return label
        edits = settle(label, self._read(kinds.PARAGRAPH, label, 0).edits)
        return apply_edits(label, 0, len(label), edits).strip()

    def _with_markup(self) -> list[tuple[Block, str]]:
        """The blocks that may have any, each with the kind to read it as."""
        text, found = self._text, []
        code_end, last_closer = 0, text.rfind("</pre>")
        for block in self._document.blocks:
            kind = block.kind
            if kind == kinds.CODE and text[block.start] == "<":
                kind = kinds.HTML  # the tags of a <pre> are no part of its code
            if kind in kinds.VERBATIM or block.start < code_end:
                continue
            if (
                kind == kinds.HTML
                and block.end <= last_closer
                and leaves_pre_open(text, *block.span)
            ):
                code_end = text.find("</pre>", block.end) + len("</pre>")
            else:
                found.append((block, kind))
        return found

    def _edits(self, kind: str, start: int, end: int) -> list[Edit]:
        links: list[Link] = []
        edits = shortcut(self._text, kind, start, end, self._definitions.labels, links)
        if edits is not None:
            self._links += links
        else:
            source = self._text[start:end]
            # Formatters put a long tag's last bracket on a line of its own, which makes a quote.
            if kind == kinds.QUOTE and source.strip() == ">":
                return [(start, end, "")]
            if kind == kinds.PARAGRAPH and self._text.startswith("\n>", end) and source[0] == "<":
                edits = self._edits(kinds.MARKER, start, end + len("\n>"))
                return [(low, min(high, end), new) for low, high, new in edits if low < end]
            if (kind, source) not in self._known:
                inline = self._read(kind, source, start)
                links = [(low, inline.text[low:high], target) for low, high, target in inline.links]
                self._known[kind, source] = settle(source, inline.edits), links
            edits, links = self._known[kind, source]
            edits = [(start + a, start + b, new) for a, b, new in edits]
            self._links += [(start + at, label, target) for at, label, target in links]
        return edits

    def _read(self, kind: str, source: str, start: int) -> Inline:
        may_wrap = kind != kinds.PARAGRAPH and ("<" in source or "{" in source)
        inside = self._document.wrappers_in(start, start + len(source)) if may_wrap else []
        wrappers = [wrapper.moved(lambda position, _: position - start) for wrapper in inside]
        return read_block(kind, source, wrappers, self._definitions, self._components)


def _filler(text: str, block: Block, others: list[Edit]) -> list[Edit]:
    """What converters write where a reader sees nothing: a sheet's `NaN`, and dot leaders."""
    if block.kind not in (kinds.PARAGRAPH, kinds.LIST, kinds.TABLE):
        return []
    is_sheet = block.kind == kinds.TABLE and _SHEET.match(text, block.start, block.end)
    has_code = text.find("`", *block.span) >= 0 or text.find("~~~", *block.span) >= 0
    found = [] if has_code else [(*m.span(), " ") for m in _LEADER.finditer(text, *block.span)]
    found += [(*m.span(1), "") for m in _EMPTY_CELL.finditer(text, *block.span)] if is_sheet else []
    ends = [end for _, end, _ in others]
    return [
        edit
        for edit in found
        if (at := bisect_right(ends, edit[0])) == len(others) or others[at][0] >= edit[1]
    ]


def _may_have_marks(text: str) -> bool:
    """Searches for one character each are many times faster than a pattern for all of them."""
    return (
        "[" in text
        or "*" in text
        or "_" in text
        or "<" in text
        or "\\" in text
        or "&" in text
        or "{" in text
    )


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
