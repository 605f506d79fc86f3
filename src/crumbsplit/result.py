"""What `Chunker.split` and `dedup_markdown` return."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from crumbsplit.chunk import Chunk, Removed
from crumbsplit.markdown.headings.outline import Trail
from crumbsplit.options import Options
from crumbsplit.stats import Stats, duplicate_kind


@dataclass(slots=True)
class Tally:
    """What dedup counted on the way, which the chunks alone cannot tell."""

    blocks: int
    blocks_removed: int
    chars_removed: int
    distances: list[int]


@dataclass(frozen=True, slots=True)
class SplitResult:
    """The chunks of one document, and all that was left out of them."""

    chunks: list[Chunk]
    removed: list[Removed]
    front_matter: dict[str, Any]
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


@dataclass(frozen=True, slots=True)
class DedupResult:
    """Markdown without its repeats, the five `dedup_*` metrics, and what went."""

    text: str
    metadata: dict[str, Any]
    removed: list[Removed]
