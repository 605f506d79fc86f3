"""Carry out a plan. The ledger is written ahead of the store, so a run may die at any point."""

from collections.abc import Callable, Iterable, Sequence

from crumbsplit.chunk import store_key
from crumbsplit.sync.errors import noted
from crumbsplit.sync.ledger import Ledger
from crumbsplit.sync.plan import Plan
from crumbsplit.sync.progress import Advance
from crumbsplit.sync.rows import Entry
from crumbsplit.sync.store import Store, delete
from crumbsplit.sync.vectors import check_vectors

Embed = Callable[[list[str]], Sequence[Sequence[float]]]

_NO_ROW = store_key("no row has this id")


def settle(ledger: Ledger, store: Store) -> None:
    """Take out of the store what belongs to no source."""
    for ids in ledger.drain("sent"):
        delete(store, ids)
        ledger.mark(ids, "planned")
        ledger.database.commit()
    for ids in ledger.drain("stale"):
        delete(store, ids)
        ledger.forget(ids)
        ledger.database.commit()


def check_deleting(store: Store) -> None:
    delete(store, [_NO_ROW])


def embed_missing(
    ledger: Ledger, batches: Iterable[list[tuple[str, str]]], embed: Embed, advance: Advance
) -> None:
    dimensions = None
    for batch in batches:
        sources, texts = zip(*batch, strict=True)
        with noted(
            f"This happened while embedding texts of {_named(sources)}. "
            "The batches before are saved: sync again to go on from here."
        ):
            vectors = embed(list(texts))
        dimensions = check_vectors(vectors, len(texts), dimensions or ledger.dimensions())
        ledger.save_vectors(texts, vectors)
        ledger.database.commit()
        advance(len(texts))


def write(ledger: Ledger, plan: Plan, store: Store, advance: Advance) -> None:
    """Add before deleting, so that a search finds a source at all times."""
    for entries in plan.incoming():
        ledger.mark([entry.id for entry in entries], "sent")
        ledger.database.commit()
        _put(store, entries)
        for source in dict.fromkeys(entry.source for entry in entries):
            plan.switch_if_complete(source)
        ledger.database.commit()
        advance(len(entries))
    plan.retire()
    ledger.database.commit()
    settle(ledger, store)
    for entries in ledger.entries("state = 'lost'"):
        _put(store, entries)
        ledger.mark([entry.id for entry in entries], "live")
        ledger.database.commit()
        advance(len(entries))
    ledger.evict()
    ledger.database.commit()


def _put(store: Store, entries: list[Entry]) -> None:
    sources = _named([entry.source for entry in entries])
    with noted(
        f"This happened while writing rows of {sources}. Their vectors are saved. "
        "If the store rejects their metadata, correct it; then sync again."
    ):
        # Given an id twice, some stores keep the old row and others keep both.
        delete(store, [entry.id for entry in entries])
        store.add(entries)


def _named(sources: Sequence[str]) -> str:
    first, last = sources[0], sources[-1]
    return repr(first) if first == last else f"the sources from {first!r} to {last!r}"
