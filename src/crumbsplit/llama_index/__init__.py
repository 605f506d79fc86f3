"""All that imports LlamaIndex."""

from crumbsplit.errors import missing_extra

try:
    from crumbsplit.llama_index.index import SyncedIndex
    from crumbsplit.llama_index.library import LibraryRetriever, library_tools
    from crumbsplit.llama_index.parser import DedupNodeParser
    from crumbsplit.llama_index.postprocessors import DistinctPostprocessor, PassagePostprocessor
except ImportError as error:
    raise missing_extra("DedupNodeParser", "llama-index") from error

__all__ = [
    "DedupNodeParser",
    "DistinctPostprocessor",
    "LibraryRetriever",
    "PassagePostprocessor",
    "SyncedIndex",
    "library_tools",
]
