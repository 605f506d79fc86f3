"""What a sync did, what a store holds, and the error of a sync that cannot go on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from crumbsplit.errors import CrumbsplitError

_NAMES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class SyncReport:
    """Each added row's text is either embedded or reused. An unchanged row needs neither."""

    sources: int
    sources_removed: int
    rows_added: int
    rows_deleted: int
    rows_unchanged: int
    texts_embedded: int
    characters_embedded: int
    texts_reused: int
    characters_reused: int
    # Reports are equal if their figures are.
    added: tuple[str, ...] = field(default=(), compare=False)
    changed: tuple[str, ...] = field(default=(), compare=False)
    emptied: tuple[str, ...] = field(default=(), compare=False)
    removed: tuple[str, ...] = field(default=(), compare=False)
    failed: tuple[str, ...] = field(default=(), compare=False)
    to_load: tuple[str, ...] = field(default=(), compare=False)
    settings_changed: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        summary = (
            f"Sources:    {self.sources:,} given, {self.sources_removed:,} removed\n"
            f"Rows:       {self.rows_added:,} added, {self.rows_deleted:,} deleted, "
            f"{self.rows_unchanged:,} unchanged\n"
            f"Texts:      {self.texts_embedded:,} embedded, {self.texts_reused:,} reused\n"
            f"Characters: {self.characters_embedded:,} embedded, {self.characters_reused:,} reused"
        )
        notable = {"Emptied:": self.emptied, "Failed:": self.failed, "To load:": self.to_load}
        for label, names in notable.items():
            if names:
                shown, more = ", ".join(map(repr, names[:_NAMES_SHOWN])), len(names) - _NAMES_SHOWN
                summary += f"\n{label:12}{shown}" + (f" and {more:,} more" if more > 0 else "")
        if self.settings_changed:
            summary += "\nSplitter:   its settings differ from the last run's"
        return summary


@dataclass(frozen=True, slots=True)
class VerifyReport:
    """Rows are given by id, each with its source. Of a deleted row, only the id is known."""

    rows: int
    missing: dict[str, str]
    wrong: dict[str, str]
    undeleted: list[str]
    unchecked: dict[str, str]

    @property
    def ok(self) -> bool:
        """Whether every row was found as written, and no deleted one."""
        return not (self.missing or self.wrong or self.undeleted or self.unchecked)

    def __str__(self) -> str:
        return (
            f"Rows:    {self.rows:,} expected, {len(self.missing):,} missing, "
            f"{len(self.wrong):,} wrong, {len(self.unchecked):,} unchecked\n"
            f"Deleted: {len(self.undeleted):,} still there"
        )


class SyncError(CrumbsplitError):
    """A sync cannot go on safely. The message names the fix."""

    report: SyncReport | None = None  # of a run that finished, but for sources that failed to load


class BusyError(SyncError):
    """Another sync holds the ledger."""


class DamageError(SyncError):
    """The ledger's file cannot be read as one."""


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
