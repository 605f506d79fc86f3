"""The fast path of stripping: one match for each piece of markup whose meaning is certain.

It must give the same edits as the general reader, or None.
"""

import re
from functools import cache, lru_cache
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.nested import DELIMITER_ROW
from crumbsplit.markdown.inline.emphasis import POINTERS
from crumbsplit.markdown.inline.links import ATTRIBUTES, Link, normal_label, plain_target
from crumbsplit.markdown.inline.reader import MATHS
from crumbsplit.markdown.inline.tags import line_edits
from crumbsplit.markdown.inline.words import address_behind, is_in_path
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit
from crumbsplit.markdown.wrappers.dialects import mark_at
from crumbsplit.markdown.wrappers.labels import attributes

INDENTED: Final = "indented"  # a body of this kind stands four spaces deep under its label
_PLAIN_TEXT: Final = 1  # the group of `_pattern` that ends where a piece of markup starts

_MARKS = r"\\`*_\[\]<&${¶"
_WORD = r"[^\W_]"
_LITERAL = (
    rf"(?<={_WORD})_++(?={_WORD})|&(?![#\w]++;)|<(?![A-Za-z/!?|]|[\w.+-]++@)|\{{(?![{{%/:#. ])"
)
_LONE_MARK = r"(?<![*_])(?:\*++(?:(?=[ \n])|(?=[^*]*+\Z))|_++(?=[^_]*+\Z))"  # opens nothing
_NO_ADDRESS = r"(?!(?i:mailto|tel):)"  # these targets stay
_TARGET = rf"""\({_NO_ADDRESS}[^\x00-\x20()\\{{<|]*+(?:[ ]"[^"\\\n|]*+")?+\)"""
_TIGHT = r"(?![<{\t]|[ ](?![ ]*+\||\S))"  # no white space to settle
_PUNCTUATION = r"""[ \n.,:;!?)"'|/。，、：）-]"""

# Lines of lists, quotes and containers that hold running text and start no other kind of block.
_ITEMS = r"(?:(?:[-+*]|[0-9]{1,9}+[.)])[ ]{1,4}+){0,4}+"
_PROSE = (
    r"(?=[^-+*_=|:#>`~<$\\{!?/\[0-9\s]|[0-9]++(?![.)]\s)|``?[^`]|[*_]{1,2}+[^*_\s]|<a[ ]|!\["
    r"|\[(?!!|[^\]\n]*+(?!\][^:])))"
)
_DEEPEST_PROSE: Final = {kinds.LIST: 5, INDENTED: 7, kinds.CONTAINER: 3}

_HEADING_ID = compile_pattern(r"""(?:[ ]\{[ ]?#[\w-]++[ ]?\}|<a name="[^"]*+"></a>)\Z""")
_ALERT = compile_pattern(r">[ ]\[!(\w++)\](?=\n)")
_CELL_OF_DASHES = compile_pattern(r"[^|]++")
_SPACES = compile_pattern(r"  ++")
_BARE_TABLE = compile_pattern(r"<table>(?:[^<&{\n]++|</?t(?:[rdh]|able|head)>|\n(?=<t|</t))++")
_INDENTED_TEXT = compile_pattern(r"\n++[ ]{4,7}+\S")
_PLAIN_LABEL = compile_pattern(r"""[:/!?=]{3,4}+[ ]?"?\w[\w |".+-]{0,80}+(?=\n)""")


def _line_start(kind: str) -> str:
    """What may follow a line's end, up to the next running text."""
    if kind == kinds.QUOTE:
        return rf"(?:>[ ]*+\n)*+>[ ]{{0,4}}+{_ITEMS}{_PROSE}"
    margin = rf"[ ]{{0,{_DEEPEST_PROSE[kind]}}}+"
    fences = "|".join(
        rf"{pad}```[^`\n]*+(?:\n(?:{pad}(?![ \t]*+```).*+|(?=\n)))*+\n{pad}```(?![^\n])"
        for pad in (" " * width for width in range(_DEEPEST_PROSE[kind] + 1))
    )
    # Only under running text is a line certain to be no code, however deep it stands.
    return rf"(?:[ ]*+\n)*+(?:{margin}{_ITEMS}{_PROSE}|{fences})|(?<!```\n)[ ]*+{_ITEMS}{_PROSE}"


