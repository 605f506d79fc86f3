"""YAML and TOML front matter, and Jina Reader's preamble."""

import logging
import re
from typing import Any

from crumbsplit.errors import LimitError
from crumbsplit.markdown.blocks.top_level import LONGEST_HEADING
from crumbsplit.markdown.patterns import compile_pattern

MAX_CHARS = 1_000_000
MAX_DEPTH = 100
MAX_VALUES = 1_000_000  # counted with every alias expanded

logger = logging.getLogger("crumbsplit")

_OPENING = compile_pattern(
    r"""(?:(?P<yaml>---)|\+\+\+)[ \t]*+\n(?=(?:[ \t]*+(?:\#.*+)?\n)*+"""
    r"""(?(yaml)(?:[ ]*+[\w"'$@][^\n:]{0,80}+:|\{)|[ ]*+(?:[\w"'.-]++[ ]*+=|\[)))"""
)
JINA_PREAMBLE = (
    r"Title:.*+\n++URL[ ]Source:[ ]\S++\n++(?:[A-Z][\w ]{1,30}+:[ ].*+\n++){0,9}+"
    r"Markdown[ ]Content:(?![^\n])"
)
_JINA = compile_pattern(JINA_PREAMBLE)
_DEEP_BRACKETS = compile_pattern(rf"(?:[\[{{][ ]*+){{{MAX_DEPTH + 1}}}")
_DEEP_KEY = compile_pattern(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}"""
)
_WRITTEN_TITLE = compile_pattern(r"^title[ ]*+[:=][ ]*+([^\s!&*#][^#\n]*+)", re.MULTILINE)
_USUAL_KEY = compile_pattern(
    r"title|subtitle|description|summary|abstract|excerpt|authors?|date|created|tags|category"
    r"|keywords|layout|slug|id",
    re.IGNORECASE,
)
_IDENTIFIER = compile_pattern(r"[a-z_$@][\w.:/-]*+|\w+?(?:_|[a-z][A-Z])\w*+", re.ASCII)
_SENTENCE = compile_pattern(r"\s\S++\s.*[.!?]\Z|[。！？]\Z")
_YAML_END = compile_pattern(r"\n(?:---|\.\.\.)[ \t]*+(?![^\n\f])")
_TOML_END = compile_pattern(r"\n\+\+\+[ \t]*+(?![^\n\f])")


def read_front_matter(text: str, source: str | None) -> tuple[dict[str, Any] | None, int]:
    """The front matter and where it ends: `({}, 0)` for none, `(None, end)` if it is broken."""
    try:
        return front_matter_of(text)
    except _BrokenError as error:
        problem = " ".join(str(error.__cause__).split())
        logger.warning("%r: broken front matter is kept as text: %r", source or "text", problem)
        return None, error.args[0]


def title_of(value: object) -> str:
    return (
        " ".join(str(value)[:LONGEST_HEADING].split()) if type(value) in (str, int, float) else ""
    )


class _BrokenError(ValueError):
    """Its argument is where the front matter ends."""


def front_matter_of(text: str) -> tuple[dict[str, Any], int]:
    """Raises `ValueError` if it is broken."""
    if text.startswith("Title:") and (preamble := _JINA.match(text)):
        fields = [line.partition(":") for line in preamble[0].split("\n")]
        return {
            key.lower().replace(" ", "_"): value.strip()
            for key, _, value in fields
            if value.strip()
        }, preamble.end()
    opening = _OPENING.match(text)
    closing = opening and (_YAML_END if opening["yaml"] else _TOML_END).search(text, opening.end())
    if not opening or not closing:
        return {}, 0
    if closing.start() - opening.end() > MAX_CHARS:
        raise _past_limit(f"is longer than {MAX_CHARS:,} characters")
    body = text[opening.end() : closing.start()]
    try:
        values = _load_yaml(body) if opening["yaml"] else _load_toml(body)
    except LimitError:
        raise
    except RecursionError as error:
        raise _past_limit(f"nests more than {MAX_DEPTH} levels deep") from error
    except ValueError as error:
        raise _BrokenError(closing.end()) from error
    if not isinstance(values, dict) or not values:
        return {}, 0
    if opening["yaml"] and not any(_is_data(str(key), value) for key, value in values.items()):
        return {}, 0
    return _with_title_as_written(values, body), closing.end()


def _is_data(key: str, value: object) -> bool:
    """A notice between two rules, such as "Note: shut on Sundays.", is valid YAML too."""
    if _USUAL_KEY.fullmatch(key):
        return True
    if _IDENTIFIER.fullmatch(key):
        return not (isinstance(value, str) and _SENTENCE.search(value[-200:]))
    return " " not in key and isinstance(value, bool | dict)


def _with_title_as_written(values: dict[str, Any], body: str) -> dict[str, Any]:
    """YAML reads 3.10 as 3.1, 12:30 as 750, and No as false."""
    title = values.get("title")
    if isinstance(title, str | list | dict | None) or not (found := _WRITTEN_TITLE.search(body)):
        return values
    written = found[1].rstrip()
    is_intact = type(title) in (int, float) and str(title) == written
    return values if is_intact else values | {"title": written}


def _load_toml(body: str) -> object:
    import tomllib

    if _DEEP_KEY.search(body):  # tomllib takes quadratic time over the parts of a key
        raise _past_limit(f"nests more than {MAX_DEPTH} levels deep")
    return tomllib.loads(body)


def _load_yaml(body: str) -> object:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        if "&" in body or len(body) > 2 * MAX_DEPTH:
            _check_yaml_limits(body, loader)
        return yaml.load(body, loader)
    except (yaml.YAMLError, LookupError, AttributeError, TypeError) as error:
        raise ValueError(error) from error  # PyYAML lets the others out for ill-tagged values


def _check_yaml_limits(body: str, loader: Any) -> None:
    """Walk the events, which needs no recursion and expands no alias."""
    import yaml

    if _DEEP_BRACKETS.search(body):  # the scanner reads far ahead of the events in these
        raise _past_limit(f"nests more than {MAX_DEPTH} levels deep")
    values = 0
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(body, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before = open_collections.pop()
            sizes[anchor] = values - values_before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_collections) > MAX_DEPTH:
            raise _past_limit(f"nests more than {MAX_DEPTH} levels deep")
        if values > MAX_VALUES:
            raise _past_limit(f"has aliases that expand to more than {MAX_VALUES:,} values")


def _past_limit(problem: str) -> LimitError:
    return LimitError(f"The front matter {problem}. Shorten it, or remove it before splitting.")
