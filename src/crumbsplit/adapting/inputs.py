"""What an input's metadata says: its file, its page, and whether it is one of our chunks."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from crumbsplit.chunk import fingerprint
from crumbsplit.drafts.context import ALSO_IN, ELLIPSIS, SEPARATOR
from crumbsplit.markdown.source import storable
from crumbsplit.options import PRESETS

# Not "content_hash", which `index()` of langchain-core 0.3 reserves.
BREADCRUMBS, CHUNK_TYPE, CONTENT_MD5 = "breadcrumbs", "chunk_type", "content_md5"
ANCHOR, CHUNK_MARKUP = "anchor", "chunk_markup"

FILE_KEYS = ("file_path", "source", "file_name")
URL_KEYS = ("url", "source_url", "sourceURL")
_CLASSIC_LABEL = PRESETS[None].context_label
_PAGE_KEYS = ("page_number", "page", "page_label")


class Input(NamedTuple):
    text: str
    metadata: Mapping[str, Any]
    frame: tuple[str, ...] = ()  # `chunk.join(frame)` is embedded, where that is more than a chunk

    @property
    def file(self) -> str | None:
        return self._first_of(FILE_KEYS)

    @property
    def source(self) -> str | None:
        return self._first_of((*FILE_KEYS, *URL_KEYS))

    @property
    def title(self) -> str | None:
        title = self.metadata.get("title")
        return str(title) if isinstance(title, str | int | float) else None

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

    @property
    def is_stripped(self) -> bool:
        implied = "strip" if ANCHOR in self.metadata else "keep"
        return self.is_our_chunk and self.metadata.get(CHUNK_MARKUP, implied) == "strip"

    def own_context(self, keep_also_in: bool) -> tuple[list[str], int]:
        """For one of our chunks, its breadcrumbs and the length of its context lines."""
        path = self.metadata[BREADCRUMBS]
        breadcrumbs = path.split(SEPARATOR) if path else []
        lines, gap, _ = self.text.partition("\n\n")
        if not gap or fingerprint(storable(self.text)) == self.metadata[CONTENT_MD5]:
            return breadcrumbs, 0
        first, _, also_in = lines.partition("\n") if path else ("", "", lines)
        is_ours = (
            not path or _shows(first, path) or _shows(first.removeprefix(_CLASSIC_LABEL), path)
        )
        if not is_ours or (also_in and not also_in.startswith(ALSO_IN)):
            return breadcrumbs, 0
        return breadcrumbs, len(lines) + (-len(also_in) if also_in and keep_also_in else len(gap))


def _shows(line: str, path: str) -> bool:
    """Whether the line is the path, perhaps shortened from the middle."""
    return line == path or (ELLIPSIS in line and path.startswith(line.partition(ELLIPSIS)[0]))