@cache
def _pattern(kind: str, has_labels: bool) -> re.Pattern[str]:
    """Plain text, and then one piece of markup, the end, or something doubtful."""
    is_flat = kind in (kinds.PARAGRAPH, kinds.TABLE)
    ends = {kinds.PARAGRAPH: "", kinds.TABLE: r"\n\t|"}.get(kind, r"\n")
    wraps = "" if is_flat else r"|\n[ ]*+(?=[A-Za-z])"
    code = rf"`(?:[^`{ends}]++{wraps})++`(?!`)"
    label = "" if has_labels else rf"[^{_MARKS}\n|]*+"
    brackets = rf"\[{label}\](?![(\[{{])"
    inner = rf"(?:[^{_MARKS}{ends}]++|{code}|{_LITERAL}|{brackets}{wraps})"
    words = rf"(?!\s){inner}++(?<!\s)"
    plain = rf"[^{_MARKS}{ends.replace('|', '')}]*+"
    skipped = rf"{code}|{_LITERAL}|{_LONE_MARK}|{brackets}(?!:)|\\(?=\w)(?!_)"
    if kind == kinds.PARAGRAPH:
        skipped += rf"|(?=[$\\])(?>{MATHS.pattern})|\$"
    else:
        skipped += rf"|(?=\$)(?!{MATHS.pattern})\$"
        skipped += r"|\n|\\\|" if kind == kinds.TABLE else rf"|\n(?:{_line_start(kind)})"
    pieces = "|".join([*_pieces(kind, words), r"\Z(?P<end>)", r"(?s:.)(?P<doubt>)"])
    return compile_pattern(rf"{plain}(?:(?:{skipped}){plain})*+()(?:{pieces})")


def _pieces(kind: str, words: str) -> list[str]:
    """A pattern for each kind of markup.

    One that needs its own handling ends in a group with its name. The others only lose their
    marks, and their last two groups are empty ones, on either side of the text that stays.
    """
    tight = "" if kind == kinds.TABLE else r"(?<![ \t][ ]..)(?<!\t..)"  # looks behind `<a` or `![`
    stars = (
        rf"(?:(?<![^ \n(\"'|>])|(?<=[^\x00-\x7f])(?=\*\*?{_WORD}))(?P<stars>\*\*?+)"
        rf"(?![-/._)\"'])(){words}()"
        rf"(?:(?<={_WORD})(?P=stars)(?![*{{])|(?P=stars)(?={_PUNCTUATION}|\Z))"
    )
    underscores = rf"(?<![^ \n(|])_(){words}()_(?={_PUNCTUATION}|\Z)"
    bracket = r"(?<![!A-Za-z0-9])\[(?!\d{1,3}+\])"
    link = rf"{bracket}(){words}()\]{_TARGET}(?:{ATTRIBUTES.pattern})?+(?![\[{{])"
    plain_words = rf"(?:[^{_MARKS}\s|]++(?:[ ](?![ \]]))?+)++"
    padded_link = rf"(?<![^ \n])(?<![ \t][ ])\[[ ](){plain_words}()[ ]\]{_TARGET}(?![^\n])"
    properties = rf'(?:[ ][a-z]++="{_NO_ADDRESS}[^"\n|]*+")++'
    anchor = rf"<a(?<!\d..){tight}{properties}>(){words}()</a>(?!\d){_TIGHT}"
    escape = rf"(?!{MATHS.pattern})\\()[\"-/:-@\[-`{{}}~]()"
    image = (
        rf"(?:(?<=[ \n]!)|(?<=\A!))\[{tight}(?P<alt>{words})\]{_TARGET}"
        rf"(?:(?![^ \n]){_TIGHT}|(?=<br>{_WORD}))(?P<image>)"
    )
    line_break = r"(?<=[^\s|>\]*_;])<br[ ]?/?>(?=[^\s|<&\[*_{!])(?P<line_break>)"
    reference = (
        rf"{bracket}(?P<shown>{words})\]"
        r"(?:\[(?P<label>[^\[\]\\|]*+)\])?+(?![(\[{:])(?P<reference>)"
    )
    inner_aside = r"\n++[ ]{4}!!![ ](?=(?:tip|note|info|warning)\n[ ]{8}\S)(?P<inner_aside>)"
    number = r"\[(?P<number>\d{1,3}+)\](?![(\[{:])"
    pieces = [stars, underscores, link, padded_link, anchor, escape, image, line_break]
    pieces += [reference, number]
    return [*pieces, inner_aside] if kind == INDENTED else pieces


