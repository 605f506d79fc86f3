"""Admonitions, tabs, components and shortcodes: the label stays and the plumbing goes."""

import re
from html import unescape
from typing import Final

from crumbsplit.markdown.inline.spacing import PARAGRAPH
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


ASIDES: Final = names(
    "note tip info hint warning warn danger caution important attention check success error"
)
# Wrappers whose names say nothing about what is in them.
LAYOUTS: Final = names(
    "accordion accordiongroup admonition alert aside badge callout card cardgrid cardgroup cards "
    "code-group codegroup collapsible column columns content-ref details div dropdown expand "
    "expandable figure frame grid icon image img kbd link linkcard raw step stepper steps tab "
    "tab-item tab-set tabitem tabpane tabs tooltip update updates"
)
_LABELS: Final = names("alt caption date description header heading label name summary text title")
_FLAVOURS: Final = names("appearance class color kind severity style type variant")
_PLUMBING: Final = names(
    "align arrow class classname color cols defaultopen defaultvalue format fullwidth groupid "
    "height horizontal href icon icontype id img items key lang linenumbers link markdown open "
    "overflow persist querystring size src style synckey target to url values variant width"
)

EXPRESSION = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_ATTRIBUTE = compile_pattern(
    rf"""(?:([\w:.@-]++)\s*+=\s*+)?+(?:"([^"]*+)"|'([^']*+)'|({EXPRESSION}|[^\s"']++))"""
)
_FENCED_LABEL = compile_pattern(
    r"(?::{3,}+|/{3,}+|!!!|\?\?\?\+?|===[+!]*+)[ \t]*+"
    r"(?:(?P<name>[\w-]++)(?![\w.])|\{(?P<role>[\w-]++)\})?+(?:[ ]inline(?:[ ]end)?\b)?+[ \t|]*+"
    r"""(?:\[(?P<a>.*)\]|"(?P<b>.*)"|'(?P<c>.*)'|(?P<d>(?:[^{:\s]|:(?!::)).*?))??"""
    r"(?:[ ]?\{(?P<attributes>[^{}]*+)\})?(?:[ ]?:::++)?\Z"
)
_LONGEST_LABEL = 1000


def attributes(source: str) -> list[tuple[str, str]]:
    """Names and values, in order. A value that stands alone has the name ""."""
    return [
        (name.lower(), " ".join(unescape(double or single or bare).split()))
        for name, double, single, bare in _ATTRIBUTE.findall(source)
    ]


def label_of(name: str, source: str) -> str:
    """What a reader sees of a wrapper, given its name and its attributes."""
    kind = name if name.lower() in ASIDES else ""
    labels, facts = [], []
    for key, value in attributes(source):
        if key in _LABELS:
            labels.append(value)
        elif (key in _FLAVOURS or not key) and value.lstrip(".").lower() in ASIDES:
            kind = value.lstrip(".")
        elif key and key not in _PLUMBING:
            facts.append((key, value))
        elif not key and value.lower() not in _PLUMBING and not value.startswith((".", "#")):
            facts.append(("", value))
    if name.lower() in LAYOUTS:  # of a tab, these only tell which one shows first
        facts = [fact for fact in facts if fact != ("", "default")]
        facts = [fact for fact in facts if not (labels and fact[0] == "value")]
    elif not (labels or kind):
        kind = name
    labels += [value if key in ("", "value") else f"{key}={value}" for key, value in facts]
    title = " ".join(filter(None, labels))
    return f"{kind}: {title}" if kind and _adds_to(kind, title) else title or kind


def _adds_to(kind: str, title: str) -> bool:
    return bool(title) and kind.lower() != title.lower() and title.lower() not in ASIDES


def fenced_label(text: str, start: int, end: int) -> tuple[list[Edit], int, int]:
    """The edits for a line such as `:::note Title`, and the range of its title."""
    found = _FENCED_LABEL.match(text, start, end) if end - start < _LONGEST_LABEL else None
    if not found:
        return [], start, end
    name = found["name"] or found["role"] or ""
    kind = label_of(name, found["attributes"] or "")
    group = next((group for group in "abcd" if found[group]), None)
    if not group:
        return [(start, end, kind or PARAGRAPH)], end, end
    low, high = found.span(group)
    prefix = f"{kind}: " if kind and _adds_to(kind, found[group]) else ""
    return [(start, low, prefix), (high, end, "")], low, high


def closed_names(text: str) -> dict[str, int]:
    """The tags and shortcodes that `text` closes, in lower case, with where each last does."""
    return {found[1].lower(): found.start() for found in _CLOSER.finditer(text)}


_CLOSER = compile_pattern(r"(?:</|\{\{[<%][ ]*+/[ ]*+|\{%-?[ ]*+(?:end|/))([\w./-]++)", re.ASCII)
