"""Which source a document belongs to."""

from collections.abc import Callable
from typing import Any

from crumbsplit.adapting.inputs import FILE_KEYS, URL_KEYS
from crumbsplit.sync.errors import SyncError
from crumbsplit.sync.lazy import LazySource

SourceKey = str | Callable[[Any], object] | None

SOURCE_KEYS = (*URL_KEYS, *FILE_KEYS)


def source_of(document: Any, key: SourceKey) -> str | None:
    if key is None:
        value = next(filter(None, map(document.metadata.get, SOURCE_KEYS)), None)
    else:
        value = key(document) if callable(key) else document.metadata.get(key)
    return None if value is None or value == "" else str(value)


def required_source(document: Any, key: SourceKey, number: int) -> str:
    if not hasattr(document, "metadata"):
        raise TypeError(
            f"documents must be an iterable of Documents, and gave a {type(document).__name__}."
        )
    source = document.source if isinstance(document, LazySource) else source_of(document, key)
    if source is None:
        fix = (
            f"put one of {', '.join(SOURCE_KEYS)} in its metadata, or give source_key"
            if key is None
            else f"source_key={key!r} must give one for every document"
        )
        raise SyncError(
            f"Document {number} has no source: {fix}. Its metadata has {list(document.metadata)}."
        )
    try:
        source.encode()
    except UnicodeEncodeError as error:
        raise SyncError(f"The source {source!r} is not valid Unicode: rename it.") from error
    return source
