"""Keep a vector store equal to a set of documents, embedding each distinct text once."""

from crumbsplit.sync.errors import SyncError
from crumbsplit.sync.lazy import LazySource
from crumbsplit.sync.report import SyncReport, VerifyReport

__all__ = ["LazySource", "SyncError", "SyncReport", "VerifyReport"]
