"""From an adapter's arguments to a `Chunker`."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from inspect import getattr_static
from typing import Any, TypedDict, cast, get_type_hints

from crumbsplit.chunker import Chunker
from crumbsplit.errors import OptionError, check_type, checked_strings
from crumbsplit.options import TWINS, ChunkerOptions, DedupScope, check_scope, with_int_sizes

GroupBy = Callable[[Mapping[str, Any]], Hashable | None]


class OwnOptions(TypedDict, total=False):
    """What the adapters add to `Chunker`."""

    dedup_scope: DedupScope
    drop_boilerplate: bool
    join_pages: bool
    group_by: GroupBy | None
    add_positions: bool
    add_front_matter: bool
    add_dedup_metrics: bool
    stable_ids: bool
    headers_to_split_on: Sequence[tuple[str, str]] | None


class AdapterOptions(ChunkerOptions, OwnOptions, total=False):
    """The keywords of both adapters."""


OPTION_TYPES = get_type_hints(AdapterOptions)
OPTIONS = tuple(OPTION_TYPES)
_SWITCHES = [name for name, kind in get_type_hints(OwnOptions).items() if kind is bool]
OWN_DEFAULTS: dict[str, Any] = {
    "dedup_scope": "document",
    "group_by": None,
    "headers_to_split_on": None,
    **dict.fromkeys(_SWITCHES, False),
}
_HEADING_MARKS = ["#" * level for level in range(1, 7)]
_CLEARS = TWINS | {ours: theirs for theirs, ours in TWINS.items()}  # on assignment


@dataclass(frozen=True, slots=True)
class Settings:
    chunker: Chunker
    own: OwnOptions  # with every key


def resolve(values: Mapping[str, Any]) -> Settings:
    """Check the values that a user gave. `None` stands for one left out."""
    given = {name: value for name, value in values.items() if value is not None}
    own = {name: given.pop(name, default) for name, default in OWN_DEFAULTS.items()}
    if headers := own["headers_to_split_on"]:
        deepest = max(map(_level_of, headers))
        given["flush_level"] = max(deepest, given.get("flush_level", 0))
    chunker = Chunker(**given)
    check_scope(own["dedup_scope"], chunker.options.dedup)
    for name in _SWITCHES:
        check_type(name, own[name], bool)
    if own["group_by"] is not None and not callable(own["group_by"]):
        raise TypeError("group_by must be a function from an input's metadata to its file.")
    return Settings(chunker, cast(OwnOptions, own))


def _level_of(header: Any) -> int:
    match header:
        case (str(marks), str()) if marks in _HEADING_MARKS:
            return len(marks)
    raise OptionError(f"headers_to_split_on takes pairs such as ('##', 'Part'), not {header!r}.")


def with_assignment(values: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    cleared = {_CLEARS[name]: None} if name in _CLEARS and value is not None else {}
    return with_int_sizes({**values, **cleared, name: value})


def accepted(owner: str, arguments: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The arguments that were given, with every kind of separator in `separators`."""
    if unknown := sorted(set(arguments).difference(known)):
        raise TypeError(f"{owner} has no option {unknown[0]!r}. It takes {', '.join(known)}.")
    given = {name: value for name, value in arguments.items() if value is not None}
    separators = [given.pop(name) for name in ("paragraph_separator", "separator") if name in given]
    for name in ("separators", "backup_separators"):
        separators += checked_strings(name, given.pop(name, ()))
    return with_int_sizes(given) | ({"separators": separators} if separators else {})


def has_own_method(splitter: object, ours: type, name: str) -> bool:
    """Whether a user has replaced a method, perhaps to redact text, so that it must be called."""
    return getattr_static(splitter, name) is not vars(ours)[name]
