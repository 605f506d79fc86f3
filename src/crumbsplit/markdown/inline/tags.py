"""HTML tags, components and shortcodes become the words that they show. `<word>` stays."""

import re
from collections.abc import Callable
from typing import Final

from crumbsplit.markdown.inline import spacing, words
from crumbsplit.markdown.inline.spacing import (
    BETWEEN_WORDS,
    IN_CODE,
    NOTHING,
    PARAGRAPH,
    SPACE,
    spaced,
)
from crumbsplit.markdown.inline.words import fills_cell, icon_words
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit
from crumbsplit.markdown.wrappers import dialects
from crumbsplit.markdown.wrappers.dialects import EXPRESSION, Mark, closed_names, mark_at
from crumbsplit.markdown.wrappers.labels import ASIDES, KNOWN, attributes, names, read_label

_BLOCKS: Final = names(
    "address article aside blockquote body br caption center col colgroup dd details div dl dt "
    "figcaption figure footer h1 h2 h3 h4 h5 h6 header hr html li main nav ol p pre section "
    "summary tbody tfoot ul"
)
_TABLES: Final = names("table td th thead tr")
_CODE: Final = names("code kbd pre samp tt")
_STRUCK: Final = names("del s strike")
_MEDIA: Final = names(
    "audio button circle defs ellipse embed g iframe img line object path picture polygon "
    "polyline rect source svg track use video"
)
_STYLES: Final = names(
    "a abbr b bdi big cite dfn em font i ins label mark nobr q small span strong sub sup time u "
    "var wbr"
)
_KNOWN: Final = _BLOCKS | _TABLES | _CODE | _STRUCK | _MEDIA | _STYLES
_PICTURES: Final = names("i img span svg")
_NEVER_CLOSED: Final = names("br col hr wbr")
_OFTEN_UNCLOSED: Final = names("center div li p")

TAG = compile_pattern(
    r"<(?P<closes>/?)(?P<name>[A-Za-z][\w.-]*+)(?P<attributes>(?:\s++[\w:@][\w:.-]*+"
    rf"""(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|{EXPRESSION}(?![^\s/>])|[^\s"'<>`]++))?+)*+)"""
    r"\s*+(?P<empty>[/\\]?)>"
)
_ENDS_LINE = compile_pattern(r"(?:[ \t]*+</[\w.]++>){0,9}+[ \t]*+(?![^\n])")
_SPOKEN_OF = compile_pattern(r"(?i)[ ](?:tag|element)s?\b")
_SVG_USE = compile_pattern(r"\s*+<use\s[^<>#]*+#([\w-]++)")
_SVG_TITLE = compile_pattern(r"\s*+<title\b")
_AS_A_WORD = compile_pattern(r"[ ][a-z]|[.,;:)/]")
_SCRIPT = compile_pattern(r"([^<>]{1,200}+)</su[bp]>(.?)", re.IGNORECASE)
_SIMPLE_SCRIPT = compile_pattern(r"[-−+]?\w*+\.?|\*++\w++\*++|[^\w\s]|\[\w++\](?:\([^()]*+\))?")
_NO_EXPONENT = compile_pattern(r"(?<=\d<sup>)(?:st|nd|rd|th)<|[®™©]|&(?:reg|trade|copy);")
_OPENS_CODE = compile_pattern(r"(?:<code\b[^<>]*+>)?+(?:\n([ ]*+))?+")
_WHITE_SPACE = compile_pattern(r"\s*+")

# Template logic decides what shows, and prose about templates quotes it.
_LOGIC: Final = names("block capture case comment filter for macro set with")
_TEXT_FOLLOWS = compile_pattern(r"[ \t]*+(?=[^\s<{])")
_MORE_COMPONENTS = compile_pattern(r"(?:[ ]*+<[A-Z][^<>]*+(?<=/)>)*+[ ]*+")


def margin_before(text: str, position: int) -> int:
    """Where the spaces before `position` start."""
    while position and text[position - 1] in " \t":
        position -= 1
    return position


