"""The marks with which site generators open and close a wrapper. Each dialect is a row."""

import re
from typing import Final

from crumbsplit.markdown.patterns import compile_pattern

# What a wrapper does to the headings inside it.
ENCLOSING: Final = "enclosing"  # they end with it
CONDITION: Final = "condition"  # they outlast it, and only its label ends

EXPRESSION: Final = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"  # a property's value, in MDX
MATH_OPENER: Final = r"(?:\$\$|\\\[[ \t]*+$|\\begin\{[A-Za-z]++\*?\})"
INDENTED_LABEL: Final = r"""(?:(?:!!!|\?\?\?\+?)[ \t]*+[A-Za-z"]|===[+!]{0,2}[ \t]++["'])"""

_LONGEST_MARK: Final = 5000
_TAG_NAME: Final = r"(?:details|summary|[A-Z][a-z][\w.]*+)"
_LIQUID_NAME: Final = (
    r"(?:tabs?|updates?|hint|stepper|step|columns?|code|content-ref|callout|admonition|note|tip"
    r"|warning|details|accordion|highlight|codeblock)(?![\w-])"
)
_ARGUMENTS: Final = (
    r"""(?P<attributes>(?:"[^"]*+"|[^{}"%>/]++|[%>/](?![ ]*+[%>]?\}))*+)(?P<empty>/?)[ ]*+[%>]\}"""
)
_LIQUID: Final = r"\{%-?[ ]*+(?P<closes>/|end|)[ ]*+"


class Dialect:
    """`mark` has the groups `name`, `attributes`, `closes`, and `empty` for a lone mark."""

    def __init__(
        self,
        first: str,
        mark: str,
        line: str = "",
        scope: str = ENCLOSING,
        naming: tuple[str, ...] = (),
    ) -> None:
        self.first: Final = first  # the characters that a mark may start with
        self.mark: Final = compile_pattern(mark, re.MULTILINE)
        self.line: Final = line  # a line that starts so is a block of its own
        self.scope: Final = scope  # empty if its marks never pair
        self.naming: Final = naming  # attributes that label it, besides the usual ones


# DocFX and Microsoft Learn: `::: zone pivot="java"` to `::: zone-end`.
ZONE: Final = Dialect(
    ":",
    r":::[ ]*+(?P<name>(?:zone|moniker)(?=-end|[ ]++\w++=)|image(?=-end)"
    r"|(?:row|column)\b(?=.*:::[ \t]*+$))"
    r"(?P<closes>-end|)(?P<attributes>(?:(?!:::).)*+)(?P<empty>).*+",
    scope=CONDITION,
    naming=("pivot", "range", "target"),
)
# Docusaurus, MyST, pandoc and PyMdown. A bare fence closes one of its own length.
FENCE: Final = Dialect(
    ":/",
    r"(?P<name>:{3,}+|/{3,}+)(?P<closes>[ \t]*+$|)(?P<attributes>.*+)(?P<empty>)",
    r":::|/{3,}+(?:[ ]?[\w-]++(?:[ ]*+\|.*+)?)?[ \t]*+$",
)
# MkDocs. The body is indented under the label, and nothing closes it.
INDENTED: Final = Dialect(
    "!?=", rf"(?={INDENTED_LABEL})(?P<name>...)(?P<closes>)(?P<attributes>.*+)(?P<empty>)"
)
# GitHub, Obsidian and Microsoft Learn: `> [!NOTE]`, whose body is the rest of the quote.
ALERT: Final = Dialect(
    "[", r"(?:(?<=>)|(?<=>[ ]))\[!(?P<name>\w++)\](?P<closes>)(?P<attributes>.*+)(?P<empty>)"
)
HUGO: Final = Dialect(
    "{",
    rf"\{{\{{[<%][ ]*+(?P<closes>/|)[ ]*+(?P<name>\w[\w/-]*+){_ARGUMENTS}\}}",
    r"\{\{[<%].*[>%]\}\}[ \t]*+$",
)
# GitBook, Markdoc and Jekyll.
LIQUID: Final = Dialect(
    "{",
    rf"{_LIQUID}(?P<name>{_LIQUID_NAME}){_ARGUMENTS}",
    rf"\{{%-?[ ]*+(?:end|/)?{_LIQUID_NAME}.*%\}}[ \t]*+$",
)
TEMPLATE_IF: Final = Dialect(
    "{",
    rf"{_LIQUID}(?P<name>if|ifversion|unless|else|els?if)\b"
    r"(?P<attributes>(?:[^{}%]++|%(?!\}))*+)(?P<empty>)%\}",
    scope=CONDITION,
)
# GitHub's docs show these to the readers who pick that system or tool.
PLATFORM: Final = Dialect(
    "{",
    rf"{_LIQUID}(?P<name>mac|windows|linux|webui|cli|desktop|mobile|api|curl|javascript|codespaces"
    r"|vscode|visualstudio|jetbrains|bash|powershell)(?P<attributes>)(?P<empty>)[ ]*+-?%\}",
    scope=CONDITION,
)
_OTHER_LIQUID: Final = Dialect("{", rf"{_LIQUID}(?P<name>\w[\w/-]*+){_ARGUMENTS}", scope="")
# MDX, and HTML's `<details>`.
COMPONENT: Final = Dialect(
    "<",
    r"<(?P<closes>/|)(?P<name>details\b|[A-Z][a-z][\w.-]*+)"
    rf"""(?P<attributes>(?:"[^"]*+"|(?<==)'[^']*+'|{EXPRESSION}|[^<>"{{/]|/(?!>))*+)(?P<empty>/?)>"""
    r"(?:(?<!/details>)\s*+<summary[^<>]*+>(?P<summary>(?s:.{0,300}?))</summary>)?+",
    rf"</?{_TAG_NAME}(?=[ \t/>]).*>[ \t]*+$",
)
_DIALECTS: Final = (
    ZONE,
    FENCE,
    INDENTED,
    ALERT,
    HUGO,
    LIQUID,
    TEMPLATE_IF,
    PLATFORM,
    _OTHER_LIQUID,
    COMPONENT,
)
_BY_FIRST: Final = {char: [row for row in _DIALECTS if char in row.first] for char in ":/!?=[{<"}

