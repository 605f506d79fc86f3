"""One match for each piece of markup in running text whose meaning is certain."""

import re
from functools import cache
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.inline.links import ATTRIBUTES, normal_label
from crumbsplit.markdown.inline.reader import MATHS
from crumbsplit.markdown.inline.words import address_behind, is_in_path
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern

INDENTED: Final = "indented"  # a body of this kind stands four spaces deep under its label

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
    """Empty groups mark where the text of a piece starts and ends, and one may name the piece."""
    tight = "" if kind == kinds.TABLE else r"(?<![ \t][ ]..)(?<!\t..)"  # looks behind `<a` or `![`
    stars = (
        rf"(?:(?<![^ \n(\"'|>])|(?<=[^\x00-\x7f])(?=\*\*?{_WORD}))(?P<stars>\*\*?+)"
        rf"(?![-/._)\"'])(){words}()"
        rf"(?:(?<={_WORD})(?P=stars)(?![*{{])|(?P=stars)(?={_PUNCTUATION}|\Z))"
    )
    underscores = rf"(?<![^ \n(|])_(){words}()_(?={_PUNCTUATION}|\Z)"
    link_text = rf"(?<![!A-Za-z0-9])\[(?!\d{{1,3}}+\])(){words}()\]"
    link = rf"{link_text}{_TARGET}(?:{ATTRIBUTES.pattern})?+(?![\[{{])"
    padded_link = rf"(?<![^ \n])\[[ ](){words}()[ ]\]{_TARGET}(?![^\n])"
    attributes = rf'(?:[ ][a-z]++="{_NO_ADDRESS}[^"\n|]*+")++'
    anchor = rf"<a(?<!\d..){tight}{attributes}>(){words}()</a>(?!\d){_TIGHT}"
    escape = rf"(?!{MATHS.pattern})\\()[\"-/:-@\[-`{{}}~]()"
    image = (
        rf"(?:(?<=[ \n]!)|(?<=\A!))\[{tight}(){words}()\]{_TARGET}"
        rf"(?:(?![^ \n]){_TIGHT}|(?=<br>{_WORD}))(?P<image>)"
    )
    line_break = r"(?<=[^\s|>\]*_;])<br[ ]?/?>(?=[^\s|<&\[*_{!])(?P<line_break>)"
    reference = rf"{link_text}(?:\[(?P<label>[^\[\]\\|]*+)\])?+(?![(\[{{:])(?P<reference>)"
    inner_aside = r"\n++[ ]{4}!!![ ](?=(?:tip|note|info|warning)\n[ ]{8}\S)(?P<inner_aside>)"
    pieces = [stars, underscores, link, padded_link, anchor, escape, image, line_break, reference]
    return [*pieces, inner_aside] if kind == INDENTED else pieces


def sure_edits(
    text: str, kind: str, start: int, end: int, labels: dict[str, str]
) -> list[Edit] | None:
    """The edits for a range, or None if in doubt. If it nests, it starts with a line's end."""
    edits: list[Edit] = []
    for found in _pattern(kind, bool(labels)).finditer(text, start, end):
        piece, last = found.lastgroup, found.lastindex or 0
        if piece is None:
            if text[found.end(1)] == "\\" and is_in_path(text, found.end(1)):
                return None
            edits.append((found.end(1), found.end(last - 1), ""))
            if found.end(last) < found.end():
                edits.append((found.end(last), found.end(), ""))
        elif piece == "end":
            break
        elif piece == "image":
            if "." in (alt := text[found.end(last - 2) : found.end(last - 1)]) or len(alt) < 5:
                return None  # it may be a file's name or format
            edits.append((found.end(1) - 1, found.end(last - 2), ""))
            edits.append((found.end(last - 1), found.end(), ""))
        elif piece == "inner_aside":
            edits.append((found.end() - 4, found.end(), "- "))
        elif piece == "line_break":
            edits.append((found.end(1), found.end(), " "))
        elif piece == "reference":
            low, high = found.end(last - 3), found.end(last - 2)
            if (target := labels.get(normal_label(found["label"] or text[low:high]))) is not None:
                if address_behind(target, ""):
                    return None
                edits += [(low - 1, low, ""), (high, found.end(), "")]
            elif high + 1 < found.end():
                return None
        else:
            return None
    return edits