def starts_line(text: str, position: int) -> bool:
    margin = margin_before(text, position)
    return margin == 0 or text[margin - 1] == "\n"


def stands_alone(text: str, start: int, end: int) -> bool:
    return starts_line(text, start) and _ENDS_LINE.match(text, end) is not None


class Tags:
    """Takes the HTML tags of one block, in order."""

    def __init__(self, text: str, edits: list[Edit], links: list[Edit], line_break: str) -> None:
        self.text, self.edits, self.links, self.line_break = text, edits, links, line_break
        self._link: tuple[int, str] = (0, "")  # where the open link's text starts, and its target
        self.in_code = self.in_pre = self.in_title = False
        self.closed = closed_names(text) if "</" in text or "{" in text else {}
        self._open: dict[str, list[str]] = {}  # by name, what each closing tag will leave
        self._numbers: list[int] = []  # of the next item of each open list, or 0 for a bullet

    def take(self, tag: re.Match[str], in_html: bool, margin: int) -> int:
        """Edit a tag, if it is one. Returns where to read on."""
        name, (start, end) = tag["name"].lower(), tag.span()
        is_svg_title = name == "title" and bool(self._open.get("svg"))
        if not (name in _KNOWN or is_svg_title) or (tag["closes"] and tag["attributes"]):
            return end
        if tag["closes"]:
            # Its opening tag may be in an earlier block, unless this is a title.
            is_word = self.in_title and self.text[start - 1 : start] in " "
            if (
                self._open.get(name)
                or in_html
                or (_ENDS_LINE.match(self.text, end) and not is_word)
            ):
                self._close(name, start, end)
            return end
        is_closed = self.closed.get(name, -1) > start
        if is_closed or self._is_tag_though_unclosed(tag, name, in_html):
            return self._opens(tag, name, is_closed, margin)
        return end

    def _is_tag_though_unclosed(self, tag: re.Match[str], name: str, in_html: bool) -> bool:
        if self.in_title and "=" not in tag["attributes"] and not name.endswith("br"):
            return False  # a reference page's subject
        if "=" in tag["attributes"] or tag["empty"] or name in _NEVER_CLOSED:
            return not (
                _SPOKEN_OF.match(self.text, tag.end()) and self.text[tag.start() - 1] == " "
            )
        if in_html and stands_alone(self.text, *tag.span()) and name not in _MEDIA:
            return True
        is_layout = name in _BLOCKS or name in _TABLES if in_html else name in _OFTEN_UNCLOSED
        if not is_layout or self.in_code or not (in_html or tag["name"] == name):
            return False
        follows_word = self.text[max(tag.start() - 2, 0) : tag.start()].rstrip(">").endswith(" ")
        return not _AS_A_WORD.match(self.text, tag.end()) and (in_html or not follows_word)

    def _opens(self, tag: re.Match[str], name: str, is_closed: bool, margin: int) -> int:
        start, end = tag.span()
        new = closing = self._spacing(name)
        if name in _TABLES:
            spans = [
                f' {key}="{value}"'
                for key, value in attributes(tag["attributes"])
                if key in ("rowspan", "colspan") and value.isdecimal() and value != "1"
            ]
            new = f"<{name}{''.join(spans)}>"
        elif name in _PICTURES and (shown := self._picture(tag, name)):
            self.edits += [(start, start, BETWEEN_WORDS), (end, end, BETWEEN_WORDS)]
            new = shown
        elif name in ("sup", "sub") and is_closed:
            new, closing = self._script(name, start, end)
        elif name == "a":
            self._link = (end, dict(attributes(tag["attributes"])).get("href", ""))
        elif name in _STRUCK:
            new = closing = "~~"
        elif name in ("abbr", "dfn"):
            title = dict(attributes(tag["attributes"])).get("title")
            closing = f" ({title})" if title else closing
        elif name in ("ol", "ul"):
            first = dict(attributes(tag["attributes"])).get("start", "")[:9]
            self._numbers.append(int(first) if first.isdecimal() else int(name == "ol"))
        elif name == "li":
            self.edits.append((start, start, new))
            new, end = self._item_marker(), _end_of(_WHITE_SPACE, self.text, end, tag.endpos)
        elif name == "pre" and is_closed and not self.in_pre:
            self.edits.append((start, start, new))
            opening = _OPENS_CODE.match(self.text, end, tag.endpos)
            assert opening
            new, end = IN_CODE, opening.end() - max(len(opening[1] or "") - margin, 0)
            self.in_pre = True
        self.in_code |= is_closed and name in _CODE
        if not tag["empty"]:
            self._open.setdefault(name, []).append(closing)
        self.edits.append((start, end, new))
        return end

    def _picture(self, tag: re.Match[str], name: str) -> str:
        """The words for an image or an icon. Its file's name serves only to fill a cell."""
        text, (start, end), source = self.text, tag.span(), tag["attributes"]
        if name in ("i", "span") and (self.in_code or not text.startswith(f"</{name}>", end)):
            return ""
        values = dict(attributes(source))
        alt, target = values.get("alt", ""), values.get("src", "")
        if alt and not words.is_file_name(alt, target):
            return alt
        if name == "svg" and _SVG_TITLE.match(text, end):
            return ""  # that title is its text
        in_cell = words.fills_cell(text, start, end)
        if (
            name == "svg"
            and in_cell
            and "aria-label" not in values
            and (used := _SVG_USE.match(text, end))
        ):
            return used[1]
        if name == "img":
            return values.get("title") or (words.picture_name(alt or target) if in_cell else "")
        is_icon = in_cell or (name == "i" and not self.in_title)
        return words.icon_words(source, is_icon, in_cell) if is_icon or name == "svg" else ""

    def _close(self, name: str, start: int, end: int) -> None:
        new = self._open[name].pop() if self._open.get(name) else self._spacing(name)
        if name == "a" and self._link[1]:
            self.links.append((self._link[0], start, self._link[1]))
            new = words.address_behind(self._link[1], self.text[self._link[0] : start]) or new
            self._link = (0, "")
        if name in _TABLES:
            new = f"</{name}>"
        elif name in ("ol", "ul") and self._numbers:
            self._numbers.pop()
        elif name in ("a", "kbd") and self.text.startswith(f"<{name}", end) and not self.in_pre:
            new = BETWEEN_WORDS
        elif self.in_pre and (name == "pre" or self.text.startswith("</pre>", end)):
            if starts_line(self.text, start):
                start = max(margin_before(self.text, start) - 1, self.edits[-1][1])
            if name == "pre":
                self.edits.append((end, end, self.line_break))
                new, self.in_pre = IN_CODE, False
        if name in _CODE:
            self.in_code = self.in_pre
        self.edits.append((start, end, new))

    def _spacing(self, name: str) -> str:
        if self.in_pre and name in _BLOCKS:
            return "\n" if self.line_break == spacing.LINE else " "
        if self.in_code:
            return SPACE if name in _BLOCKS else IN_CODE
        if name in _BLOCKS:
            return self.line_break
        return BETWEEN_WORDS if name in _MEDIA else NOTHING

    def _item_marker(self) -> str:
        if not self._numbers or not self._numbers[-1]:
            return "- "
        self._numbers[-1] += 1
        return f"{self._numbers[-1] - 1}. "

    def _script(self, name: str, start: int, end: int) -> tuple[str, str]:
        """What stands before and after raised or lowered text: `10^6`, `2^(n-1)`, `x_i`, `H2O`."""
        before = self.text[start - 1 : start]
        found = _SCRIPT.match(self.text, end)
        content, after = found.groups() if found else ("", "")
        is_short = bool(found and _SIMPLE_SCRIPT.fullmatch(content))
        if not before.strip() and (name == "sub" or not is_short):
            return NOTHING, BETWEEN_WORDS  # small print
        is_formula = before.isalpha() and content.isdecimal() and not after.isdecimal()
        if is_formula if name == "sub" else _NO_EXPONENT.match(self.text, end):
            return "", ""
        mark = "^" if name == "sup" else "_"
        return (mark, BETWEEN_WORDS) if is_short else (mark + "(", ")")