MARKER_LINE: Final = "(?:" + "|".join([row.line for row in _DIALECTS if row.line]) + ")"

# Code between tags: the line that opens it, and the next tag, which should be its `end`.
CODE_TAGS: Final = (
    (
        r"\{%-?[ ]*+(?:highlight|codeblock)[ ].*%\}[ \t]*+$",
        r"\{%-?[ ]*+(?P<end>end)?(?:highlight|codeblock)\b",
    ),
    (r"\{\{<[ ]*+highlight[ ].*>\}\}[ \t]*+$", r"\{\{<[ ]*+(?P<end>/)?[ ]*+highlight\b"),
    (r"(?:<(?:div|figure)(?:[ ][^<>\n]*+)?>)++<pre\b", r"<(?P<end>/)?pre\b"),
)
CODE_TAG: Final = "(?:" + "|".join([opener for opener, _ in CODE_TAGS]) + ")"
# The opening marks of wrappers whose body is no Markdown. Those of the first group are code blocks.
VERBATIM: Final = compile_pattern(
    r"\{\{[<%][ ]*+(?:(highlight|code)|mermaid|math|katex|tab(?=[^{}]*lang=)(?![^{}]*%\}))(?![\w-])"
    r"|\{%-?[ ]*+(?:highlight|codeblock)\b|:{3,}+\{(?:code|code-block|code-cell|math|mermaid)\}"
)

# However small they are, two releases of a changelog share no chunk.
CHANGELOG_ENTRY: Final = compile_pattern(r"<Update\s|\{%-?[ ]*+update\s")
# A heading in one of these belongs to it. GitBook's tabs often hold whole sections.
ASIDE: Final = compile_pattern(
    r"(?i)(?!\{%-?[ ]*+tab)\W*+(?:note|tip|info|hint|warning|danger|caution|important|attention"
    r"|alert|admonition|callout|details|dropdown|accordion|tabs?|tabitem|tabpane|tab-item|tab-set)\b"
)
# Parts of other files' patterns.
COLON_FENCE: Final = ":::"
MARK_START: Final = r":::|///|\{%"
TEMPLATE: Final = r"\{\{[^{}\n]*+\}\}|\{%[^{}\n]*+\}"  # as in [a]({{< ref "b" >}})
MARKDOC_ID: Final = r"\{%[ ]*+#(?P<markdoc>[\w-]++)[^{}]*+\}"
LIQUID_COMMENT: Final = r"\{%-?[ ]*+(?P<liquid>(?:end)?comment)[ ]*+-?%\}"

_CLOSING_TAG = compile_pattern(
    r"(?:</|\{\{[<%][ ]*+/[ ]*+|\{%-?[ ]*+(?:end|/))([\w./-]++)", re.ASCII
)


class Mark:
    """One tag, shortcode or fence line."""

    __slots__ = ("closes", "dialect", "end", "found", "is_empty", "name", "start")

    def __init__(self, dialect: Dialect, found: re.Match[str]) -> None:
        self.dialect: Final = dialect
        self.found: Final = found
        self.start: Final = found.start()
        self.end: Final = found.end()
        self.name: Final[str] = found["name"]
        is_fence = dialect is FENCE
        self.closes: Final = not found["attributes"] if is_fence else bool(found["closes"])
        self.is_empty: Final = bool(found["empty"]) or (
            is_fence and found["attributes"].endswith(":::") and "=" in found["attributes"]
        )

    @property
    def opens(self) -> bool:
        return not (self.closes or self.is_empty)


def mark_at(text: str, start: int, end: int) -> Mark | None:
    for dialect in _BY_FIRST.get(text[start], ()):
        if found := dialect.mark.match(text, start, min(end, start + _LONGEST_MARK)):
            return Mark(dialect, found)
    return None


def closed_names(text: str) -> dict[str, int]:
    """The tags and shortcodes that `text` closes, in lower case, with where each last does."""
    return {found[1].lower(): found.start() for found in _CLOSING_TAG.finditer(text)}
