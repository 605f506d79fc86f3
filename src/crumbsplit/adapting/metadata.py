"""The flat metadata that the adapters give a chunk."""

import json
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from crumbsplit.adapting.inputs import (
    ANCHOR,
    BREADCRUMBS,
    CHUNK_MARKUP,
    CHUNK_TYPE,
    CONTENT_MD5,
    Input,
)
from crumbsplit.adapting.settings import OwnOptions
from crumbsplit.chunk import Chunk
from crumbsplit.drafts.context import SEPARATOR
from crumbsplit.markdown.source import storable
from crumbsplit.options import Options
from crumbsplit.result import SplitResult

_IMMUTABLE = frozenset({str, int, float, bool, type(None)})


def merged_metadata(inherited: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    if _IMMUTABLE.issuperset(map(type, inherited.values())):
        return {**inherited, **ours}
    return {**deepcopy(dict(inherited)), **ours}


def chunk_metadata(chunk: Chunk, item: Input, options: Options) -> dict[str, Any]:
    metadata = {
        BREADCRUMBS: SEPARATOR.join(chunk.breadcrumbs),
        CHUNK_TYPE: chunk.type,
        CONTENT_MD5: chunk.id,
    }
    inherited = item.metadata if item.is_our_chunk else {}
    if options.rules.stores_anchors or options.add_citations:
        metadata[ANCHOR] = chunk.anchor or inherited.get(ANCHOR, "")
    # A chunk that comes back to be split again must not be stripped twice. The preset's chunks
    # are stripped and have an anchor, so only a chunk that breaks that pattern needs this key.
    is_stripped = options.markup == "strip" or item.is_stripped
    if is_stripped != (ANCHOR in metadata or ANCHOR in inherited) or CHUNK_MARKUP in inherited:
        metadata[CHUNK_MARKUP] = "strip" if is_stripped else "keep"
    return metadata


def page_metadata(chunk: Chunk, item: Input) -> dict[str, int]:
    """Pages from 1, or 0 where unknown. A loader's own `page_number` is never changed."""
    first, last = chunk.page_number or 0, chunk.page_end or 0
    own = item.metadata.get("page_number")
    if own is None:
        return {"page_number": first, "page_end": last}
    return {"page_end": own + last - first if isinstance(own, int) else last}


def document_metadata(result: SplitResult, own: OwnOptions) -> dict[str, Any]:
    metadata = result.stats.section_metrics() if own["add_dedup_metrics"] else {}
    if own["add_front_matter"]:
        for key, value in result.front_matter.items():
            metadata[storable(f"front_matter_{key}")] = _flat(value)
    return metadata


def _flat(value: object) -> str | int:
    """Only these two types survive in every vector store. Redis, for one, takes no boolean."""
    if type(value) is int and abs(value) < 2**63:
        return value
    if isinstance(value, bool | list | dict):
        try:
            value = json.dumps(value, ensure_ascii=False, default=str)
        except TypeError:  # YAML allows dates as keys
            value = str(value)
    return "" if value is None else storable(str(value))
