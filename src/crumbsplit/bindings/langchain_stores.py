"""Ask a LangChain store for many hits, with the user's filter and past its own small defaults."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.documents import Document
from langchain_core.vectorstores import VectorStore

from crumbsplit.errors import OptionError

CALLBACK_ARGUMENTS = {"verbose", "run_id"}  # `invoke` passes these on, though no search takes them

_OVERRIDABLE = ("k", "fetch_k", "score_threshold")
_FILTER = re.compile("filter|^expr$|^where$")  # the names that stores give that argument
_WIDENING = 8
_MOST_EF_SEARCH = 1000
# pgvector's settings exist once its type is used. Those that a release lacks are passed over.
_WIDEN_HNSW = """SELECT set_config(name, CASE name
        WHEN 'hnsw.ef_search' THEN greatest(setting::int, {})::text ELSE 'strict_order' END, true)
    FROM pg_settings WHERE '[1]'::vector IS NOT NULL
        AND (name = 'hnsw.ef_search' OR (name = 'hnsw.iterative_scan' AND setting = 'off'))"""

_hits_wanted: ContextVar[int] = ContextVar("hits_wanted", default=0)


def search_arguments(k: int, own: dict[str, Any], of_call: dict[str, Any]) -> dict[str, Any]:
    """Each store has its own syntax for filters, so two cannot be combined."""
    of_call = {name: value for name, value in of_call.items() if name not in CALLBACK_ARGUMENTS}
    if "search_kwargs" in of_call:  # stores ignore what they do not know
        raise OptionError("A call takes no search_kwargs: give its items, as in filter=...")
    for ours in own.keys() - _OVERRIDABLE:
        for name, value in of_call.items():
            are_filters = _FILTER.search(ours) and _FILTER.search(name)
            if (name == ours or are_filters) and own[ours] not in (None, {}, value):
                raise OptionError(
                    f"{name}= would replace this retriever's own search_kwargs[{ours!r}]: put "
                    f"both conditions into one filter, and give it in one of the two places."
                )
    return {"k": k} | own | of_call


def search(store: VectorStore, query: str, arguments: dict[str, Any]) -> list[Document]:
    with _hnsw_widened(store, arguments["k"]):
        for attempt in _attempts(store, arguments):
            if len(hits := store.similarity_search(query, **attempt)) >= arguments["k"]:
                break
    return hits


async def async_search(store: VectorStore, query: str, arguments: dict[str, Any]) -> list[Document]:
    with _hnsw_widened(store, arguments["k"]):
        for attempt in _attempts(store, arguments):
            if len(hits := await store.asimilarity_search(query, **attempt)) >= arguments["k"]:
                break
    return hits


def _attempts(store: VectorStore, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Some stores look at only `fetch_k` rows, and FAISS filters those after it has found them."""
    parameter = inspect.signature(store.similarity_search).parameters.get("fetch_k")
    if parameter is None or "fetch_k" in arguments:
        yield arguments
        return
    count = max(arguments["k"], parameter.default if isinstance(parameter.default, int) else 0)
    yield arguments | {"fetch_k": count}
    while count < getattr(getattr(store, "index", None), "ntotal", 0):
        count *= _WIDENING
        yield arguments | {"fetch_k": count}


@contextmanager
def _hnsw_widened(store: VectorStore, k: int) -> Iterator[None]:
    """pgvector's HNSW index finds only 40 rows, before any filter, unless its transaction asks."""
    if not any(kind.__module__.startswith("langchain_postgres") for kind in type(store).__mro__):
        yield
        return
    from sqlalchemy import event

    engine: Any = getattr(store, "_async_engine", None) or getattr(store, "_engine", None)
    engine = getattr(engine, "_pool", engine)  # PGVectorStore's wrapper
    engine = getattr(engine, "sync_engine", engine)
    if not event.contains(engine, "begin", _on_begin):
        event.listen(engine, "begin", _on_begin)
    token = _hits_wanted.set(min(k, _MOST_EF_SEARCH))
    try:
        yield
    finally:
        _hits_wanted.reset(token)


def _on_begin(connection: Any) -> None:
    """Transactions other than our searches stay as they are."""
    if k := _hits_wanted.get():
        connection.exec_driver_sql(_WIDEN_HNSW.format(int(k)))
