"""HTML tags. What may be a word in angle brackets stays."""

import re
from typing import Final

from crumbsplit.markdown.dialects import EXPRESSION, closed_names
from crumbsplit.markdown.inline import spacing, words
from crumbsplit.markdown.inline.spacing import BETWEEN_WORDS, IN_CODE, NOTHING, SPACE
from crumbsplit.markdown.labels import attributes, names
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern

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