def _inline(
    text: str, kind: str, start: int, end: int, labels: dict[str, str], links: list[Link]
) -> list[Edit] | None:
    """The edits for a range, or None if in doubt. If it nests, it starts with a line's end.

    `links` gains the range's links.
    """
    edits: list[Edit] = []
    for found in _pattern(kind, bool(labels)).finditer(text, start, end):
        piece = found.lastgroup
        if piece is None:
            opener, stop = found.end(_PLAIN_TEXT), found.end()
            if text[opener] == "\\" and is_in_path(text, opener):
                return None
            after_text = found.lastindex or 0
            low, high = found.end(after_text - 1), found.end(after_text)
            if text[opener] == "*" and POINTERS.match(text, opener, high):
                return None
            edits.append((opener, low, ""))
            if high < stop:
                edits.append((high, stop, ""))
            if text[opener] in "[<" and (address := _target(text[opener:low], text[high:stop])):
                links.append((low, text[low:high], address))
        elif piece == "end":
            break
        elif piece == "image":
            if "." in (alt := found["alt"]) or len(alt) < 5:
                return None  # it may be a file's name or format
            edits.append((found.end(_PLAIN_TEXT) - len("!"), found.start("alt"), ""))
            edits.append((found.end("alt"), found.end(), ""))
        elif piece == "inner_aside":
            edits.append((found.end() - len("!!! "), found.end(), "- "))
        elif piece == "line_break":
            edits.append((found.end(_PLAIN_TEXT), found.end(), " "))
        elif piece == "reference":
            low, high = found.span("shown")
            if (target := labels.get(normal_label(found["label"] or text[low:high]))) is not None:
                if address_behind(target, ""):
                    return None
                edits += [(low - 1, low, ""), (high, found.end(), "")]
                links.append((low, text[low:high], plain_target(target)))
            elif high + 1 < found.end():
                return None
        elif piece != "number" or found["number"] in labels:
            return None
    return edits


def _target(opening: str, closing: str) -> str:
    """Of a link that matched, from the marks on either side of its text."""
    if opening[0] == "<":
        return dict(attributes(opening[2:-1])).get("href", "")
    return plain_target(closing.partition("(")[2].partition(")")[0].partition(" ")[0])


def shortcut(
    text: str, kind: str, start: int, end: int, labels: dict[str, str], links: list[Link]
) -> list[Edit] | None:
    """The edits for a block, or None if it must take the general path."""
    if kind in (kinds.PARAGRAPH, kinds.DESCRIPTION) or (kind == kinds.IMAGE and text[start] == "!"):
        return _inline(text, kinds.PARAGRAPH, start, end, labels, links)
    if kind == kinds.HEADING:
        return _heading(text, start, end, labels, links)
    if kind == kinds.QUOTE and (alert := _ALERT.match(text, start, end)):
        edits = _inline(text, kind, alert.end(), end, labels, links)
        return None if edits is None else [(start + 2, alert.end(), alert[1]), *edits]
    if kind == kinds.LIST or kind == kinds.QUOTE:
        return _inline(text, kind, start - 1, end, labels, links) if start else None
    if kind == kinds.TABLE:
        return (
            []
            if _BARE_TABLE.fullmatch(text, start, end)
            else _table(text, start, end, labels, links)
        )
    return _container(text, start, end, labels, links) if kind == kinds.CONTAINER else None


def _heading(
    text: str, start: int, end: int, labels: dict[str, str], links: list[Link]
) -> list[Edit] | None:
    anchor = _HEADING_ID.search(text, start, end) if text[end - 1] in "}>" else None
    stop = anchor.start() if anchor else end
    title = text[start:stop]
    words = "".join(title.split("`")[::2]) if title.count("`") == 2 else title
    if title[-1] in "#}]> \t\\" or "\n" in title or "[" in words or "<" in words:
        return None
    edits = _inline(text, kinds.PARAGRAPH, start, stop, labels, links)
    return [*edits, (stop, end, "")] if anchor and edits is not None else edits


def _table(
    text: str, start: int, end: int, labels: dict[str, str], links: list[Link]
) -> list[Edit] | None:
    row = DELIMITER_ROW.match(text, max(text.find("\n", start, end), start), end)
    edits = _inline(text, kinds.TABLE, start, end, labels, links) if row else None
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


def _container(
    text: str, start: int, end: int, labels: dict[str, str], links: list[Link]
) -> list[Edit] | None:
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
    edits = _inline(text, kind, line.end(), stop, labels, links)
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


def short_delimiter_row(row: str) -> str:
    return _CELL_OF_DASHES.sub("---", row.rstrip())
