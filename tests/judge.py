"""A second reading of Markdown for the oracle: stock markdown-it, and nothing of the product's.

Each dialect line is put into the CommonMark that has its shape. Where a text has more than one
fair reading, the judge says nothing about the rest of it.
"""

import re
from html.parser import HTMLParser
from itertools import accumulate

from markdown_it import MarkdownIt

COMMONMARK = MarkdownIt("commonmark", {"maxNesting": 250})
BLOCKS_ONLY = MarkdownIt("commonmark", {"maxNesting": 250}).enable("table")
BLOCKS_ONLY.disable(["reference", "inline"])

PREFIX = r"(?P<prefix>(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])[ \t])*+)"
# A line that opens or closes a container stands alone, as a rule does. An MkDocs label holds what
# is indented by four, as a wide list item does.
STAND_INS = [
    (r":::.*|/{3,}( ?[\w-]+( *\|.*)?)?|\{\{[<%].*[>%]\}\}", "___"),
    (r"\{% *(end)?(tabs?|update|hint|highlight)\b.*%\}", "___"),
    (r"</?(details|summary|[A-Z][a-z][\w.]*)([ \t/].*)?>(.*>)?", "___"),
    (r"(!!!|\?\?\?\+?) *[A-Za-z\"].*|===[+!]{0,2} +[\"'].*", "+   ___"),
]
STAND_INS = [(re.compile(rf"{PREFIX}(?:{line})\s*"), stand_in) for line, stand_in in STAND_INS]
LAYOUT = PREFIX + r"(?:<|\{\{|:::|///)| +[!?=]"
MATH_OPENER = re.compile(PREFIX + r"(?P<opener>\$\$|\\\[(?=\s*$)|\\begin\{[A-Za-z]+\*?\})")
NO_MATH = re.compile(r"^[ \t>]*(?:#|```|~~~|<)|\$\$|\\\[\s*$|\?>")
MATH_START, MATH_END = "<?math", " math?>"
LONGEST_FORMULA = 60  # lines
LINE = re.compile(r"[^\r\n\f]*+(?:\r\n|\r|\n)|[^\r\n\f]++|\f")  # a page break is a blank line
WORD = re.compile(r"[^\W_]+")
# More than is markup, so that a reader surely sees what is left.
MAYBE_MARKUP = re.compile(
    r"""<!--(?s:.*?)(?:-->|\Z)|<(script|style|svg|template)\b(?s:.*?)(?:</\1>|\Z)
    |<\|ref\|>.*?<\|/det\|>|!\[(?:[^\]\n]*\.)?(?i:png|jpe?g|gif|svg|webp)(?=\])
    |<[A-Za-z/?!](?:=\s*"[^"]*"|=\s*'[^']*'|\{[^{}]*\}|[^<>])*+>
    |\]\((?:\\.|<[^<>]*>|[^()]|\((?:[^()]|\([^()]*\))*+\))*+\)|(?<=\])\[(?:\\.|[^\[\]\\])*\]
    |\[(?:\\.|[^\[\]\\])+\]:\s*(?:<.*>|\S*)(?:\s+(?:"[^"]*"|'[^']*'|\([^()]*\)))?.*
    |\{\{(?s:.*?)\}\}|\{[^{}]*\}|&\#?\w+;|(?::::|///|!!!|\?\?\?).*|\([^\s()]+\)=""",
    re.VERBOSE,
)


def protected_blocks(text):
    """The kind and range of each table, code block, formula and image, at any depth."""
    lines = LINE.findall(text)
    starts = list(accumulate(map(len, lines), initial=0))
    source = _as_commonmark([line.rstrip("\r\n\f") for line in lines])
    tokens = BLOCKS_ONLY.parse("\n".join(source))
    is_layout = False  # in a component, indentation may be no code
    for index, token in enumerate(tokens):
        if not token.map:
            continue
        first, stop = token.map
        if _is_doubtful(token, source[first:stop], lines[stop : stop + 3]) or (
            token.type == "hr" and "{% highlight" in lines[first]  # what follows may be its code
        ):
            return
        is_layout |= token.type == "hr" and re.match(LAYOUT, lines[first]) is not None
        is_layout |= re.fullmatch(r"<[A-Z][a-z]\w*", lines[first].strip()) is not None
        kind = _kind(token, tokens[index - 1])
        if kind and not (is_layout and token.type == "code_block"):
            block = text[starts[first] : starts[stop]]
            start = starts[stop] - len(block.lstrip("\ufeff").lstrip())
            if block.strip():
                yield kind, start, starts[first] + len(block.rstrip())


