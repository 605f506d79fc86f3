"""Read running text from left to right, as CommonMark does, and note where its markup is."""

from html import unescape
from html.entities import html5
from typing import Final

from crumbsplit.markdown.inline import links, words
from crumbsplit.markdown.inline.emphasis import MarkRun, emphasis_edits
from crumbsplit.markdown.inline.links import normal_label
from crumbsplit.markdown.inline.spacing import BETWEEN_WORDS, NOTHING, SPACE, spaced
from crumbsplit.markdown.inline.tags import (
    TAG,
    Components,
    Tags,
    shown_words,
    stands_alone,
    title_edits,
)
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit
from crumbsplit.markdown.wrappers.dialects import COMPONENT, MARKDOC_ID, Mark, mark_at
from crumbsplit.markdown.wrappers.labels import KNOWN

_LONGEST_NUMBER = 3  # digits, of a citation

_IN_MARKDOWN = compile_pattern(r"[\\<&${\[\]]|!\[|`++|\*++|_++")
_IN_HTML = compile_pattern(r"[<&{]|\n[ \t]++(?![>\n])")
_TICKS = compile_pattern(r"`++")
_ESCAPE = compile_pattern(r"\\[!-/:-@\[-`{-~]|(?<![ ])\\\n")
_ENTITY = compile_pattern(r"&(?:#[0-9]{1,7}+;|#[xX][0-9a-fA-F]{1,6}+;|(\w{2,32}+;))")
_AUTOLINK = compile_pattern(
    r"<(?:([A-Za-z][\w+.-]{1,31}+://|mailto:|[\w.+-]++@[\w-]++\.)|[A-Za-z][\w+.-]{1,31}+:)"
    r"[^\s<>]*+>"
)
_STYLE_RULES = compile_pattern(r"<(style)[^<>]*+>[^<>{}]{1,200}+\{[^<>{}]*:")  # and no mere mention
_HIDDEN = compile_pattern(r"<(script|style)(?=[\s>])")
# DeepSeek-OCR's kind of block, or words that it found, and their box on the page.
_LAYOUT_TOKENS = compile_pattern(
    r"<\|ref\|>(?:(?<![^\n].{7})[a-z_]++(?=<.*\|>[ ]*+(?![^\n]))|(?P<words>[^<\n]*+))<\|/ref\|>"
    r"<\|det\|>[\[\]\d, ]*+<\|/det\|>"
)
_FIGURE_BEFORE = compile_pattern(r"(?:[^\s(\[|>]|[\d%)\]][ ])\Z")
_TEMPLATE = compile_pattern(r"\{\{[^{}\n`\[<]*+\}\}")
_FORMULA = r"(?:[^$`\\\]*]++|\\[^()\[\]]|\](?!\([^()\s]*?[/#.])|(?!\*\*\s)\*)"
_HAS_TEX = r"(?=(?:[^$\\^_]|\\[^A-Za-z()\[\]]|_(?!\{))*+(?:\\[A-Za-z]|[_^]))"
_HAS_OPERATOR = r"(?=(?:[^$\\^_=+*{]|\\[^A-Za-z()\[\]])*+(?:\\[A-Za-z]|[_^=+{]|\*(?!\*)))"
MATHS = compile_pattern(
    rf"\$\$[^$`]++\$\$|\$(?!\s){_FORMULA}++(?<!\s)\$(?![A-Za-z0-9])"
    rf"|\$(?![0-9]){_HAS_TEX}(?:{_FORMULA}|\\[()\[\]])++\$(?![0-9])"
    rf"|\$[ ](?=[^$\\\n]*+\\[%{{|,]){_FORMULA}++(?<=[ ])\$(?![ ]?[0-9])"
    rf"|\\\({_HAS_OPERATOR}{_FORMULA}++\\\)|\\\[{_HAS_OPERATOR}{_FORMULA}++\\\]"
)
# Nextra's and Markdoc's. A ticket's number or a colour is no id.
OTHER_ID: Final = (
    r"\\?\[#(?!\d++\]|(?i:[\da-f]{3}){1,2}\])(?P<nextra>[^\s\[\]]++)\]"
    rf"|{MARKDOC_ID}"
)
_ATTRIBUTE = r"""(?:\#[^\s{}]++|(?:\.[^\W\d][\w-]*+)++|[\w-]++=(?:"[^"]*+"|'[^']*+'|[^\s{}]++))"""
# What ends a heading and gives it an id. MDX escapes the brace.
HEADING_ID = compile_pattern(
    rf"(?<=[^$@%\\])\\?\{{(?::?[ ]*+(?=[#.])(?:{_ATTRIBUTE}[ ]*+)++|/\*[^{{}}]*\*/)\}}\Z"
    rf"|(?<=\S[ ])(?:{OTHER_ID}|\{{-\}}|\[!?toc\])\Z"
)
# MediaWiki's links to edit a section, in any language.
_EDIT_LINK = r"\[(?:edit(?:[ ]source)?\]\(|[^\[\]]{1,40}+\]\((?=\S{0,500}action=edit))[^\]|\n]*\)"
_EDIT_LINKS = rf"\\?\[[ ]?{_EDIT_LINK}(?:[ ]?\|[ ]?{_EDIT_LINK})?[ ]?\\?\]"
PERMALINK = compile_pattern(
    r"\[(?:[¶🔗\u200b]++|\\?[#§](?=\]\([^()#]*+#)|[\ue000-\uf8ff])\]\([^()]*+\)"
    r"|<a\s[^<>]*+>[¶#§🔗]</a>|(?<=.)¶\Z"
    rf"|(?<=.)(?:{_EDIT_LINKS}|(?=\S{{0,500}}action=edit){_EDIT_LINK}"
    r"|\\?\[edit(?:[ ]\|[ ]edit[ ]source)?\\?\])\Z"
)
_EDIT_LINE = compile_pattern(rf"(?<![^\n]){_EDIT_LINKS}(?![^\n])")


