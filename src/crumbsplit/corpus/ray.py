"""Split a Ray dataset of documents into a dataset of chunks."""

from typing import Any

from crumbsplit.chunk import CITATION_KEYS
from crumbsplit.chunker import Chunker
from crumbsplit.corpus.files import decode
from crumbsplit.dedup.chunks import Copies, copy_key
from crumbsplit.errors import CrumbsplitError, OptionError, missing_extra
from crumbsplit.options import DedupScope, check_scope

try:
    import pyarrow as pa
    from ray.data import Dataset
except ImportError as error:
    raise missing_extra("crumbsplit.corpus.ray", "ray") from error

__all__ = ["split_dataset"]

_PLACE = [
    ("source", pa.string()),
    ("breadcrumbs", pa.list_(pa.string())),
    ("spans", pa.list_(pa.list_(pa.int64()))),
]
# Spelled out, since a batch in which a field is always empty would infer another type.
_METADATA = [
    ("type", pa.string()),
    *_PLACE,
    ("page_number", pa.int64()),
    ("page_end", pa.int64()),
    ("char_count", pa.int64()),
    ("flush_reason", pa.string()),
    ("oversized", pa.bool_()),
    ("duplicates", pa.list_(pa.struct(_PLACE))),
    ("duplicates_total", pa.int64()),
    ("occurrence", pa.int64()),
    ("anchor", pa.string()),
    ("section_span", pa.list_(pa.int64())),
    ("start_line", pa.int64()),
    ("end_line", pa.int64()),
]
_CITATION = [(key, pa.int64() if key == "chunk_index" else pa.string()) for key in CITATION_KEYS]
_TEXTS = [(name, pa.string()) for name in ("id", "uuid", "text", "content_only")]
_FOR_SHUFFLE = [("key", pa.string()), ("id_prefix", pa.string()), ("position", pa.int64())]
_ID_PREFIX_LENGTH = 3  # 4096 groups: a call for each single id would cost more than the split


def split_dataset(
    documents: Dataset,
    chunker: Chunker | None = None,
    *,
    dedup_scope: DedupScope = "document",
    text_column: str = "text",
    source_column: str = "source",
) -> Dataset:
    """One row per chunk, as in `Chunk.to_dict()`, in no fixed order.

    Args:
        documents: One row per document. Its text may be str, or the bytes of a file.
        dedup_scope: `"corpus"` also drops chunks that repeat in another document.
    """
    chunker = chunker or Chunker()
    check_scope(dedup_scope, chunker.options.dedup)
    metadata = _METADATA + (_CITATION if chunker.options.add_citations else [])
    schema = [*_TEXTS, ("metadata", pa.struct(metadata))]
    schema += _FOR_SHUFFLE if dedup_scope == "corpus" else []

    def split(batch: pa.Table) -> pa.Table:
        for column in (text_column, source_column):
            if column not in batch.column_names:
                raise OptionError(
                    f"The dataset has no column {column!r}: set text_column and source_column "
                    f"to two of {batch.column_names}."
                )
        rows = zip(batch[source_column].to_pylist(), batch[text_column].to_pylist(), strict=True)
        records = [record for source, text in rows for record in _records(chunker, source, text)]
        return pa.Table.from_pylist(records, pa.schema(schema))

    chunks = documents.map_batches(split, batch_format="pyarrow", batch_size=64)
    if dedup_scope == "document":
        return chunks
    return chunks.groupby("id_prefix").map_groups(_keep_survivors, batch_format="pyarrow")


def _records(chunker: Chunker, source: str, text: str | bytes) -> list[dict[str, Any]]:
    try:
        text = decode(text, source, None) if isinstance(text, bytes) else text
        chunks = chunker.split(text, source=source).chunks
    except (CrumbsplitError, TypeError) as error:
        raise type(error)(f"{source!r}: {error}") from error
    return [
        chunk.to_dict()
        | {
            "key": copy_key(chunk),
            "id_prefix": chunk.id[:_ID_PREFIX_LENGTH],
            "position": position,
        }
        for position, chunk in enumerate(chunks)
    ]


def _keep_survivors(group: pa.Table) -> pa.Table:
    rows = group.to_pylist()
    rows.sort(key=lambda row: (row["metadata"]["source"] or "", row["position"]))
    copies, survivors = Copies(), []
    for row in rows:
        if copies.survives(row["key"]):
            survivors.append(row)
        else:
            copies.note(row["key"], row["metadata"])
    for row in survivors:
        row["metadata"] = copies.listed_in(row["key"], row["metadata"])
    return pa.Table.from_pylist(survivors, pa.schema(list(group.schema)[: -len(_FOR_SHUFFLE)]))