def _is_doubtful(token, lines, following):
    """HTML that may go on over a page break, an underlined link definition, or a stray formula."""
    if token.type == "html_block" and re.search(
        r"<(pre|script|style)\b(?!(?s:.*)</\1>)", token.content
    ):
        return True  # it may be a word, or go on past the block
    if token.type == "hr" and re.match(r" *--+ +--", lines[0]):
        return True  # what follows may be the rows of a pandoc table
    if token.type == "html_block":
        return "\f" in following or MATH_START in token.content.lstrip()[1:]
    if token.type == "heading_open" and len(lines) > 1 and "]:" in "".join(lines):
        return True
    is_text = token.type in ("paragraph_open", "heading_open", "table_open")
    return is_text and any(MATH_OPENER.match(line) or line.endswith(MATH_END) for line in lines)


def _kind(token, before):
    if token.type in ("fence", "code_block"):
        return "code"
    if token.type == "table_open":
        return "table"
    if token.type == "html_block":
        html = token.content.strip()
        if html.startswith(MATH_START) and html.endswith(MATH_END):
            return "math"
        if re.match(r"<(table|figure)[ >]", html):
            return "html"
    if token.type == "inline" and before.type == "paragraph_open" and "![" in token.content[:3]:
        parts = COMMONMARK.parseInline(token.content)[0].children
        kinds = {part.type for part in parts if part.type != "text" or part.content.strip()}
        if kinds - {"link_open", "link_close", "softbreak"} == {"image"}:
            return "image"
    return None


def _as_commonmark(lines):
    lines = list(lines)
    for row, line in enumerate(lines):
        if row == 0:
            line = lines[0] = line.lstrip("\ufeff")
        if opening := MATH_OPENER.match(line):
            _mark_formula(lines, row, opening)
        for pattern, stand_in in STAND_INS:
            if found := pattern.fullmatch(line):
                lines[row] = found["prefix"] + stand_in
    return lines


def _mark_formula(lines, first, opening):
    """Like a processing instruction, a formula runs to its closing mark whatever it holds."""
    closer = opening["opener"].replace("\\[", "\\]").replace("\\begin", "\\end")
    margin = re.sub(r"[^>\t]", " ", opening["prefix"])
    rest = lines[first][opening.end() :].rstrip()
    is_lazy = first and not margin and lines[first - 1].strip()  # it may continue a list's text
    for row in range(first, min(first + LONGEST_FORMULA, len(lines))):
        if row > first:
            if not lines[row].startswith(margin):
                return
            rest = lines[row][len(margin) :].rstrip()
        if row > first and (not rest or (is_lazy and re.match(PREFIX, rest)[0])):
            return
        if NO_MATH.search(rest.removesuffix(closer)) or opening["opener"] in rest[: -len(closer)]:
            return
        if closer in rest:
            if rest.index(closer) + len(closer) == len(rest):
                lines[first] = opening["prefix"] + MATH_START
                lines[row] = (margin if row > first else lines[first]) + MATH_END
            return
        if rest.endswith(opening["opener"]):
            return


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.words = []

    def handle_data(self, data):
        self.words += WORD.findall(data)


def visible_words(title):
    """The words that a reader of the rendered heading sees. A tag ends a word."""
    title = re.sub(r"(?<!\$)\{(:? *[#.][^{}]*|/\*.*\*/)\}[ \t#]*$", "", title.strip())
    title = re.sub(r" \[#\S+\]$|\{\{[<%].*?\}\}|\{%.*?%\}", "", title)
    title = re.sub(r"(\[[^\[\]]+\])\[[^\[\]]*\]", r"\1()", title)
    reader = _Reader()
    reader.feed(COMMONMARK.renderInline(title))
    reader.close()
    return reader.words


def without_markup(text):
    """The text at its own offsets, with blanks for all that may be markup."""
    return MAYBE_MARKUP.sub(lambda found: " " * len(found[0]), text)