def _end_of(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    found = pattern.match(text, start, end)
    return found.end() if found else start


class Components:
    """Knows which wrappers a document closes: an unclosed `<Enter>` is a word."""

    def __init__(self, document: str, paired: Callable[[], list[str]] = list) -> None:
        """`paired` gives the opening marks of wrappers whose closing ones were dropped."""
        self._document, self._paired = document, paired
        self._closed: dict[str, int] | None = None

    def edits(
        self, mark: Mark, end: int, closed: dict[str, int], opened: set[str], given: str
    ) -> list[Edit]:
        """`closed` has the block's closing tags. `opened` gets the opening ones that go from it."""
        text, start, key = mark.found.string, mark.start, mark.name.lower()
        is_alone, is_hugo = stands_alone(text, start, end), mark.dialect is dialects.HUGO
        if key in _LOGIC or mark.dialect is dialects.TEMPLATE_IF:
            return []
        if mark.closes:
            goes = is_alone or is_hugo or key in opened
            goes |= key in KNOWN and text[end : end + 1] in "\n"
            return [(start, end, PARAGRAPH if is_alone else BETWEEN_WORDS)] if goes else []
        if self._closed is None:
            self._closed = closed_names(self._document)
            marks = [mark_at(written, 0, len(written)) for written in self._paired() if written]
            self._closed.update({paired.name.lower(): 0 for paired in marks if paired})
        is_whole = mark.is_empty or key in (self._closed if starts_line(text, start) else closed)
        if key in KNOWN:
            is_type = text[start] == "<" and text[start - 1 : start].isalnum()  # as in Vec<Link>
            goes = "=" in mark.found["attributes"] or (is_whole and not is_type)
        else:
            goes = is_whole and (is_alone or is_hugo)
        if not goes:
            return []
        opened.add(key)
        label = given or read_label(text[start:end]).shown
        if not label or (
            label == mark.name and key not in ASIDES and (mark.is_empty or not is_alone)
        ):
            if mark.is_empty and not is_alone and fills_cell(text, start, end):
                return []
            return [(start, end, PARAGRAPH if is_alone else BETWEEN_WORDS)]
        if not mark.is_empty and (gap := _TEXT_FOLLOWS.match(text, end, mark.found.endpos)):
            return [(start, start, BETWEEN_WORDS), (start, gap.end(), f"{label}: ")]
        return spaced(start, end, label)


def shown_words(mark: Mark, end: int, in_title: bool) -> list[Edit]:
    """The edits for an icon or a glossary term. In a title, an icon's name is only decoration."""
    key, source = mark.name.lower(), mark.found["attributes"]
    if key == "glossary_tooltip":
        values = dict(attributes(source))
        shown = values.get("text") or values.get("term_id", "")
    elif key.endswith("icon") and mark.dialect is not dialects.TEMPLATE_IF and not mark.closes:
        shown = icon_words(source, not in_title, fills_cell(mark.found.string, mark.start, end))
        if not (shown or in_title) and mark.is_empty:
            shown = key.removesuffix("icon")  # as in <CheckIcon />
    else:
        return []
    return spaced(mark.start, end, shown) if shown else []


def title_edits(mark: Mark, end: int, title: tuple[int, int], closed: dict[str, int]) -> list[Edit]:
    """In a title, a component that we don't know only styles words or trails them, or is a word."""
    text = mark.found.string
    if mark.is_empty:
        has_words = text[title[0] : mark.start].strip("# ") != "" and text[mark.start - 1] == " "
        goes = has_words and _MORE_COMPONENTS.fullmatch(text, end, title[1]) is not None
    else:
        goes = mark.name.lower() in closed
    return [(mark.start, end, BETWEEN_WORDS)] if goes else []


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
