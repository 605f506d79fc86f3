"""From an adapter's arguments to a `Chunker`."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from crumbsplit.chunker import Chunker
from crumbsplit.errors import OptionError
from crumbsplit.options import DedupScope, Options, check_int, check_scope, check_type

GroupBy = Callable[[Mapping[str, Any]], Hashable | None]

CHUNKER_OPTIONS = tuple(field.name for field in fields(Options))
# A framework's name for an option, and ours. Assigning either clears the other.
TWINS = {
    "chunk_size": "max_size",
    "max_size": "chunk_size",
    "chunk_overlap": "overlap",
    "overlap": "chunk_overlap",
}


@dataclass(frozen=True, slots=True)
class Settings:
    chunker: Chunker
    dedup_scope: DedupScope = "document"
    join_pages: bool = False
    group_by: GroupBy | None = None
    add_positions: bool = False
    add_front_matter: bool = False
    add_dedup_metrics: bool = False
    stable_ids: bool = False

    def __post_init__(self) -> None:
        check_scope(self.dedup_scope, self.chunker.options.dedup)
        for field in fields(self):
            if field.type is bool:
                check_type(field.name, getattr(self, field.name), bool)
        if self.group_by is not None and not callable(self.group_by):
            raise TypeError("group_by must be a function from an input's metadata to its file.")


ADAPTER_OPTIONS = tuple(field.name for field in fields(Settings) if field.name != "chunker")
OPTIONS = ("chunk_size", "chunk_overlap", *CHUNKER_OPTIONS, *ADAPTER_OPTIONS)


def resolve(values: Mapping[str, Any]) -> Settings:
    """Check the values that a user gave. `None` stands for one left out."""
    given = {name: value for name, value in values.items() if value is not None}
    for theirs, least in (("chunk_size", 1), ("chunk_overlap", 0)):
        if theirs in given:
            ours = TWINS[theirs]
            if ours in given:
                raise OptionError(f"{theirs} and {ours} set the same thing: give only one.")
            check_int(theirs, given[theirs], least=least)
            given[ours] = given.pop(theirs)
    if values.get("chunk_size") is not None:
        given.setdefault("oversized", "split")  # users of both frameworks expect a hard limit
    adapter = {name: given.pop(name) for name in ADAPTER_OPTIONS if name in given}
    return Settings(Chunker(**given), **adapter)


def with_assignment(values: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    cleared = {TWINS[name]: None} if name in TWINS and value is not None else {}
    return {**values, **cleared, name: value}


def ignore_separators(arguments: dict[str, Any], names: Iterable[str]) -> None:
    if ignored := [name for name in names if arguments.pop(name, None) is not None]:
        warnings.warn(
            f"crumbsplit cuts at Markdown's own structure, so it ignores {', '.join(ignored)}.",
            stacklevel=3,
        )


def reject_unknown(owner: str, arguments: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted(set(arguments).difference(known)):
        raise TypeError(f"{owner} has no option {unknown[0]!r}. It takes {', '.join(known)}.")
