"""The flat metadata that the adapters give a chunk."""

import json
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from crumbsplit.adapting.settings import OwnOptions
from crumbsplit.markdown.source import storable
from crumbsplit.result import SplitResult

_IMMUTABLE = frozenset({str, int, float, bool, type(None)})


def merged_metadata(inherited: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    if _IMMUTABLE.issuperset(map(type, inherited.values())):
        return {**inherited, **ours}
    return {**deepcopy(dict(inherited)), **ours}


def document_metadata(result: SplitResult, own: OwnOptions) -> dict[str, Any]:
    metadata = result.stats.section_metrics() if own["add_dedup_metrics"] else {}
    if own["add_front_matter"]:
        for key, value in result.front_matter.items():
            metadata[storable(f"front_matter_{key}")] = _flat(value)
    return metadata


def _flat(value: object) -> str | int | bool:
    """Only these three types survive in every vector store."""
    if isinstance(value, int) and abs(value) < 2**63:
        return value
    if isinstance(value, list | dict):
        try:
            value = json.dumps(value, ensure_ascii=False, default=str)
        except TypeError:  # YAML allows dates as keys
            value = str(value)
    return "" if value is None else storable(str(value))
