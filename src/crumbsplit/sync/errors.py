"""The error of a sync, and notes on the errors of others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from crumbsplit.errors import CrumbsplitError
from crumbsplit.sync.report import SyncReport


class SyncError(CrumbsplitError):
    """A sync cannot go on safely. The message names the fix."""

    report: SyncReport | None = None  # of a run that finished, but for sources that failed to load


@contextmanager
def noted(note: str) -> Iterator[None]:
    """A model's or a store's error keeps its type, so that callers can retry on it."""
    try:
        yield
    except Exception as error:
        error.add_note(note)
        raise


def named(sources: Sequence[str]) -> str:
    first, last = sources[0], sources[-1]
    return repr(first) if first == last else f"the sources from {first!r} to {last!r}"
