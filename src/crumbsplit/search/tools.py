"""What a model is told of the two tools, and the rules that both frameworks' tools share."""

from crumbsplit.errors import CrumbsplitError, OptionError
from crumbsplit.search.library import Library
from crumbsplit.sync.report import SyncError

SEARCH = (
    "Search the documents. Give a question or keywords, with any exact names. Returns the best "
    "passages, each under its [address], which is what to cite. Where a passage says that there "
    "are more characters, and you need all of that section, such as every step of a procedure, "
    "give its address to read_docs. The sections that are listed last can be read too. If the "
    "question's main words are in no document, try other words, or say that the documents do not "
    "cover it. To search only some documents, give as path a folder or a glob, such as guide/v2 "
    "or *.rst."
)
READ = (
    "Read a whole section of the documents, with its subsections. Give an address exactly as "
    "search_docs showed it, or a document's name for all of it. A long section comes in parts: if "
    "the reply ends with an address to go on from, and you need the rest, call read_docs with that."
)


def for_the_model(error: CrumbsplitError) -> str:
    """A model can mend its address or question. A bad ledger or option is the program's to mend."""
    if isinstance(error, SyncError | OptionError):
        raise error
    return str(error)


def check_reading(library: Library, is_unfiltered: bool) -> None:
    """A read asks no store, so it would show what a store's filter hides."""
    if not (is_unfiltered or library.where):
        raise OptionError(
            "The retriever may have a filter, which read_docs would not obey. Say what may be read "
            "with Library(..., where={...}), or give a store's own as_retriever(), made after the "
            "sync and with no filter."
        )
