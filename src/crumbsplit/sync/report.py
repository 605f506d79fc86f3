"""What a sync did, and what a store holds."""

from dataclasses import dataclass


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

    def __str__(self) -> str:
        return (
            f"Sources:    {self.sources:,} given, {self.sources_removed:,} removed\n"
            f"Rows:       {self.rows_added:,} added, {self.rows_deleted:,} deleted, "
            f"{self.rows_unchanged:,} unchanged\n"
            f"Texts:      {self.texts_embedded:,} embedded, {self.texts_reused:,} reused\n"
            f"Characters: {self.characters_embedded:,} embedded, {self.characters_reused:,} reused"
        )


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
