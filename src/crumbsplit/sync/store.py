"""What a sync asks of a vector store. Each framework fills it in."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from crumbsplit.sync.calls import Calls
from crumbsplit.sync.rows import Entry, StoreId, Vector

# Where stores keep the name of their collection. The first that is a string counts.
_NAMES = (
    "collection_name",
    "_collection_name",
    "table_name",
    "index_name",
    "_collection.name",
    "_table_name",  # LanceDB
    "_index_name",  # Azure AI Search
    "_store.index",  # Elasticsearch
)

OUTAGES = (ConnectionError, TimeoutError)  # errors that say nothing about what a store can do


class StoredRow(NamedTuple):
    """A row as a store gives it back. Some stores leave out the id, and some the text."""

    id: object
    text: str | None
    metadata: dict[str, Any]


class Store(ABC):
    """No call gets an empty list, on which some stores fail and others delete everything."""

    def __init__(self, store: object, calls: Calls) -> None:
        names = (reduce(lambda o, a: getattr(o, a, None), at.split("."), store) for at in _NAMES)
        self.name = next((name for name in names if name and isinstance(name, str)), "")
        self.calls = calls
        self._classes = {kind.__name__ for kind in type(store).__mro__}

    def is_a(self, class_name: str) -> bool:
        return class_name in self._classes

    def given_id(self, id: str) -> str:
        """The id that `add` asks the store to use for a row."""
        return id

    def id_of(self, entry: Entry) -> StoreId:
        """The id under which the store holds a row, as far as we know."""
        return self.given_id(entry.id) if entry.store_id in (None, "") else entry.store_id

    @abstractmethod
    def add(self, entries: list[Entry]) -> Sequence[Any] | None:
        """Returns what the store returned, which should be its ids for the rows."""

    @abstractmethod
    def delete(self, ids: list[Any]) -> None: ...

    @abstractmethod
    def fetch(self, ids: list[Any]) -> list[StoredRow]: ...

    @abstractmethod
    def search(self, vector: Vector, count: int) -> list[StoredRow]: ...

    def finish(self) -> None:  # noqa: B027
        """Called once when a run that may have written ends, however it ends."""
