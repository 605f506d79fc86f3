"""A LangChain retriever that returns no passage twice."""

from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.vectorstores import VectorStore
from pydantic import ConfigDict, Field

from crumbsplit.sync.distinct import ALSO_IN, fold
from crumbsplit.sync.sources import SourceKey

_WIDENING = 4
_MOST_HITS = 1000  # what hosted stores return at most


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
        k, widths, arguments = self._search(kwargs)
        for width in widths:
            hits = self.vectorstore.similarity_search(query, k=width, **arguments)
            # One passage more than is wanted shows that the last one's copies are all in.
            if len(distinct := self._fold(hits)) > k or len(hits) < width:
                break
        return distinct[:k]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        k, widths, arguments = self._search(kwargs)
        for width in widths:
            hits = await self.vectorstore.asimilarity_search(query, k=width, **arguments)
            if len(distinct := self._fold(hits)) > k or len(hits) < width:
                break
        return distinct[:k]

    def _search(self, given: dict[str, Any]) -> tuple[int, list[int], dict[str, Any]]:
        arguments = self.search_kwargs | given
        arguments.pop("verbose", None)  # meant for the callbacks
        k = arguments.pop("k", self.k)
        most = max(k, _MOST_HITS)
        widths = {min(k * _WIDENING**step, most) for step in range(1, 6)}
        return k, sorted(widths), arguments

    def _fold(self, hits: list[Document]) -> list[Document]:
        return [
            hits[rank].model_copy(update={"metadata": hits[rank].metadata | {ALSO_IN: others}})
            for rank, others in fold([(hit.page_content, hit) for hit in hits], self.source_key)
        ]
