"""LangChain retrievers: hits without copies, and cited passages."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

from langchain_core.documents import BaseDocumentCompressor, Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config, patch_config
from langchain_core.runnables.config import run_in_executor
from langchain_core.vectorstores import VectorStore
from pydantic import ConfigDict, Field, model_validator

from crumbsplit.adapters.inputs import SourceKey
from crumbsplit.errors import OptionError
from crumbsplit.passages.hits import ALSO_IN, Hit, LinkFunction, Passage, distinct, hit_of
from crumbsplit.passages.scoring import DEFAULT_CANDIDATES, Reranker, scores_of_order
from crumbsplit.passages.selection import (
    DEFAULT_BUDGET,
    DEFAULT_FLOOR,
    choose,
    rank,
)

_WIDENING = 4
_MOST_HITS = 1000  # what hosted stores return at most

_CALLBACK_ARGUMENTS = {"verbose", "run_id"}  # `invoke` passes these on, though no search takes them

_SET_IT_THERE = "That might ignore it: set it on that retriever, or give a vectorstore."

_FILTER = re.compile("filter|^expr$|^where$")  # the names that stores give that argument
_OVERRIDABLE = ("k", "fetch_k", "score_threshold")
_MOST_EF_SEARCH = 1000
# pgvector's settings exist once its type is used. Those that a release lacks are passed over.
_WIDEN_HNSW = """SELECT set_config(name, CASE name
        WHEN 'hnsw.ef_search' THEN greatest(setting::int, {})::text ELSE 'strict_order' END, true)
    FROM pg_settings WHERE '[1]'::vector IS NOT NULL
        AND (name = 'hnsw.ef_search' OR (name = 'hnsw.iterative_scan' AND setting = 'off'))"""

_hits_wanted: ContextVar[int] = ContextVar("hits_wanted", default=0)


class DistinctRetriever(BaseRetriever):
    """Widens a search until `k` hits differ in content or breadcrumbs.

    Each hit's `also_in` lists the other sources in which the search found it.
    """

    model_config = ConfigDict(extra="forbid")

    vectorstore: VectorStore
    k: int = Field(default=4, ge=1)
    search_kwargs: dict[str, Any] = Field(default_factory=dict)
    source_key: SourceKey = None

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        arguments = _search_arguments(self.k, self.search_kwargs, kwargs)
        k, hits = arguments["k"], list[Document]()
        for width in _widths(k):
            fewer, hits = hits, _search(self.vectorstore, query, arguments | {"k": width})
            if self._is_enough(k, fewer, hits):
                break
        return self._fold(hits)[:k]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        arguments = _search_arguments(self.k, self.search_kwargs, kwargs)
        k, hits = arguments["k"], list[Document]()
        for width in _widths(k):
            fewer, hits = (
                hits,
                await _async_search(self.vectorstore, query, arguments | {"k": width}),
            )
            if self._is_enough(k, fewer, hits):
                break
        return self._fold(hits)[:k]

    def _is_enough(self, k: int, fewer: list[Document], hits: list[Document]) -> bool:
        """One passage more than is wanted shows that the last one's copies are all in.

        A short reply does not show that the store has no more: only one that stops growing does.
        """
        return len(hits) <= len(fewer) or len(self._fold(hits)) > k

    def _fold(self, hits: list[Document]) -> list[Document]:
        return [
            hits[at].model_copy(update={"metadata": hits[at].metadata | {ALSO_IN: others}})
            for at, others in distinct(_hits(hits, self.source_key))
        ]


class ConfigPassing(BaseRetriever):
    """LangChain keeps a call's config from a retriever's own methods, and it may hold a filter."""

    model_config = ConfigDict(extra="forbid")

    def invoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return super().invoke(input, config, call_config=ensure_config(config), **kwargs)

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return await super().ainvoke(input, config, call_config=ensure_config(config), **kwargs)


class PassageRetriever(ConfigPassing):
    """Turns many hits into a few cited passages that fit a budget, best first.

    Attributes:
        vectorstore: Searched for `candidates` hits, with `search_kwargs` such as a filter.
        retriever: In place of those three, any retriever that gives its hits best first.
        budget: A hard limit on the passages' text, in the unit of `length_function`.
        floor: Hits under this share of the best score are left out. 0 fills the budget.
        reranker: A document compressor, or a function from a question and texts to scores.
        link: Turns a source into the address that a passage's `citation` starts with.
        source_key: As for `SyncedIndex`.
    """

    vectorstore: VectorStore | None = None
    candidates: int = Field(default=DEFAULT_CANDIDATES, ge=1)
    search_kwargs: dict[str, Any] = Field(default_factory=dict)
    retriever: Runnable[str, list[Document]] | None = None
    budget: int = Field(default=DEFAULT_BUDGET, ge=1)
    floor: float = Field(default=DEFAULT_FLOOR, ge=0, le=1)
    reranker: BaseDocumentCompressor | Reranker | None = None
    length_function: Callable[[str], int] = len
    link: LinkFunction | None = None
    source_key: SourceKey = None

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        if (self.vectorstore is None) == (self.retriever is None):
            raise OptionError("Give either vectorstore or retriever.")
        # A filter that was ignored would show rows that it was meant to hide.
        if self.vectorstore is None and (
            self.search_kwargs or self.candidates != DEFAULT_CANDIDATES
        ):
            raise OptionError(
                "search_kwargs and candidates are for vectorstore: set them on your retriever."
            )
        return self

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, call_config: Any = None, **kwargs: Any
    ) -> list[Document]:
        if self.retriever is not None:
            hits = self.retriever.invoke(query, child_config(call_config, run_manager, kwargs))
        elif self.vectorstore is not None:
            arguments = _search_arguments(self.candidates, self.search_kwargs, kwargs)
            hits = _search(self.vectorstore, query, arguments)
        return self._passages(query, hits)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, call_config: Any = None, **kwargs: Any
    ) -> list[Document]:
        if self.retriever is not None:
            config = child_config(call_config, run_manager, kwargs)
            hits = await self.retriever.ainvoke(query, config)
        elif self.vectorstore is not None:
            arguments = _search_arguments(self.candidates, self.search_kwargs, kwargs)
            hits = await _async_search(self.vectorstore, query, arguments)
        return await run_in_executor(None, self._passages, query, hits)

    def _passages(self, query: str, hits: list[Document]) -> list[Document]:
        passages = choose(
            query,
            rank(query, _hits(hits, self.source_key), scoring(self.reranker)),
            self.budget,
            self.floor,
            lambda passage: self.length_function(passage.text),
            self.link,
        )
        return [as_document(one, hits[one.best].id) for one in passages]


def as_document(passage: Passage, id: str | None = None) -> Document:
    return Document(passage.text, metadata=passage.metadata | {"score": passage.score}, id=id)


def scoring(reranker: BaseDocumentCompressor | Reranker | None) -> Reranker | None:
    """A compressor may copy or shorten its documents, so each is known by a metadata key."""
    if not isinstance(reranker, BaseDocumentCompressor):
        return reranker

    def scores(question: str, texts: list[str]) -> list[float]:
        documents = [Document(text, metadata={"place": at}) for at, text in enumerate(texts)]
        best = reranker.compress_documents(documents, question)
        return scores_of_order([one.metadata["place"] for one in best], len(texts))

    return scores


def _widths(k: int) -> list[int]:
    return sorted({min(k * _WIDENING**step, max(k, _MOST_HITS)) for step in range(1, 6)})


def child_config(
    config: Any, run_manager: Any, arguments: dict[str, Any], fix: str = _SET_IT_THERE
) -> RunnableConfig:
    """A retriever may drop a call's arguments in silence, as `EnsembleRetriever` does."""
    if names := sorted(arguments.keys() - _CALLBACK_ARGUMENTS):
        raise OptionError(f"{names[0]}= cannot be passed on to retriever. {fix}")
    return patch_config(config, callbacks=run_manager.get_child())


def _hits(documents: list[Document], source_key: SourceKey) -> list[Hit]:
    return [hit_of(document.page_content, document, source_key) for document in documents]


def _search_arguments(k: int, own: dict[str, Any], of_call: dict[str, Any]) -> dict[str, Any]:
    """Each store has its own syntax for filters, so two cannot be combined."""
    of_call = {name: value for name, value in of_call.items() if name not in _CALLBACK_ARGUMENTS}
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


def _search(store: VectorStore, query: str, arguments: dict[str, Any]) -> list[Document]:
    with _hnsw_widened(store, arguments["k"]):
        for attempt in _attempts(store, arguments):
            if len(hits := store.similarity_search(query, **attempt)) >= arguments["k"]:
                break
    return hits


async def _async_search(
    store: VectorStore, query: str, arguments: dict[str, Any]
) -> list[Document]:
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
        count *= 2 * _WIDENING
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
