"""A heading's level and its title as plain text."""

from crumbsplit.markdown.blocks.html import HTML_HEADING
from crumbsplit.markdown.patterns import compile_pattern

_LONGEST_PARSED_TITLE = 2000  # inline parsing is not linear on every input

_HTML_HEADING = compile_pattern(HTML_HEADING)
# html2text puts the hashes, a permalink and the title on three lines.
CRAWLED_HEADING = compile_pattern(
    r"(?P<hashes>#{1,6}+)[ ]*+\n\n?\[[\u200b¶#🔗]?\]\([^()#\n]*+#[^()\n]*+\)[ ]*+\n\n?"
    r"(?P<title>(?![#|><!$\\]|```|~~~|[-*+][ ])\S.{0,199}+)(?![^\n])"
)
_KEPT_MARKS = compile_pattern(r"[*~]|__|\]\(")
_TRAILING_COMPONENTS = compile_pattern(
    r"(?<=[^\s>])(?:[ ]++<(?!Badge\s)[A-Z][a-z][^<>]*+(?<=/)>)++\Z"
)
_PLAIN = compile_pattern(r"[^*_`\[<&\\{¶]*+")
_ATTRIBUTE = r"""(?:\#[^\s{}]++|(?:\.[^\W\d][\w-]*+)++|[\w-]++=(?:"[^"]*+"|'[^']*+'|[^\s{}]++))"""
_ATTRIBUTES = compile_pattern(
    rf"(?<=[^$@%])\{{(?::?[ ]*+(?=[#.])(?:{_ATTRIBUTE}[ ]*+)++|/\*[^{{}}]*\*/)\}}"
)
_ANCHOR = compile_pattern(
    r"\[(?:[¶🔗\u200b]++|[#§](?=\]\([^()#]*+#)|[\ue000-\uf8ff])\]\([^()]*+\)"
    r"|(?<=.)¶(?=(?:</a>)?\Z)"
)
# Markup whose meaning is beyond doubt. A title with any other kind goes to the parser.
_WORDS = r"(?:[^*_`\[\]<&\\]++|(?<=[^\W_])_(?=[^\W_])|&(?=[ ]))"
_CODE = r"`[^` ][^`]*+(?<![ ])`(?!`)"
_RUN = rf"(?:{_WORDS}|{_CODE})++"
_TAGGED = rf'<(?P<tag>a|abbr|span)(?:[ ][a-z]++="[^"<>]*+")++>(?P<tagged>{_RUN})?</(?P=tag)>'
_SIMPLE_MARKUP = compile_pattern(
    rf"(?P<plain>{_RUN})"
    rf"|(?<![^ (])(?P<mark>\*\*|[*_])(?![ ])(?P<inner>{_RUN})(?<![ ])(?P=mark)(?![^ ):,.])"
    rf"|(?<![*\d])(?P<stars>\*\*?)(?=[^\W_])(?P<word>{_RUN})(?<=[^\W_])(?P=stars)(?![*\d])"
    rf"|(?<!!)\[(?P<label>{_RUN})\]\((?:https?:)?[\w./#?=%-]*+\)"
    rf"|\\(?P<escaped>[-.()+#_])|{_TAGGED}|(?P<other>.)"
)


def read_heading(line: str) -> tuple[int, str]:
    """The level and title of a heading block."""
    level, written = _written(line)
    return level, plain_title(written)


def rendered_title(line: str, title: str) -> str:
    """The text of a heading on its site, which drops tags and images, and keeps no marks."""
    has_odd_spaces = "  " in line or not line.isprintable()
    if not ("<" in line or "![" in line or has_odd_spaces or _KEPT_MARKS.search(title)):
        return title
    from crumbsplit.markdown.headings.inline import rendered_text

    written = _ANCHOR.sub("", _without_attributes(_written(line)[1])).strip()
    return rendered_text(written) if len(written) <= _LONGEST_PARSED_TITLE else title


def _written(line: str) -> tuple[int, str]:
    if line[-1] == ">" and (found := _HTML_HEADING.fullmatch(line.lstrip())):
        return int(found["level"]), found["title"]
    if "\n" in line:
        if found := CRAWLED_HEADING.match(line):
            return len(found["hashes"]), found["title"]
        title, _, underline = line.rpartition("\n")
        return (1 if "=" in underline else 2), title
    line = line.lstrip(" ")
    title = line.lstrip("#")
    level = len(line) - len(title)
    if title[-1:] == "#" and (unclosed := title.rstrip("#"))[-1:] in " \t":
        title = unclosed
    return level, title


def _without_attributes(title: str) -> str:
    title = title.strip()
    if title[-1:] == "}" and _ATTRIBUTES.fullmatch(title, brace := title.rfind("{")):
        title = title[:brace].removesuffix("\\").rstrip()  # MDX escapes the brace
    return title


def plain_title(title: str) -> str:
    title = _without_attributes(title)
    if title.endswith("/>"):
        title = _TRAILING_COMPONENTS.sub("", title)
    if not _PLAIN.fullmatch(title) and len(title) <= _LONGEST_PARSED_TITLE:
        title = _without_markup(title)
    return " ".join(title.split()) if "  " in title or not title.isprintable() else title.strip()


def _without_markup(title: str) -> str:
    if not title.isprintable():
        title = " ".join(title.split())
    if "](" in title or "¶" in title:
        title = _ANCHOR.sub("", title)
    parts = []
    for plain, _, inner, _, word, label, escaped, _, tagged, other in _SIMPLE_MARKUP.findall(title):
        if other:
            from crumbsplit.markdown.headings.inline import parsed_title

            return parsed_title(title)
        parts.append(plain or inner or word or label or escaped or tagged)
    return "".join(parts).replace("`", "")
