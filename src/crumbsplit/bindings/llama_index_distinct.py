"""Pickles of release 0.2 look for this class here."""

from crumbsplit.bindings.llama_index_postprocessors import DistinctPostprocessor

__all__ = ["DistinctPostprocessor"]
