"""A chunk, and the records of what was left out."""

import hashlib
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, fields, make_dataclass
from typing import Any, Literal, ParamSpec, Self, TypeVar, cast

from crumbsplit.errors import OptionError
from crumbsplit.marks import is_terminal

P = ParamSpec("P")
T = TypeVar("T")

Span = tuple[int, int]
ChunkType = Literal["text", "table", "code", "image", "math"]
FlushReason = Literal["target", "heading", "protected", "max", "end"]
RemovalReason = Literal[
    "duplicate_chunk",
    "repeated_section",
    "page_boundary_duplicate",
    "boilerplate",
    "front_matter",
    "byte_order_mark",
    "comment",
    "rule",
    "directive",
    "untitled_heading",
    "data_uri",
    "page_marker",
    "page_furniture",
    "continued_table_header",
    "table_padding",
    "markup",
]

# Stored keys derive from this value, so it never changes.
_UUID_NAMESPACE = bytes.fromhex("6f1d3c0a8b5e4d27a94c51e0c7b2f386")
# What `add_citations` adds to a record. packing/citations.py makes the values.
CITATION_KEYS = ("chunk_index", "section_key", "links", "chunk_key", "follows", "seam")
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_CJK}]|[^\W{_CJK}]+(?:['’.-][^\W{_CJK}]+)*"


def fingerprint(content: str) -> str:
    return hashlib.md5(content.encode(), usedforsecurity=False).hexdigest()


def store_key(*parts: str | int) -> str:
    """A UUIDv5 over the parts joined by NUL, which no chunk's text holds."""
    name = "\0".join(map(str, parts)).encode(errors="surrogatepass")
    # uuid.uuid5 gives the same value, but refuses undecodable file names.
    digest = hashlib.sha1(_UUID_NAMESPACE + name, usedforsecurity=False).digest()
    return str(uuid.UUID(bytes=digest[:16], version=5))


@dataclass(frozen=True, slots=True)
class Removed:
    """A range of the input that is in no chunk. For a repeat, `kept` is the copy that stayed."""

    start: int
    end: int
    reason: RemovalReason
    kept: Span | None = None


@dataclass(frozen=True, slots=True)
class Duplicate:
    """Where a dropped copy of a chunk stood."""

    source: str | None
    breadcrumbs: tuple[str, ...]
    spans: tuple[Span, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "breadcrumbs": list(self.breadcrumbs),
            "spans": [list(span) for span in self.spans],
        }


@dataclass(frozen=True, slots=True)
class Quality:
    """Cheap signals of how well a chunk reads alone, which `Chunk.quality` computes."""

    word_count: int
    sentence_count: int
    has_numbers: bool
    ends_mid_sentence: bool


@dataclass(frozen=True, slots=True)
class Chunk:
    """One piece of a document. Embed `text`, and store it under `uuid`.

    Attributes:
        content_only: The text without its context line and overlap. `char_count` is its length.
        type: `"text"`, `"table"`, `"code"`, `"image"` or `"math"`.
        breadcrumbs: The titles above the chunk, never shortened.
        spans: Its `(start, end)` ranges in the string that was split, a repeated header included.
        flush_reason: The rule that ended the chunk.
        source: The document's name, if it was given one.
        page_number: Its first page, from 1, or `None` if that is unknown.
        page_end: Its last page.
        oversized: Whether `text` is over the limit.
        duplicates: The copies of it that were dropped. `duplicates_total` counts them.
        occurrence: How many earlier chunks of the document have the same `text`.
        anchor: The URL fragment of its heading, or of the first if it joins several sections.
        section_span: The range of that heading and all that is under it. Without a heading, it
            is the text above the first one, or the whole document.
        start_line: Its first line, from 1.
        end_line: Its last line.
    """

    content_only: str
    _prefix: str = field(repr=False)
    type: ChunkType
    breadcrumbs: tuple[str, ...]
    spans: tuple[Span, ...]
    flush_reason: FlushReason
    source: str | None
    page_number: int | None
    page_end: int | None
    oversized: bool
    duplicates: tuple[Duplicate, ...]
    duplicates_total: int
    occurrence: int
    anchor: str | None = None
    section_span: Span | None = None  # None only in a chunk that was stored by release 0.1
    start_line: int | None = None  # None only in one that was stored by 0.1 or 0.2
    end_line: int | None = None
    _citation: tuple[str | int, ...] = field(default=(), repr=False)  # values of `CITATION_KEYS`
    # From the start of its overlap to its end, without openers. A stored record does not have it.
    _range: Span = field(default=(0, 0), repr=False, compare=False)
    # The level and title of each heading above its first text. Nor does a record have these.
    _headings: tuple[tuple[int, str], ...] = field(default=(), repr=False, compare=False)

    @property
    def text(self) -> str:
        """The context lines, any overlap, then the content."""
        return self._prefix + self.content_only

    @property
    def id(self) -> str:
        """MD5 of the content. Equal content has equal ids, so this is no store key."""
        return fingerprint(self.content_only)

    @property
    def uuid(self) -> str:
        """The store key. It holds no position, so it changes only when `text` does."""
        return store_key(self.source or "", self.text, self.occurrence)

    @property
    def char_count(self) -> int:
        return len(self.content_only)

    @property
    def quality(self) -> Quality:
        import sentencex

        content = self.content_only
        last_line = content.rpartition("\n")[2]
        ends_whole = re.match(r"\s*(?:[-+*#|<]|\d+[.)]|```|~~~|\$\$|:::|///|!\[)", last_line)
        last = last_line.rstrip("\"'”’»)]）」*_`")[-1:]
        ends_sentence = is_terminal(last) or last in ("…", ":", "：")
        return Quality(
            word_count=len(re.findall(_WORD, content)),
            sentence_count=sum(not part.isspace() for part in sentencex.segment("en", content)),
            has_numbers=re.search(r"\d", content) is not None,
            ends_mid_sentence=self.type == "text" and not (ends_whole or ends_sentence),
        )

    @property
    def citation(self) -> dict[str, Any]:
        """Flat metadata to store with `text`, from which hits can be cited and joined."""
        if not self._citation:
            raise OptionError("This chunk has no citation: split with add_citations=True.")
        return {
            "source": self.source or "",
            "breadcrumbs": " > ".join(self.breadcrumbs),
            "content_md5": self.id,
            "anchor": self.anchor or "",
            "start_line": self.start_line,
            "end_line": self.end_line,
            "page_number": self.page_number or 0,
            "page_end": self.page_end or 0,
            **dict(zip(CITATION_KEYS, self._citation, strict=True)),
        }

    def to_dict(self) -> dict[str, Any]:
        """The JSON Lines record: `id`, `uuid`, `text`, `content_only`, and `metadata`."""
        span = self.section_span
        citation: dict[str, Any] = (
            {"anchor": self.anchor, "section_span": list(span)} if span else {}
        )
        if self.start_line:
            citation["start_line"], citation["end_line"] = self.start_line, self.end_line
        citation.update(zip(CITATION_KEYS, self._citation, strict=False))
        return {
            "id": self.id,
            "uuid": self.uuid,
            "text": self.text,
            "content_only": self.content_only,
            "metadata": {
                "type": self.type,
                "breadcrumbs": list(self.breadcrumbs),
                "spans": [list(span) for span in self.spans],
                "source": self.source,
                "page_number": self.page_number,
                "page_end": self.page_end,
                "char_count": len(self.content_only),
                "flush_reason": self.flush_reason,
                "oversized": self.oversized,
                "duplicates": [copy.to_dict() for copy in self.duplicates],
                "duplicates_total": self.duplicates_total,
                "occurrence": self.occurrence,
                **citation,
            },
        }

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        """Read a record that `to_dict` wrote."""
        content, metadata = record["content_only"], record["metadata"]
        span = metadata.get("section_span")
        return cls(
            content,
            record["text"].removesuffix(content),
            metadata["type"],
            tuple(metadata["breadcrumbs"]),
            _spans(metadata),
            metadata["flush_reason"],
            metadata["source"],
            metadata["page_number"],
            metadata["page_end"],
            metadata["oversized"],
            tuple(
                Duplicate(copy["source"], tuple(copy["breadcrumbs"]), _spans(copy))
                for copy in metadata["duplicates"]
            ),
            metadata["duplicates_total"],
            metadata["occurrence"],
            metadata.get("anchor"),
            (span[0], span[1]) if span else None,
            metadata.get("start_line"),
            metadata.get("end_line"),
            tuple(metadata[key] for key in CITATION_KEYS) if metadata.get("seam") else (),
        )


def _unpickle(chunk: Chunk, values: list[object]) -> None:
    """A chunk pickles its values in order, and one of an earlier release lacks the last ones."""
    for index, slot in enumerate(fields(Chunk)):
        object.__setattr__(chunk, slot.name, values[index] if index < len(values) else slot.default)


def _quick_constructor(frozen: Callable[P, T]) -> Callable[P, T]:
    """The same constructor, less the call with which a frozen class sets each of its slots.

    Those calls are slow. So it builds an unfrozen dataclass with the same slots, and then sets
    the new object's `__class__` to the frozen class.
    """

    def freeze(twin: Any) -> None:
        twin.__class__ = frozen

    slots = [(slot.name, slot.type, slot.default) for slot in fields(cast(Any, frozen))]
    namespace = {"__post_init__": freeze}
    return make_dataclass("Twin", slots, namespace=namespace, slots=True, repr=False, eq=False)


# Early releases of Python 3.11 overwrite a `__setstate__` in the class.
Chunk.__setstate__ = _unpickle  # type: ignore[attr-defined]
make_chunk = _quick_constructor(Chunk)
make_removed = _quick_constructor(Removed)


def _spans(record: dict[str, Any]) -> tuple[Span, ...]:
    return tuple((start, end) for start, end in record["spans"])
