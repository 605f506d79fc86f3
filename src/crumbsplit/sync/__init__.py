"""Keep a vector store equal to a set of documents, embedding each distinct text once."""

from crumbsplit.sync.report import SyncError, SyncReport, VerifyReport
from crumbsplit.sync.sources import LazySource

__all__ = ["LazySource", "SyncError", "SyncReport", "VerifyReport"]
