"""What `Chunker.split` and `dedup_markdown` return, and statistics that add up across documents."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from crumbsplit.chunk import Chunk, Removed
from crumbsplit.markdown.headings.outline import Trail
from crumbsplit.options import Options, TextFormat

DUPLICATE_KINDS = ("protected_block", "page_boundary", "repeated_section")


@dataclass(frozen=True, slots=True)
class Stats:
    """Counts for one document or, added with `+` or `sum`, for many.

    Attributes:
        dedup_mode: The option `section_dedup`.
        dedup_sections_total: The blocks that section dedup saw.
        dedup_sections_removed: Those that it removed. `dedup_applied` says if there were any.
        dedup_chars_removed: Their characters, with the blank lines above them.
        total_chunks_added: The chunks that were kept, of `chunks_processed` in all.
        duplicates_prevented: The chunks that were dropped. `dedup_rate` is their share.
        duplicate_chars: Their characters.
        max_duplicate_distance: The most chunks between a dropped copy and the copy before it.
            `mean_duplicate_distance` is the mean.
        duplicates_by_kind: Counts under `protected_block` for tables, code and the like,
            `repeated_section` for text, and `page_boundary` for sentences at page breaks.
        chunks_by_type: Counts of the kept chunks by their `type`.
        chunks_by_flush_reason: The same by their `flush_reason`.
    """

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


@dataclass(slots=True)
class Tally:
    """What dedup counted on the way, which the chunks alone cannot tell."""

    blocks: int
    blocks_removed: int
    chars_removed: int
    distances: list[int]


@dataclass(frozen=True, slots=True)
class SplitResult:
    """The chunks of one document, and all that was left out of them.

    Attributes:
        chunks: The chunks, in the document's order.
        removed: The ranges that are in no chunk, each with its reason.
        front_matter: The document's YAML or TOML front matter.
        format: Whether it was read as `"markdown"` or as `"text"`.
        stats: Counts of the chunks and the repeats.
    """

    chunks: list[Chunk]
    removed: list[Removed]
    front_matter: dict[str, Any]
    format: TextFormat
    _tally: Tally = field(repr=False)
    _trail: Trail = field(repr=False)
    _text: str = field(repr=False)
    _options: Options = field(repr=False, compare=False)

    @property
    def stats(self) -> Stats:
        chunks, tally = self.chunks, self._tally
        kinds = Counter(duplicate_kind(chunk.type) for chunk in chunks for _ in chunk.duplicates)
        for entry in self.removed:
            if entry.reason in ("repeated_section", "page_boundary_duplicate"):
                kinds[entry.reason.removesuffix("_duplicate")] += 1
        return Stats(
            dedup_mode=self._options.section_dedup,
            dedup_sections_total=tally.blocks,
            dedup_sections_removed=tally.blocks_removed,
            dedup_chars_removed=tally.chars_removed,
            total_chunks_added=len(chunks),
            duplicates_prevented=len(tally.distances),
            duplicate_chars=sum(chunk.char_count * chunk.duplicates_total for chunk in chunks),
            max_duplicate_distance=max(tally.distances, default=0),
            duplicates_by_kind=kinds,
            chunks_by_type=Counter(chunk.type for chunk in chunks),
            chunks_by_flush_reason=Counter(chunk.flush_reason for chunk in chunks),
            _distance_sum=sum(tally.distances),
            _distance_count=len(tally.distances),
        )

    def _repr_html_(self) -> str:
        from crumbsplit.report import render_frame

        return render_frame(self)


def _unpickle(result: SplitResult, values: list[Any]) -> None:
    if len(values) < len(fields(result)):  # from a release that read only Markdown
        values.insert(3, "markdown")
    for own, value in zip(fields(result), values, strict=True):
        object.__setattr__(result, own.name, value)


# Early releases of Python 3.11 overwrite a `__setstate__` in the class.
SplitResult.__setstate__ = _unpickle  # type: ignore[attr-defined]


@dataclass(frozen=True, slots=True)
class DedupResult:
    """Markdown without its repeats, the five `dedup_*` metrics, and what went."""

    text: str
    metadata: dict[str, Any]
    removed: list[Removed]
