"""What an input's metadata says: its file, its page, and whether it is one of our chunks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from crumbsplit.adapting.settings import GroupBy
from crumbsplit.rendering.context import ALSO_IN, CONTEXT, ELLIPSIS, SEPARATOR

# Not "content_hash", which `index()` of langchain-core 0.3 reserves.
BREADCRUMBS, CHUNK_TYPE, CONTENT_MD5 = "breadcrumbs", "chunk_type", "content_md5"

_FILE_KEYS = ("file_path", "source", "file_name")
_PAGE_KEYS = ("page_number", "page", "page_label")


class Input(NamedTuple):
    text: str
    metadata: Mapping[str, Any]

    @property
    def file(self) -> str | None:
        for key in _FILE_KEYS:
            if self.metadata.get(key):
                return str(self.metadata[key])
        return None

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


def page_groups(inputs: Sequence[Input], group_by: GroupBy | None) -> Iterator[range]:
    """The runs of consecutive inputs that are pages of one file."""
    start = 0
    for index in range(1, len(inputs) + 1):
        if index == len(inputs) or not _continues(inputs[index - 1], inputs[index], group_by):
            yield range(start, index)
            start = index


def _continues(before: Input, after: Input, group_by: GroupBy | None) -> bool:
    if group_by:
        file = group_by(after.metadata)
        is_next = file is not None and file == group_by(before.metadata)
    elif (file := after.file) is None or file != before.file or after.page is None:
        return False
    elif isinstance(before.page, int) and isinstance(after.page, int):
        is_next = after.page > before.page
    else:
        is_next = None not in (before.page, after.page) and after.page != before.page
    return is_next and not (before.is_our_chunk or after.is_our_chunk)
