"""Pickles of release 0.2 look for this class here."""

from crumbsplit.bindings.langchain_retrievers import DistinctRetriever

__all__ = ["DistinctRetriever"]
