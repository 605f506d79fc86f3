"""What a wrapper's opening line calls it."""

from typing import NamedTuple

from crumbsplit.markdown.headings.titles import plain_title
from crumbsplit.markdown.patterns import compile_pattern

_LONGEST_LABEL = 300

_NAMING = ("label", "title", "date", "header", "heading", "summary", "name", "tabname", "")
_IDENTIFYING = ("value", "path", "query", "body")  # a name only for want of a better one
_ADDING = ("description", "tags")
_STYLING = ("style", "type", "color", "icon", "id", "value", "classname", "class", "format", "key")
_WARNINGS = ("warning", "danger", "caution")

_TAG = compile_pattern(r"(?:<|\{\{[<%]|\{%-?)[ ]*+([\w./-]++)")
_ATTRIBUTE = compile_pattern(
    r"""(?:([\w:-]++)=)?+(?:"([^"]*+)"|'([^']*+)'|\{([^{}]*+)\}|([^\s"'<>%{}]++))"""
)
_EXPRESSION_MARKS = compile_pattern(r"""["'`\[\]]""")
_SUMMARY = compile_pattern(r"<summary[^<>]*+>(.*)</summary>")
_FENCED = compile_pattern(
    r"(?::{3,}+|/{3,}+|!!!|\?\?\?\+?|===[+!]*+)[ \t]*+\{?+(?P<kind>[\w-]*+)\}?+[ \t|]*+"
    r"""(?:\[(?P<a>.*)\]|"(?P<b>.*)"|'(?P<c>.*)'|(?P<d>[^{.].*))?"""
)


class Label(NamedTuple):
    title: str  # empty for a wrapper that has none
    says_all: bool  # of the line's words


def read_label(line: str) -> Label:
    if found := _FENCED.match(line):
        kind, title = found["kind"], found["a"] or found["b"] or found["c"] or found["d"] or ""
        return _label(kind, title, not line[found.end() :].strip())
    if line.startswith("<details"):
        found = _SUMMARY.search(line)
        return _label("", found[1] if found else "", line.endswith("</summary>"))
    tag = _TAG.match(line)
    assert tag
    values = {
        key.lower(): double or single or bare or _EXPRESSION_MARKS.sub("", expression)
        for key, double, single, expression, bare in _ATTRIBUTE.findall(line, tag.end())
        if key or not bare or line[0] == "{"  # in a tag, a bare word is a flag
    }
    name = next((key for key in (*_NAMING, *_IDENTIFYING) if values.get(key)), None)
    title = values.pop(name) if name is not None else ""
    if title and (more := [values.pop(key) for key in _ADDING if values.get(key)]):
        title += f" ({', '.join(more)})"
    kind = values.get("style") or values.get("type") or values.get("color") or tag[1]
    if tag[1] == "hint" and not title:
        title = kind
    return _label(kind, title, all(key in _STYLING for key in values) and line.count("<") < 2)


def _label(kind: str, title: str, says_all: bool) -> Label:
    title = plain_title(title) if len(title) <= _LONGEST_LABEL else ""
    if kind.lower() in _WARNINGS and kind.lower() != title.lower():
        title = f"{kind}: {title}" if title else kind
    return Label(title, says_all)