class Inline:
    """Collects the edits of one block, whose quote marks and list markers are blanked out."""

    def __init__(
        self, text: str, labels: dict[str, str], components: Components, breaks: str
    ) -> None:
        self.text, self.labels, self.components = text, labels, components
        self.edits: list[Edit] = []
        self.links: list[Edit] = []  # the range of each one's text, and its target
        self.tags = Tags(text, self.edits, self.links, breaks)
        self.given: dict[int, str] = {}  # labels that are not in their marks, by the mark's start
        self._title: tuple[int, int] | None = None  # the range of the one that is being read
        self._opened: set[str] = set()
        self._absent: dict[str, int] = {}  # by closing mark, the end of a range that lacks it

    def markdown(self, low: int, high: int) -> None:
        text, at = self.text, low
        runs: list[MarkRun] = []
        brackets: list[tuple[int, int, int]] = []  # each one's range, and the runs before it
        last_link = -1  # no link holds another
        last_ticks: dict[int, int] = {}
        while found := _IN_MARKDOWN.search(text, at, high):
            start, at = found.span()
            mark = text[start]
            if mark == "`":
                at = self._code_span(start, at, high, last_ticks)
            elif mark in "*_":
                if not self.tags.in_code:
                    runs.append(MarkRun(text, start, at, low, high))
            elif mark in "[\\" and (links_to_edit := _EDIT_LINE.match(text, start, high)):
                at = links_to_edit.end()
                self.edits.append((start, at, NOTHING))
            elif mark in "![":
                brackets.append((start, at, len(runs)))
            elif mark == "]":
                if not brackets:
                    continue
                opener, label, count = brackets.pop()
                is_image = text[opener] == "!"
                if (is_image or opener > last_link) and (
                    end := self._link(opener, label, start, high)
                ):
                    is_replaced = is_image and self.edits[-2][:2] == (opener, end)
                    self.edits += [] if is_replaced else emphasis_edits(text, runs[count:])
                    del runs[count:]
                    at, last_link = end, last_link if is_image else opener
            elif mark in "$\\":
                if maths := MATHS.match(text, start, high):
                    at = maths.end()
                elif _ESCAPE.match(text, start, high):
                    if not words.is_in_path(text, start):
                        self.edits.append((start, at, ""))
                    at += 1
            else:
                at = self._shared(start, high, False, 0)
        if len(runs) > 1:
            self.edits += emphasis_edits(text, runs)

    def title(self, low: int, high: int) -> None:
        """A heading's text, less what a site adds to it."""
        text = self.text
        if text[high - 1 : high] in "}]" and (found := HEADING_ID.search(text, low, high)):
            self.edits.append((found.start(), high, NOTHING))
            high = low + len(text[low : found.start()].rstrip())
        self._title, self.tags.in_title = (low, high), True
        for link in PERMALINK.finditer(text, low, high):
            if text.count("`", low, link.start()) % 2 == 0:
                self.markdown(low, link.start())
                self.edits.append((*link.span(), NOTHING))
                low = link.end()
        self.markdown(low, high)
        self._title, self.tags.in_title = None, False

    def html(self, low: int, high: int) -> None:
        """Raw HTML, in which Markdown's marks are text and indentation is layout."""
        text, at, count = self.text, low, len(self.edits)
        margin = low - text.rfind("\n", 0, low) - 1
        while found := _IN_HTML.search(text, at, high):
            start, at = found.span()
            if text[start] != "\n":
                at = self._shared(start, high, True, margin)
            elif not self.tags.in_pre and len(self.edits) > count and start + 1 + margin < at:
                self.edits.append((start + 1 + margin, at, ""))

    def _shared(self, start: int, high: int, in_html: bool, margin: int) -> int:
        """Take what starts with `&`, `<` or `{`. Returns where to read on."""
        text = self.text
        if text[start] == "&":
            return self._entity(start, high)
        if text.startswith("<!--", start):
            return self._hide(start, start + 2, high, "-->")
        if text.startswith("<|", start) and (tokens := _LAYOUT_TOKENS.match(text, start, high)):
            self.edits.append(
                (*tokens.span(), BETWEEN_WORDS if not tokens["words"] else tokens["words"])
            )
            return tokens.end()
        if text[start] == "{":
            return start + 1 if self.tags.in_code else self._braces(start, high)
        if not in_html and (address := _AUTOLINK.match(text, start, high)):
            end = address.end()
            if address[1]:  # and not <host:port>
                self.edits += [(start, start + 1, BETWEEN_WORDS), (end - 1, end, BETWEEN_WORDS)]
            return end
        hidden = (_HIDDEN if in_html else _STYLE_RULES).match(text, start, high)
        if hidden and not self.tags.in_code:
            return self._hide(start, start, high, f"</{hidden[1]}>")
        if not (tag := TAG.match(text, start, high)):
            return start + 1
        mark = mark_at(text, start, high) if tag["name"][0].isupper() else None
        if not mark:
            return self.tags.take(tag, in_html, margin)
        return tag.end() if self.tags.in_code else self._component(mark, tag.end())

    def _component(self, mark: Mark, end: int) -> int:
        closed = self.tags.closed
        if self._title and mark.dialect is COMPONENT and mark.name.lower() not in KNOWN:
            edits = title_edits(mark, end, self._title, closed)
        else:
            given = self.given.get(mark.start, "")
            edits = shown_words(mark, end, self._title is not None)
            edits = edits or self.components.edits(mark, end, closed, self._opened, given)
        self.edits += edits
        return max(end, edits[-1][1]) if edits else end

    def _hide(self, start: int, search: int, high: int, closer: str) -> int:
        if self._absent.get(closer) != high:
            if (end := self.text.find(closer, search, high)) >= 0:
                self.edits.append((start, end + len(closer), "" if self.tags.in_code else NOTHING))
                return end + len(closer)
            self._absent[closer] = high
        return start + 1

    def _entity(self, start: int, high: int) -> int:
        found = _ENTITY.match(self.text, start, high)
        if not found or (found[1] and found[1] not in html5):
            return start + 1
        character = unescape(found[0]).replace("\xad", "")
        if character.isspace():
            character = " " if self.tags.in_code else SPACE
        self.edits.append((start, found.end(), character))
        return found.end()

    def _braces(self, start: int, high: int) -> int:
        text = self.text
        if text.startswith("{/*", start):
            return self._hide(start, start + 3, high, "*/}")
        if shortcode := mark_at(text, start, high):
            return self._component(shortcode, shortcode.end)
        if found := links.ATTRIBUTES.match(text, start, high):
            has_selector = found[0].lstrip("{ ")[0] in ".#"
            if text[start + 1] == ":" or (
                has_selector
                and (text.endswith(("`", "*", "]"), 0, start) or stands_alone(text, *found.span()))
            ):
                self.edits.append((start, found.end(), NOTHING))
                return found.end()
        end, shown = words.macro_at(text, start, high)
        if end:
            self.edits.append((start, end, unescape(shown)))
            return end
        found = _TEMPLATE.match(text, start, high)
        return found.end() if found else start + 1

    def _code_span(self, start: int, end: int, high: int, last_ticks: dict[int, int]) -> int:
        """Where the code ends. `last_ticks` gets the last run of each length, once one is open."""
        if not last_ticks or last_ticks.get(end - start, -1) >= end:
            for run in _TICKS.finditer(self.text, end, high):
                if run.end() - run.start() == end - start:
                    return run.end()
            runs = _TICKS.finditer(self.text, start, high)
            last_ticks.update((run.end() - run.start(), run.start()) for run in runs)
        return end

    def _link(self, opener: int, label: int, closer: int, high: int) -> int:
        """Where the link or image ends whose text is `label:closer`, or 0 if it is none."""
        text = self.text
        is_image, before = text[opener] == "!", text[opener - 1 : opener]
        follows_word = not is_image and before.isascii() and before.isalnum()
        if target := links.TARGET.match(text, closer + 1, high):
            if follows_word and target["to"] and not links.is_address(target["to"]):
                return 0  # handlers[i](event)
            end, address = target.end(), target["to"]
        else:
            end, address = self._reference(label, closer, high, follows_word)
            if not end:
                return 0
        if address and not is_image:
            self.links.append((label, closer, links.plain_target(address)))
        if attributes := links.ATTRIBUTES.match(text, end, high):
            end = attributes.end()
        shown = text[label:closer]
        if is_image and (not shown or words.is_file_name(shown, address or "")):
            name = words.picture_name(shown or address or "")
            self._replace(opener, end, name if words.fills_cell(text, opener, end) else "")
            return end
        # Without its brackets, a citation's number would join the word or figure before it.
        is_number = not is_image and len(shown) <= _LONGEST_NUMBER and shown.isdecimal()
        if is_number and _FIGURE_BEFORE.search(text[max(opener - 2, 0) : opener]):
            self.edits.append((closer + 1, end, ""))
            return end
        if not is_image and (behind := words.address_behind(address or "", shown)):
            self.edits += [(opener, label, ""), (closer, end, behind)]
            return end
        first, last = text[label], text[closer - 1]
        left = right = NOTHING if label == closer or first.isspace() or last.isspace() else ""
        if is_image or label == closer or (follows_word and first.isdecimal()):
            left = BETWEEN_WORDS
        if is_image or (text.startswith("[", end) and (last.isalnum() or last == "`")):
            right = BETWEEN_WORDS
        self.edits += [(opener, label, left), (closer, end, right)]
        return end

    def _replace(self, start: int, end: int, new: str) -> None:
        """Put words in place of a range that has been read, and of the edits inside it."""
        while self.edits and self.edits[-1][0] >= start:
            self.edits.pop()
        self.edits += spaced(start, end, new)

    def _reference(self, label: int, closer: int, high: int, follows_word: bool) -> tuple[int, str]:
        if not self.labels:
            return 0, ""
        second = links.LABEL.match(self.text, closer + 1, high)
        if not second and follows_word:
            return 0, ""  # items[1]
        named = second if second and second["label"] else links.LABEL.match(self.text, label - 1)
        if not named or normal_label(named["label"]) not in self.labels:
            return 0, ""
        return second.end() if second else closer + 1, self.labels[normal_label(named["label"])]
