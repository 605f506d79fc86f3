"""A `Library` as a LlamaIndex retriever, and as an agent's tools."""

from asyncio import to_thread
from copy import copy
from dataclasses import replace
from typing import Any

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.retrievers import BaseRetriever, VectorIndexRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from llama_index.core.tools import FunctionTool

from crumbsplit.errors import CrumbsplitError, check_type
from crumbsplit.llama_index.postprocessors import scoring
from crumbsplit.passages.hits import CITATION
from crumbsplit.passages.scoring import Reranker
from crumbsplit.passages.selection import DEFAULT_BUDGET, DEFAULT_FLOOR, check_request
from crumbsplit.search import Found, Library, tools
from crumbsplit.search.library import check_question
from crumbsplit.search.ranking import ROW_ID

# What a `VectorIndexRetriever` may hold, and may pass to its store, without hiding a row.
_HARMLESS = {
    *("_index", "_vector_store", "_embed_model", "_docstore", "_vector_store_query_mode"),
    *("_similarity_top_k", "_sparse_top_k", "_hybrid_top_k", "_alpha", "_kwargs", "_verbose"),
    *("callback_manager", "object_map", "mmr_threshold", "hnsw_ef_search", "ivfflat_probes"),
}


def _all_ids(retriever: BaseRetriever | None) -> list[str] | None:
    """`as_retriever` gives its index's callbacks, and lists every node. That list is no filter."""
    if type(retriever) is not VectorIndexRetriever:
        return None
    index = retriever._index
    is_from_index = retriever.callback_manager is index._callback_manager
    return list(index.index_struct.nodes_dict.values()) if is_from_index else None


class LibraryRetriever(BaseRetriever):
    """Hybrid search: cited passages from the ledger's keywords and a vector store's hits.

    Args:
        retriever: Gives about 100 hits, best first. Without it, only keywords are searched.
            Unless it is an index's own, with no filter, only the rows that it gives are shown.
        budget: A hard limit on the passages' characters, with their citations.
        floor: Rows under this share of the best score are left out. 0 fills the budget.
        reranker: A postprocessor or a function, in place of the library's.
    """

    def __init__(
        self,
        library: Library,
        retriever: BaseRetriever | None = None,
        *,
        budget: int = DEFAULT_BUDGET,
        floor: float = DEFAULT_FLOOR,
        reranker: BaseNodePostprocessor | Reranker | None = None,
    ) -> None:
        check_type("library", library, Library)
        check_request("", budget, floor)
        super().__init__(callback_manager=retriever.callback_manager if retriever else None)
        self._library = replace(library, reranker=scoring(reranker) or library.reranker)
        self._retriever, self._budget, self._floor = retriever, budget, floor
        self._all_ids = _all_ids(retriever)  # as of now, since a sync may add more

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return _nodes(self._search(query_bundle, more=0))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return _nodes(await self._async_search(query_bundle, more=0))

    def _search(self, query: QueryBundle, **options: Any) -> Found:
        check_question(query.query_str)
        retriever, is_unfiltered = self._current()
        hits = retriever.retrieve(query) if retriever else []
        return self._found(query, hits, only_hits=not is_unfiltered, **options)

    async def _async_search(self, query: QueryBundle, **options: Any) -> Found:
        check_question(query.query_str)
        retriever, is_unfiltered = self._current()
        hits = await retriever.aretrieve(query) if retriever else []
        return await to_thread(self._found, query, hits, only_hits=not is_unfiltered, **options)

    def _current(self) -> tuple[BaseRetriever | None, bool]:
        """The retriever to ask, and whether it is sure to have no filter."""
        if type(self._retriever) is not VectorIndexRetriever:
            return self._retriever, self._retriever is None
        retriever = copy(self._retriever)
        if retriever._node_ids == self._all_ids:
            retriever._node_ids = None  # or it would miss the rows of later syncs
        settings = [*vars(retriever).items(), *retriever._kwargs.items()]
        is_stock = type(retriever._vector_store).__module__.startswith("llama_index.")
        return retriever, is_stock and all(k in _HARMLESS or v is None for k, v in settings)

    def _found(self, query: QueryBundle, hits: list[NodeWithScore], **options: Any) -> Found:
        pairs = [(hit.get_content(), hit.metadata | {ROW_ID: hit.node_id}) for hit in hits]
        options |= {"budget": self._budget, "floor": self._floor}
        return self._library.search(query.query_str, hits=pairs, **options)


def _nodes(found: Found) -> list[NodeWithScore]:
    """Of the metadata, a model sees only the citation."""
    return [
        NodeWithScore(
            node=TextNode(
                text=one.text,
                metadata=one.metadata,
                excluded_embed_metadata_keys=list(one.metadata),
                excluded_llm_metadata_keys=[key for key in one.metadata if key != CITATION],
            ),
            score=one.score,
        )
        for one in found.passages
    ]


def library_tools(
    library: Library, retriever: BaseRetriever | None = None, *, budget: int = DEFAULT_BUDGET
) -> list[FunctionTool]:
    """The tools `search_docs` and `read_docs`.

    Args:
        retriever: Adds a vector store's hits to the keyword search. If it may have a filter,
            the library needs a `where`.
        budget: The most characters in a tool's reply.
    """
    hybrid = LibraryRetriever(library, retriever, budget=budget)
    tools.check_reading(library, hybrid._current()[1])

    def search_docs(question: str, path: str | None = None) -> str:
        try:
            return str(hybrid._search(QueryBundle(question), path=path))
        except CrumbsplitError as error:
            return tools.for_the_model(error)

    async def async_search(question: str, path: str | None = None) -> str:
        try:
            return str(await hybrid._async_search(QueryBundle(question), path=path))
        except CrumbsplitError as error:
            return tools.for_the_model(error)

    def read_docs(address: str) -> str:
        tools.check_reading(library, hybrid._current()[1])  # the retriever may have been changed
        try:
            return str(library.read(address, budget=budget))
        except CrumbsplitError as error:
            return tools.for_the_model(error)

    return [
        FunctionTool.from_defaults(search_docs, description=tools.SEARCH, async_fn=async_search),
        FunctionTool.from_defaults(read_docs, description=tools.READ),
    ]
