"""The lines that site generators add to Markdown. Parser and scanner share these patterns."""

from crumbsplit.markdown.patterns import compile_pattern

# MkDocs: the body is indented under the label.
INDENTED_LABEL = r"""(?:(?:!!!|\?\?\?\+?)[ \t]*+[A-Za-z"]|===[+!]{0,2}[ \t]++["'])"""

_COLONS = r":::"
_SLASHES = r"/{3,}+(?:[ ]?[\w-]++(?:[ ]*+\|.*+)?)?[ \t]*+$"
_SHORTCODE = r"\{\{[<%].*[>%]\}\}[ \t]*+$"
# GitBook, Markdoc and Jekyll. Tags for template logic, such as `if`, are no wrappers.
_LIQUID_NAME = (
    r"(?:tabs?|updates?|hint|stepper|step|columns?|code|content-ref|callout|admonition|note|tip"
    r"|warning|details|accordion|highlight|codeblock)(?![\w-])"
)
_LIQUID = rf"\{{%-?[ ]*+(?:end|/)?{_LIQUID_NAME}.*%\}}[ \t]*+$"
_TAG_NAME = r"(?:details|summary|[A-Z][a-z][\w.]*+)"
_COMPONENT = rf"</?{_TAG_NAME}(?=[ \t/>]).*>[ \t]*+$"
# These open or close a body that is not indented.
MARKER_LINE: str = rf"(?:{_COLONS}|{_SLASHES}|{_SHORTCODE}|{_LIQUID}|{_COMPONENT})"

# Code between tags: the line that opens it, and the next tag, which should be its `end`.
CODE_TAGS = (
    (
        r"\{%-?[ ]*+(?:highlight|codeblock)[ ].*%\}[ \t]*+$",
        r"\{%-?[ ]*+(?P<end>end)?(?:highlight|codeblock)\b",
    ),
    (r"\{\{<[ ]*+highlight[ ].*>\}\}[ \t]*+$", r"\{\{<[ ]*+(?P<end>/)?[ ]*+highlight\b"),
    (r"(?:<(?:div|figure)(?:[ ][^<>\n]*+)?>)++<pre\b", r"<(?P<end>/)?pre\b"),
)
CODE_TAG: str = "(?:" + "|".join([opener for opener, _ in CODE_TAGS]) + ")"

MATH_OPENER = r"(?:\$\$|\\\[[ \t]*+$|\\begin\{[A-Za-z]++\*?\})"

_FENCE_LIKE = compile_pattern(r"(:{3,}+|/{3,}+)[ \t]*+(.?)")
_NAMED = compile_pattern(
    r"\{\{[<%][ ]*+(?P<end>/?)[ ]*+(?P<name>[\w/-]++)"
    rf"|<(?P<end_tag>/?)(?P<tag>{_TAG_NAME})(?![^<>]*/>)"
    rf"|\{{%-?[ ]*+(?P<end_liquid>end|/|)(?P<liquid>{_LIQUID_NAME})(?![^{{}}]*/%\}})"
)


def marker_events(line: str) -> list[tuple[str, bool]]:
    """What a marker line opens and closes, in order, as (name, opens)."""
    if fence := _FENCE_LIKE.match(line.lstrip()):
        return [(fence[1], bool(fence[2]))]
    return [
        (
            found["name"] or found["tag"] or "%" + found["liquid"],
            not (found["end"] or found["end_tag"] or found["end_liquid"]),
        )
        for found in _NAMED.finditer(line)
    ]


def marker_balance(line: str) -> int:
    """How many more containers are open after a marker line than before it."""
    return sum(1 if opens else -1 for _, opens in marker_events(line))
