"""Whether a text is Markdown, by its name or else by its content. In doubt it is not."""

import re
from functools import cache
from typing import Final

from crumbsplit.markdown.files import file_suffix
from crumbsplit.markdown.front_matter import JINA_PREAMBLE
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.options import Format, TextFormat

_MARKDOWN: Final = frozenset({".md", ".markdown", ".mdx", ".mdown", ".mkd", ".qmd", ".rmd"})
ASCIIDOC: Final = frozenset({".adoc", ".asciidoc"})
RESTRUCTURED: Final = frozenset({".rst", ".rest"})
SHEETS: Final = frozenset({".csv", ".tsv"})
# A converter's Markdown may bear these too, although Pygments knows them.
_UNDECIDED: Final = SHEETS | {".txt", ".html", ".htm", ".xhtml", ".ipynb"}
_UNKNOWN_TO_PYGMENTS: Final = (".log", ".conf", ".env", ".lock", ".jsonl")

_SAMPLE: Final = 6000  # characters, whose lines tell code from prose
# Each starts with a sign of its own, which is many times faster to search for than a choice.
_MARKS: Final = [
    compile_pattern(pattern)
    for pattern in (
        # A heading. One `#` must stand after a blank line and above no other, unlike most comments.
        r"\n(?:#{2,6}+[ \t]++[^\s#]|(?<![^\r\n]\n)(?<![^\n]\r\n)#[ \t]++\S.*+(?!\n#(?!#)))",
        r'\n[ ]{0,3}+(?:```|~~~[a-z]|\$\$|(?:!!!|\?\?\?\+?|:::|///|===)[ ]?[a-z"])',  # a fence
        r"\|[ ]?:?-{2,}+:?[ ]?(?:\||\r?\n|\Z)",  # the rule under a table's header
        r"\]\((?<=[^\s\[]\]\()[^\s()]*?[/.#][^\s()]++[ )]",  # a link
        r"\*\*(?<![\w*/]\*\*)[^\W_][^*\n]{0,200}+\*\*(?<=\S\*\*)",
        r"<(?<=\n<)(?:table|details|figure|img|!--|h[1-6]|[A-Z][a-z]\w*+[ >])",
        r"\{(?<=\n\{)[{%][<% -]",  # a shortcode
    )
]
_FRONT_MATTER = compile_pattern(
    rf"(---|\+\+\+)[ \r]*+\n(?s:.*?)\n(?:\1|\.\.\.)[ \r]*+(?![^\n])|{JINA_PREAMBLE}"
)
# Markdown has these too: fenced code, and the imports of an MDX page.
_NO_SIGN = compile_pattern(
    r"""\n(?:[ \t]*+(```|~~~)(?s:.*?)(?:\n[ \t]*+\1|\Z)|import[ ].*[ ]from[ ]['"].*+)"""
)
_LINE = compile_pattern(r"\n[ \t]*+\S")
_CODE_LINE = compile_pattern(
    r"\n(?:#[ ].*+(?=\n#(?![^\s]))|#(?<![^\n]#)(?:[^\s#]|\r?$)"  # a comment of several lines
    r"|[ \t]++#(?!#)|[ \t]*+(?:/[/*](?!/[ ]?\w*+\r?$)|\*/|[)}\]]|;|--[ ]|@\w|\"[^\"\n]*+\"[ ]?[:,]"
    r"|\[[\w. -]++\]\r?$|[\w.$\[\]\"'-]++[ ]*+[+:|]?=|[\w.]++\(|[a-z][\w.-]*+:(?:[ ]++\S++)?\r?$"
    r"|(?:def|class|import|from|return|export|elif|raise|assert|fi|done|echo)\b(?!.*\w\.\r?$)"
    r"|.*+(?:(?<=[;{(\[])|(?<=[;{(\[]\r)|(?<=\):)|(?<=\):\r))|.*\S[ ]{2,}+#[ ]))",
    re.MULTILINE,
)


def choose_format(given: Format, name: str | None, text: str) -> TextFormat:
    if given != "auto":
        return given
    suffix = file_suffix(name) if name else ""
    if suffix in _MARKDOWN:
        return "markdown"
    if name and "://" not in name and (suffix in ASCIIDOC | RESTRUCTURED or names_code(name)):
        return "text"
    text = text.lstrip("\ufeff")
    start = found.end() if (found := _FRONT_MATTER.match(text)) else 0
    lines = "\n" + text
    has_marks = start or any(mark.search(lines) for mark in _MARKS)
    return (
        "markdown" if has_marks and not looks_like_code(text[start : start + _SAMPLE]) else "text"
    )


def names_code(name: str) -> bool:
    """Whether a file's name is that of code, settings or data."""
    suffix, known = file_suffix(name), _names_of_code()
    if suffix in _UNDECIDED or suffix in RESTRUCTURED or suffix in _MARKDOWN:
        return False
    return f"*{suffix}" in known or name.replace("\\", "/").rpartition("/")[2] in known


@cache
def _names_of_code() -> frozenset[str]:
    from pygments.lexers import get_all_lexers

    globs = [glob for _, _, own, _ in get_all_lexers(plugins=False) for glob in own]
    return frozenset([*globs, *[f"*{suffix}" for suffix in _UNKNOWN_TO_PYGMENTS]])


def looks_like_code(text: str) -> bool:
    """Whether over two in five of its first lines do."""
    sample = _NO_SIGN.sub("", "\n" + text[:_SAMPLE])
    return 5 * len(_CODE_LINE.findall(sample)) > 2 * len(_LINE.findall(sample))
