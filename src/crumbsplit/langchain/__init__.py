"""All that imports LangChain."""

from crumbsplit.errors import missing_extra

try:
    from crumbsplit.langchain.index import SyncedIndex
    from crumbsplit.langchain.retrievers import DistinctRetriever, PassageRetriever
    from crumbsplit.langchain.splitter import SemanticBufferSplitter
except ImportError as error:
    raise missing_extra("SemanticBufferSplitter", "langchain") from error

__all__ = ["DistinctRetriever", "PassageRetriever", "SemanticBufferSplitter", "SyncedIndex"]
