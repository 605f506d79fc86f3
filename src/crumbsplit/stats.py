"""What a run did, in numbers that add up across documents."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

DUPLICATE_KINDS = ("protected_block", "page_boundary", "repeated_section")


@dataclass(frozen=True, slots=True)
class Stats:
    """Counts for one document or, added with `+` or `sum`, for many."""

    dedup_mode: str = ""
    dedup_sections_total: int = 0
    dedup_sections_removed: int = 0
    dedup_chars_removed: int = 0
    total_chunks_added: int = 0
    duplicates_prevented: int = 0
    duplicate_chars: int = 0
    max_duplicate_distance: int = 0
    duplicates_by_kind: Mapping[str, int] = field(default_factory=dict)
    chunks_by_type: Mapping[str, int] = field(default_factory=dict)
    chunks_by_flush_reason: Mapping[str, int] = field(default_factory=dict)
    # Copies in other documents have no distance, so the mean keeps its own count.
    _distance_sum: int = field(default=0, repr=False)
    _distance_count: int = field(default=0, repr=False)

    @property
    def dedup_applied(self) -> bool:
        return self.dedup_sections_removed > 0

    @property
    def chunks_processed(self) -> int:
        return self.total_chunks_added + self.duplicates_prevented

    @property
    def dedup_rate(self) -> float:
        return self.duplicates_prevented / max(self.chunks_processed, 1)

    @property
    def mean_duplicate_distance(self) -> float:
        return self._distance_sum / max(self._distance_count, 1)

    def __add__(self, other: "Stats") -> "Stats":
        modes = {self.dedup_mode, other.dedup_mode} - {""}
        return Stats(
            "mixed" if len(modes) > 1 else "".join(modes),
            self.dedup_sections_total + other.dedup_sections_total,
            self.dedup_sections_removed + other.dedup_sections_removed,
            self.dedup_chars_removed + other.dedup_chars_removed,
            self.total_chunks_added + other.total_chunks_added,
            self.duplicates_prevented + other.duplicates_prevented,
            self.duplicate_chars + other.duplicate_chars,
            max(self.max_duplicate_distance, other.max_duplicate_distance),
            _add_counts(self.duplicates_by_kind, other.duplicates_by_kind),
            _add_counts(self.chunks_by_type, other.chunks_by_type),
            _add_counts(self.chunks_by_flush_reason, other.chunks_by_flush_reason),
            self._distance_sum + other._distance_sum,
            self._distance_count + other._distance_count,
        )

    def __radd__(self, other: Literal[0]) -> "Stats":
        return self if other == 0 else NotImplemented

    def section_metrics(self) -> dict[str, Any]:
        """The five `dedup_*` metrics of section dedup."""
        return {
            "dedup_mode": self.dedup_mode,
            "dedup_sections_total": self.dedup_sections_total,
            "dedup_sections_removed": self.dedup_sections_removed,
            "dedup_chars_removed": self.dedup_chars_removed,
            "dedup_applied": self.dedup_applied,
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.section_metrics(),
            "chunks_processed": self.chunks_processed,
            "total_chunks_added": self.total_chunks_added,
            "duplicates_prevented": self.duplicates_prevented,
            "duplicate_chars": self.duplicate_chars,
            "dedup_rate": self.dedup_rate,
            "mean_duplicate_distance": self.mean_duplicate_distance,
            "max_duplicate_distance": self.max_duplicate_distance,
            "duplicates_by_kind": dict.fromkeys(DUPLICATE_KINDS, 0) | dict(self.duplicates_by_kind),
            "chunks_by_type": dict(sorted(self.chunks_by_type.items())),
            "chunks_by_flush_reason": dict(sorted(self.chunks_by_flush_reason.items())),
        }


def duplicate_kind(chunk_type: str) -> str:
    return "repeated_section" if chunk_type == "text" else "protected_block"


def _add_counts(left: Mapping[str, int], right: Mapping[str, int]) -> dict[str, int]:
    total = Counter(left)
    total.update(right)
    return {key: count for key, count in total.items() if count}
