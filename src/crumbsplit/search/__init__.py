"""Search a sync's ledger by keywords and a store's hits, and read its sources by section."""

from crumbsplit.search.library import Found, Library
from crumbsplit.search.reading import Part, Section

__all__ = ["Found", "Library", "Part", "Section"]
