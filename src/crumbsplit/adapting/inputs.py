"""What an input's metadata says: its file, its page, and whether it is one of our chunks."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from crumbsplit.rendering.context import ALSO_IN, CONTEXT, ELLIPSIS, SEPARATOR

# Not "content_hash", which `index()` of langchain-core 0.3 reserves.
BREADCRUMBS, CHUNK_TYPE, CONTENT_MD5 = "breadcrumbs", "chunk_type", "content_md5"

_FILE_KEYS = ("file_path", "source", "file_name")
URL_KEYS = ("url", "source_url", "sourceURL")
_PAGE_KEYS = ("page_number", "page", "page_label")


class Input(NamedTuple):
    text: str
    metadata: Mapping[str, Any]
    frame: tuple[str, ...] = ()  # `chunk.join(frame)` is embedded, where that is more than a chunk

    @property
    def file(self) -> str | None:
        return self._first_of(_FILE_KEYS)

    @property
    def source(self) -> str | None:
        return self._first_of((*_FILE_KEYS, *URL_KEYS))

    def _first_of(self, keys: tuple[str, ...]) -> str | None:
        return next((str(value) for value in map(self.metadata.get, keys) if value), None)

    @property
    def page(self) -> object:
        for key in _PAGE_KEYS:
            if self.metadata.get(key) is not None:
                return self.metadata[key]
        # LlamaIndex's PyMuPDFReader puts the page in "source".
        source = self.metadata.get("source")
        return source if "file_path" in self.metadata and str(source).isdigit() else None

    @property
    def is_our_chunk(self) -> bool:
        return CONTENT_MD5 in self.metadata and isinstance(self.metadata.get(BREADCRUMBS), str)

    def own_context(self) -> tuple[list[str], int]:
        """For one of our chunks, its breadcrumbs and the length of its context lines."""
        path = self.metadata[BREADCRUMBS]
        lines, gap, _ = self.text.partition("\n\n")
        first, _, second = lines.partition("\n")
        shown = first.removeprefix(CONTEXT)
        is_shortened = ELLIPSIS in shown and path.startswith(shown.partition(ELLIPSIS)[0])
        if first.startswith(CONTEXT) and (shown == path or is_shortened):
            is_ours = not second or second.startswith(ALSO_IN)
        else:
            is_ours = not path and not second and first.startswith(ALSO_IN)
        return path.split(SEPARATOR) if path else [], len(lines + gap) if is_ours and gap else 0
