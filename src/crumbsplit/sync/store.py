"""What a sync asks of a vector store, and how it tells that it has the right one."""

from typing import Protocol

from crumbsplit.sync.errors import SyncError
from crumbsplit.sync.ledger import Ledger
from crumbsplit.sync.rows import Entry

_NAME_ATTRIBUTES = ("collection_name", "_collection_name", "table_name", "index_name")


class Store(Protocol):
    """No call gets an empty list, on which some stores fail and others delete everything."""

    name: str  # "" where it cannot tell

    def add(self, entries: list[Entry]) -> None: ...

    def delete(self, ids: list[str]) -> None:
        """An id that is not there is no error."""

    def count(self, ids: list[str]) -> int | None:
        """How many of these ids it holds, or `None` if it cannot fetch by id."""


def name_of(store: object) -> str:
    names = [getattr(store, attribute, None) for attribute in _NAME_ATTRIBUTES]
    names.append(getattr(getattr(store, "_collection", None), "name", None))
    return next((name for name in names if name and isinstance(name, str)), "")


def delete(store: Store, ids: list[str]) -> None:
    try:
        store.delete(ids)
    except NotImplementedError as error:
        raise SyncError(
            "This store cannot delete by id, so an edit would leave old rows in it. "
            "Use one that can, such as Chroma, Qdrant or Postgres with pgvector."
        ) from error


def check_model(ledger: Ledger) -> None:
    model, _ = ledger.bound_to() or (ledger.model, "")
    if model != ledger.model:
        raise SyncError(
            f"The namespace {ledger.namespace!r} holds vectors of {model!r}, which cannot be "
            f"mixed with those of {ledger.model!r}. Give the new model its own namespace= and "
            "its own collection."
        )


def check_store(ledger: Ledger, store: Store, ids: list[str]) -> None:
    """Rows decide, since a collection can be renamed. A name decides where they cannot."""
    _, name = ledger.bound_to() or ("", store.name)
    found = store.count(ids) if ids else None
    if name != store.name and (found is None or found < len(ids)):
        raise SyncError(
            f"The namespace {ledger.namespace!r} belongs to the collection {name!r}, not to "
            f"{store.name!r}. Give each collection its own namespace=, or move to this one with "
            "sync(..., rewrite=True), which uses the saved vectors."
        )
    if found is not None and found < len(ids):
        raise SyncError(
            f"The store lacks {len(ids) - found} of {len(ids)} rows that were looked up: rows were "
            "deleted from it, or it is another store. Fill it from the saved vectors with "
            "sync(..., rewrite=True), or give another store its own namespace=."
        )
