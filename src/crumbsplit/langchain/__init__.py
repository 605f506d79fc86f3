"""All that imports LangChain."""

from crumbsplit.errors import missing_extra

try:
    from crumbsplit.langchain.index import SyncedIndex
    from crumbsplit.langchain.library import LibraryRetriever, library_tools
    from crumbsplit.langchain.retrievers import DistinctRetriever, PassageRetriever
    from crumbsplit.langchain.splitter import SemanticBufferSplitter
except ImportError as error:
    raise missing_extra("SemanticBufferSplitter", "langchain") from error

__all__ = [
    "DistinctRetriever",
    "LibraryRetriever",
    "PassageRetriever",
    "SemanticBufferSplitter",
    "SyncedIndex",
    "library_tools",
]
