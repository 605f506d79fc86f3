"""A `Library` as a LangChain retriever, and as an agent's tools."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from langchain_core.documents import BaseDocumentCompressor, Document
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import run_in_executor
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.vectorstores import VectorStoreRetriever
from pydantic import Field, InstanceOf

from crumbsplit.errors import CrumbsplitError
from crumbsplit.langchain.retrievers import ConfigPassing, as_document, child_config, scoring
from crumbsplit.passages.scoring import Reranker
from crumbsplit.passages.selection import DEFAULT_BUDGET, DEFAULT_FLOOR
from crumbsplit.search import Found, Library, tools
from crumbsplit.search.library import check_question
from crumbsplit.search.ranking import ROW_ID

Retriever = Runnable[str, list[Document]]

_HARMLESS = {"k", "fetch_k", "lambda_mult", "score_threshold"}


def _is_unfiltered(retriever: Retriever | None) -> bool:
    """Any wrapper or subclass may hold a filter, or take one from a call's config."""
    return retriever is None or (
        type(retriever) is VectorStoreRetriever
        and type(retriever.vectorstore).__module__.startswith("langchain")
        and all(k in _HARMLESS or v is None for k, v in retriever.search_kwargs.items())
    )


class LibraryRetriever(ConfigPassing):
    """Hybrid search: cited passages from the ledger's keywords and a vector store's hits.

    Attributes:
        retriever: Gives about 100 hits, best first. Without it, only keywords are searched.
            Unless it is a store's own, with no filter, only the rows that it gives are shown.
        budget: A hard limit on the passages' characters, with their citations.
        floor: Rows under this share of the best score are left out. 0 fills the budget.
        reranker: A document compressor or a function, in place of the library's.
    """

    library: InstanceOf[Library]
    retriever: Retriever | None = None
    budget: int = Field(default=DEFAULT_BUDGET, ge=1)
    floor: float = Field(default=DEFAULT_FLOOR, ge=0, le=1)
    reranker: BaseDocumentCompressor | Reranker | None = None

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, call_config: Any = None, **kwargs: Any
    ) -> list[Document]:
        config = child_config(call_config, run_manager, kwargs, _NO_ARGUMENTS)
        return _documents(self._search(query, config, more=0))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, call_config: Any = None, **kwargs: Any
    ) -> list[Document]:
        config = child_config(call_config, run_manager, kwargs, _NO_ARGUMENTS)
        return _documents(await self._async_search(query, config, more=0))

    def _search(self, question: str, config: RunnableConfig, **options: Any) -> Found:
        check_question(question)
        options["only_hits"] = not _is_unfiltered(self.retriever)
        hits = self.retriever.invoke(question, config) if self.retriever else []
        return self._found(question, hits, **options)

    async def _async_search(self, question: str, config: RunnableConfig, **options: Any) -> Found:
        check_question(question)
        options["only_hits"] = not _is_unfiltered(self.retriever)
        hits = await self.retriever.ainvoke(question, config) if self.retriever else []
        return await run_in_executor(None, self._found, question, hits, **options)

    def _found(self, question: str, hits: list[Document], **options: Any) -> Found:
        library = replace(self.library, reranker=scoring(self.reranker) or self.library.reranker)
        pairs = [(hit.page_content, hit.metadata | {ROW_ID: hit.id}) for hit in hits]
        return library.search(question, hits=pairs, budget=self.budget, floor=self.floor, **options)


_NO_ARGUMENTS = "The library's own search would not obey it: filter with Library(..., where={...})."


def _documents(found: Found) -> list[Document]:
    return list(map(as_document, found.passages))


@contextmanager
def _told_to_the_model() -> Iterator[None]:
    try:
        yield
    except CrumbsplitError as error:
        raise ToolException(tools.for_the_model(error)) from error


def library_tools(
    library: Library, retriever: Retriever | None = None, *, budget: int = DEFAULT_BUDGET
) -> list[BaseTool]:
    """The tools `search_docs` and `read_docs`. A search's artifact is its passages.

    Args:
        retriever: Adds a vector store's hits to the keyword search. If it may have a filter,
            the library needs a `where`.
        budget: The most characters in a tool's reply.
    """
    hybrid = LibraryRetriever(library=library, retriever=retriever, budget=budget)
    tools.check_reading(library, _is_unfiltered(retriever))

    def search_docs(
        question: str, config: RunnableConfig, path: str | None = None
    ) -> tuple[str, list[Document]]:
        with _told_to_the_model():
            found = hybrid._search(question, config, path=path)
        return str(found), _documents(found)

    async def async_search(
        question: str, config: RunnableConfig, path: str | None = None
    ) -> tuple[str, list[Document]]:
        with _told_to_the_model():
            found = await hybrid._async_search(question, config, path=path)
        return str(found), _documents(found)

    def read_docs(address: str) -> str:
        tools.check_reading(library, _is_unfiltered(retriever))  # it may have been changed
        with _told_to_the_model():
            return str(library.read(address, budget=budget))

    return [
        StructuredTool.from_function(
            search_docs,
            async_search,
            description=tools.SEARCH,
            response_format="content_and_artifact",
            handle_tool_error=True,
        ),
        StructuredTool.from_function(read_docs, description=tools.READ, handle_tool_error=True),
    ]
