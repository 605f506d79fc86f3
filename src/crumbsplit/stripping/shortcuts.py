"""The fast path, for blocks of common shapes. It must give the text that `blocks` gives."""

from functools import lru_cache

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.leaves import DELIMITER_ROW
from crumbsplit.markdown.dialects import mark_at
from crumbsplit.markdown.inline.sure import INDENTED, sure_edits
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.stripping.blocks import line_edits, short_delimiter_row

_HEADING_ID = compile_pattern(r"""(?:[ ]\{[ ]?#[\w-]++[ ]?\}|<a name="[^"]*+"></a>)\Z""")
_ALERT = compile_pattern(r">[ ]\[!(\w++)\](?=\n)")
_SPACES = compile_pattern(r"  ++")
_BARE_TABLE = compile_pattern(r"<table>(?:[^<&{\n]++|</?t(?:[rdh]|able|head)>|\n(?=<t|</t))++")
_INDENTED_TEXT = compile_pattern(r"\n++[ ]{4,7}+\S")
_PLAIN_LABEL = compile_pattern(r"""[:/!?=]{3,4}+[ ]?"?\w[\w |".+-]{0,80}+(?=\n)""")


def shortcut(
    text: str, kind: str, start: int, end: int, labels: dict[str, str]
) -> list[Edit] | None:
    """The edits for a block, or None if it must take the general path."""
    if kind in (kinds.PARAGRAPH, kinds.DESCRIPTION) or (kind == kinds.IMAGE and text[start] == "!"):
        return sure_edits(text, kinds.PARAGRAPH, start, end, labels)
    if kind == kinds.HEADING:
        return _heading(text, start, end, labels)
    if kind == kinds.QUOTE and (alert := _ALERT.match(text, start, end)):
        edits = sure_edits(text, kind, alert.end(), end, labels)
        return None if edits is None else [(start + 2, alert.end(), alert[1]), *edits]
    if kind == kinds.LIST or kind == kinds.QUOTE:
        return sure_edits(text, kind, start - 1, end, labels) if start else None
    if kind == kinds.TABLE:
        return [] if _BARE_TABLE.fullmatch(text, start, end) else _table(text, start, end, labels)
    return _container(text, start, end, labels) if kind == kinds.CONTAINER else None


def _heading(text: str, start: int, end: int, labels: dict[str, str]) -> list[Edit] | None:
    anchor = _HEADING_ID.search(text, start, end) if text[end - 1] in "}>" else None
    stop = anchor.start() if anchor else end
    title = text[start:stop]
    if title[-1] in "#}]> \t\\" or "\n" in title or "[" in title or "<" in title:
        return None
    edits = sure_edits(text, kinds.PARAGRAPH, start, stop, labels)
    return [*edits, (stop, end, "")] if anchor and edits is not None else edits


def _table(text: str, start: int, end: int, labels: dict[str, str]) -> list[Edit] | None:
    row = DELIMITER_ROW.match(text, max(text.find("\n", start, end), start), end)
    edits = sure_edits(text, kinds.TABLE, start, end, labels) if row else None
    if not row or edits is None:
        return None
    if (short := short_delimiter_row(row[1])) != row[1]:
        edits.append((row.start(1), row.end(1), short))
    for low, high in ((start, row.start()), (row.end(), end)):
        for spaces in _SPACES.finditer(text, low, high):
            left, right = spaces.span()
            follows_pipe = text[left - 1 : left] == "|" and text[left - 2 : left] != "\\|"
            if not (follows_pipe or text.startswith("|", right)) or text[left - 1] == "\n":
                return None
            edits.append((left + 1, right, ""))
    return sorted(edits)


def _container(text: str, start: int, end: int, labels: dict[str, str]) -> list[Edit] | None:
    if not (line := _PLAIN_LABEL.match(text, start, end)) or not (head := _label(line[0])):
        return None
    kind, stop = INDENTED, end
    if line[0][0] in ":/":
        body, _, closer = text[line.end() : end].rpartition("\n")
        if closer.strip(line[0][0]) or body.lstrip("\n")[:1] in " ":
            return None
        kind, stop = kinds.CONTAINER, line.end() + len(body.rstrip("\n"))
    elif not _INDENTED_TEXT.match(text, line.end(), end):
        return None
    edits = sure_edits(text, kind, line.end(), stop, labels)
    if edits is None:
        return None
    edits[:0] = [(start + low, start + high, new) for low, high, new in head]
    return [*edits, (stop, end, "")] if stop < end else edits


@lru_cache(maxsize=256)
def _label(line: str) -> list[Edit]:
    mark = mark_at(line, 0, len(line))
    edits = [edit for edit in line_edits(mark)[0] if edit[0] < edit[1]] if mark else []
    if not edits or "_" in line or edits[0][2].startswith("\0"):
        return []
    start, end, new = edits[0]
    return [(start, end, new if line[0] in ":/" else f"- {new}"), *edits[1:]]
