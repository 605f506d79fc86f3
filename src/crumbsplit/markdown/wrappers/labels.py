"""What a wrapper's opening mark says: the words that a reader sees, and its name in a path."""

from functools import lru_cache
from html import unescape
from typing import Final, NamedTuple

from crumbsplit.chunk import Span
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers import dialects
from crumbsplit.markdown.wrappers.dialects import EXPRESSION, Mark, mark_at


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


ASIDES: Final = names(
    "note tip info hint warning warn danger caution important attention check success error"
)
_WARNINGS: Final = names("warning danger caution")
# Wrappers whose names say nothing about what is in them.
_LAYOUTS: Final = names(
    "accordion accordiongroup admonition alert aside badge callout card cardgrid cardgroup cards "
    "code-group codegroup collapsible column columns content-ref details div dropdown expand "
    "expandable figure frame grid icon image img kbd link linkcard raw step stepper steps tab "
    "tab-item tab-set tabitem tabpane tabs tabs.tab tooltip update updates"
)
KNOWN: Final = ASIDES | _LAYOUTS

# Attributes. The first of `_NAMING` that a wrapper has is its title.
_NAMING: Final = ("label", "title", "date", "header", "heading", "summary", "name", "tabname", "")
_DESCRIBING: Final = ("caption", "text", "alt", "alt-text", "aria-label", "description")
_IDENTIFYING: Final = ("value", "path", "query", "body")  # a title only for want of a better one
_ADDING: Final = ("description", "tags")
_FLAVOURS: Final = names("appearance class color kind severity style type variant")
_STYLING: Final = names("class classname style")
# These are facts on other components, such as the `defaultValue` of a parameter.
_PLUMBING_IF_KNOWN: Final = _STYLING | names(
    "align arrow border color cols defaultindex defaultopen defaultvalue format fullwidth groupid "
    "height horizontal href icon icontype id img items key lang lightbox linenumbers link markdown "
    "open overflow persist querystring size source src storagekey synckey target to url values "
    "variant width"
)

_LONGEST_LINE: Final = 1000
_LONGEST_TITLE: Final = 300
_ATTRIBUTE = compile_pattern(
    rf"""(?:([\w:.@-]++)\s*+=\s*+)?+(?:"([^"]*+)"|'([^']*+)'|({EXPRESSION}|[^\s"']++))"""
)
_AFTER_FENCE = compile_pattern(
    r"(?::{3,}+|/{3,}+|!!!|\?\?\?\+?|===[+!]*+)[ \t]*+"
    r"(?:(?P<name>[\w-]++)(?![\w.])|\{(?P<role>[\w-]++)\})?+(?:[ ]inline(?:[ ]end)?\b)?+[ \t|]*+"
    r"""(?:(?P<bare>[\w-]++=["'].*["'])|\[(?P<a>.*)\]|"(?P<b>.*)"|'(?P<c>.*)'"""
    r"|(?P<d>(?:[^{:\s]|:(?!::)).*?))??(?:[ ]?\{(?P<attributes>[^{}]*+)\})?(?:[ ]?:::++)?\Z"
)
_STRING = r"""(?:"[^"]*+"|'[^']*+'|`[^`]*+`)"""
_ITEM = compile_pattern(rf"(?![\s,])(?:{_STRING}|{EXPRESSION}|[^,\s]|\s++(?=[^,\s]))++")
_FIELD = compile_pattern(rf"\b(label|value):\s*+({_STRING})")
_EXPRESSION_MARKS = compile_pattern(r"""["'`\[\]{}]""")
_TABS = compile_pattern(r"(?i)\btab(?:s|set|bed)?\b")


class WrapperLabel(NamedTuple):
    shown: str  # what stands for the mark in stripped text
    title: str  # its name in the breadcrumbs, still as Markdown. Empty if it has none
    has_more: bool = False  # the mark holds facts that the title lacks
    written: Span | None = None  # a title that follows `shown`, and stays where it is in the mark
    tabs: tuple[tuple[str, str], ...] = ()  # for the wrappers inside it: a value if any, and a name


def attributes(source: str) -> list[tuple[str, str]]:
    """Names and values, in order. A value that stands alone has the name ""."""
    return [
        (name.lower(), " ".join(unescape(double or single or bare).split()))
        for name, double, single, bare in _ATTRIBUTE.findall(source)
    ]


def is_aside(mark: str) -> bool:
    return dialects.ASIDE.match(mark) is not None


def is_aside_or_tabs(mark: str) -> bool:
    return is_aside(mark) or _TABS.search(mark) is not None


@lru_cache(maxsize=1024)
def read_label(written: str) -> WrapperLabel:
    """The label of an opening mark, such as `:::tip Glaze` or `<Tab title="Linux">`."""
    mark = mark_at(written, 0, len(written))
    if not mark:
        return WrapperLabel("", "", True, (0, len(written)))
    if mark.dialect is dialects.TEMPLATE_IF:
        return WrapperLabel(written, " ".join(written.strip("{%-}").split())[:_LONGEST_TITLE])
    if mark.dialect is dialects.PLATFORM:
        return WrapperLabel(mark.name, mark.name)
    if mark.dialect is dialects.FENCE or mark.dialect is dialects.INDENTED:
        return _fenced(written, mark)
    summary = mark.found["summary"] if mark.dialect is dialects.COMPONENT else None
    return _label(mark, mark.name, mark.found["attributes"].rstrip("-"), summary or "")


