"""What a sync did."""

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
