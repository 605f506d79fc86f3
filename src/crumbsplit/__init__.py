"""Cut Markdown into chunks for retrieval."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crumbsplit.chunk import Chunk, Duplicate, Quality, Removed
from crumbsplit.chunker import Chunker
from crumbsplit.dedup.markdown import dedup_markdown
from crumbsplit.errors import CrumbsplitError, LimitError, OptionError, OversizedError
from crumbsplit.result import DedupResult, SplitResult, Stats

if TYPE_CHECKING:
    from crumbsplit.langchain import SemanticBufferSplitter as SemanticBufferSplitter
    from crumbsplit.llama_index import DedupNodeParser as DedupNodeParser

__version__ = "0.5.0"

# The adapters are left out, so that `import *` works without their frameworks.
__all__ = [
    "Chunk",
    "Chunker",
    "CrumbsplitError",
    "DedupResult",
    "Duplicate",
    "LimitError",
    "OptionError",
    "OversizedError",
    "Quality",
    "Removed",
    "SplitResult",
    "Stats",
    "dedup_markdown",
]

_ADAPTERS = {"SemanticBufferSplitter": "langchain", "DedupNodeParser": "llama_index"}


def __getattr__(name: str) -> Any:
    if name in _ADAPTERS:
        return getattr(import_module(f"crumbsplit.{_ADAPTERS[name]}"), name)
    raise AttributeError(f"module 'crumbsplit' has no attribute {name!r}")