def _fenced(line: str, mark: Mark) -> WrapperLabel:
    found = _AFTER_FENCE.match(line.rstrip()) if len(line) < _LONGEST_LINE else None
    if not found:
        return WrapperLabel("", "", True, (0, len(line)))
    name, source = found["name"] or found["role"] or "", found["attributes"] or found["bare"] or ""
    group = next((group for group in "abcd" if found[group]), None)
    label = _label(mark, name, source, found[group] if group else "")
    if not group:
        return label
    prefix = f"{label.shown}: " if label.shown and _adds_to(label.shown, found[group]) else ""
    return label._replace(shown=prefix, written=found.span(group))


def _label(mark: Mark, name: str, source: str, title: str) -> WrapperLabel:
    """`title` is one that is written beside the attributes."""
    dialect, key = mark.dialect, name.lower()
    is_layout = key in _LAYOUTS or bool(dialect.naming) or not name
    is_known = is_layout or key in ASIDES or dialects.VERBATIM.match(mark.found[0])
    plumbing = _PLUMBING_IF_KNOWN if is_known else _STYLING
    kind = name if key in ASIDES else ""
    labels: list[tuple[str, str]] = []
    facts: list[tuple[str, str]] = []
    given = attributes(source)
    for attribute, value in given:
        flavour = value.lstrip(".").removeprefix("callout-")
        if is_known and value.strip("{}") in ("true", "false") and attribute in _DESCRIBING:
            continue  # a switch, as in Docsy's `text=true`
        if attribute and attribute in dialect.naming + _NAMING + _DESCRIBING:
            labels.append((attribute, value))
        elif (attribute in _FLAVOURS or not attribute) and flavour.lower() in ASIDES:
            kind = "" if key == "badge" else flavour
        elif (attribute or value.lower()) not in plumbing and (attribute or value[:1] not in ".#"):
            facts.append((attribute, value))
    if is_layout:  # of a tab, these only tell which one shows first
        facts = [fact for fact in facts if fact != ("", "default")]
        facts = [fact for fact in facts if not (labels and fact[0] == "value")]
        if key == "tab" and not (labels or facts or title):  # Docsy then shows the language
            labels = [("label", value) for attribute, value in given if attribute == "lang"]
    elif not (labels or kind):
        kind = name

    words = [value for _, value in labels]
    spelled = {found[0].lower(): found[0] for found in _ATTRIBUTE.findall(source)}
    words += [
        value if fact in ("", "value") else f"{spelled[fact]}={value}" for fact, value in facts
    ]
    shown = " ".join(filter(None, words))
    shown = f"{kind}: {shown}" if kind and _adds_to(kind, shown) else shown or kind

    # In a tag or between braces, a bare word is a flag. In a shortcode it is the title.
    takes_bare = dialect is dialects.HUGO or dialect is dialects.LIQUID
    unused = {a: v for a, v in reversed([*labels, *facts]) if v and (a or takes_bare)}
    title = title or _take_title(unused, dialect.naming)
    is_warning = kind.lower() in _WARNINGS
    if len(title) > _LONGEST_TITLE or not title:
        unused[""], title = title, kind if is_warning or key == "hint" else ""
    elif is_warning and kind.lower() != title.lower():
        title = f"{kind}: {title}"
    needless = ("type", "value", *dialect.naming)
    has_more = any(value for fact, value in unused.items() if fact not in needless)
    listed = [value for a, value in given if a in ("items", "values")] if key == "tabs" else []
    tabs = _listed_tabs(listed[0]) if listed else ()
    if listed and not any(name for _, name in tabs):
        shown = f"{shown} {listed[0]}".strip()  # what we cannot read stays
    return WrapperLabel(shown, title, has_more, None, tabs)


def _listed_tabs(items: str) -> tuple[tuple[str, str], ...]:
    """From `a,b`, `{["a", "b"]}` or `{[{label: "A", value: "a"}]}`. An unknown name is empty."""
    if not items.startswith("{"):
        return tuple([("", name.strip()) for name in items.split(",")])
    tabs = []
    for item in _ITEM.findall(items.partition("[")[2].rpartition("]")[0]):
        fields = {key: value[1:-1] for key, value in _FIELD.findall(item)}
        name = item[1:-1] if item[0] in "\"'`" else fields.get("label", "")
        tabs.append((fields.get("value", ""), name))
    return tuple(tabs)


def _take_title(values: dict[str, str], naming: tuple[str, ...]) -> str:
    """Takes what it uses out of `values`."""
    order = (*naming, *_NAMING, *_IDENTIFYING, *_DESCRIBING)
    first = next((key for key in order if key in values), None)
    if first is None:
        return ""
    title, *more = [
        _EXPRESSION_MARKS.sub("", value) if value[0] == "{" else value
        for value in [values.pop(key) for key in dict.fromkeys((first, *_ADDING)) if key in values]
    ]
    return f"{title} ({', '.join(more)})" if more else title


def _adds_to(kind: str, title: str) -> bool:
    return bool(title) and kind.lower() != title.lower() and title.lower() not in ASIDES
