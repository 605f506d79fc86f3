"""What a model is told of the two tools, and the rules that both frameworks' tools share."""

import re
from collections.abc import Mapping

from crumbsplit.errors import CrumbsplitError, OptionError
from crumbsplit.search.library import Library
from crumbsplit.sync.report import SyncError

SEARCH = (
    "Search the documents. Give a question or keywords, with any exact names. Returns the best "
    "passages, each under its [address], which is what to cite. Where a passage says that there "
    "are more characters, and you need all of that section, such as every step of a procedure, "
    "give its address to read_docs. The sections that are listed last can be read too. If the "
    "question's main words are in no document, try other words, or say that the documents do not "
    "cover it."
)
READ = (
    "Read a whole section of the documents, with its subsections. Give an address exactly as "
    "search_docs showed it, or a document's name for all of it. A long section comes in parts: if "
    "the reply ends with an address to go on from, and you need the rest, call read_docs with that."
)

FILTER = re.compile("filter|^expr$|^where$")  # the names that stores give that argument
_HOLDS_FILTER = re.compile("retriever|kwargs|^bound$|^default$|^config")


def for_the_model(error: CrumbsplitError) -> str:
    """A model can mend its address or question. A bad ledger or option is the program's to mend."""
    if isinstance(error, SyncError | OptionError):
        raise error
    return str(error)


def refuse_lone_filter(library: Library, retriever: object) -> None:
    """The keyword search would find the rows that a filter on the store was meant to hide."""
    if not library.where and _has_filter(retriever, depth=8):
        raise OptionError(
            "The retriever has a filter, which the library's own search would not obey: give the "
            "same condition to Library(..., where={...})."
        )


def _has_filter(holder: object, depth: int) -> bool:
    if isinstance(holder, list | tuple):
        return any(_has_filter(one, depth - 1) for one in holder)
    values = holder if isinstance(holder, Mapping) else getattr(holder, "__dict__", {})
    return depth > 0 and any(
        (
            (FILTER.search(str(name)) or name in ("_doc_ids", "_node_ids"))
            and value not in (None, {}, [])
        )
        or (_HOLDS_FILTER.search(str(name)) and _has_filter(value, depth - 1))
        for name, value in values.items()
    )
