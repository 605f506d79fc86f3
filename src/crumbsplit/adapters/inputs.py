"""What an input's metadata says: its source, its page, and whether it is one of our chunks."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from crumbsplit.adapters.settings import GroupBy
from crumbsplit.chunk import fingerprint
from crumbsplit.markdown.files import file_suffix
from crumbsplit.markdown.source import storable
from crumbsplit.packing.draft import ALSO_IN, CLASSIC_LABEL, ELLIPSIS, SEPARATOR

# Not "content_hash", which `index()` of langchain-core 0.3 reserves.
BREADCRUMBS, CHUNK_TYPE, CONTENT_MD5 = "breadcrumbs", "chunk_type", "content_md5"
ANCHOR, CHUNK_MARKUP = "anchor", "chunk_markup"

FILE_KEYS = ("file_path", "source", "file_name")
URL_KEYS = ("url", "source_url", "sourceURL")
# A document's source is the first of these keys that it has. Stored ids depend on both orders.
SPLITTER_SOURCE_KEYS = (*FILE_KEYS, *URL_KEYS)  # for `stable_ids` and titles
SYNC_SOURCE_KEYS = (*URL_KEYS, *FILE_KEYS)  # for rows and citations: a URL outlasts its download
_PAGE_KEYS = ("page_number", "page", "page_label")
# What a printer driver writes: the program and a file's name, which has a suffix or no space.
_PRINTED = re.compile(r"(?i)Microsoft (?:Word|PowerPoint) - (?:\S+|.+\.(?:docx?|rtf|pptx?)\b.*)")

SourceKey = str | Callable[[Any], object] | None


class Input(NamedTuple):
    text: str
    metadata: Mapping[str, Any]
    frame: tuple[str, ...] = ()  # `chunk.join(frame)` is embedded, where that is more than a chunk
    hidden: Collection[str] = ()  # the metadata keys that the user keeps from a model

    @property
    def file(self) -> str | None:
        return self._first_of(FILE_KEYS)

    @property
    def source(self) -> str | None:
        return self._first_of(SPLITTER_SOURCE_KEYS)

    @property
    def name(self) -> str | None:
        """The source as far as it may become a title. Of a hidden one, that is only the suffix."""
        if not (self.hidden and self.source):
            return self.source
        shown = self._first_of([key for key in SPLITTER_SOURCE_KEYS if key not in self.hidden])
        return shown or file_suffix(self.source) or None

    @property
    def title(self) -> str | None:
        title = None if "title" in self.hidden else self.metadata.get("title")
        is_title = isinstance(title, str | int | float) and not _PRINTED.fullmatch(str(title))
        return str(title) if is_title else None

    def _first_of(self, keys: Sequence[str]) -> str | None:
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

    def own_context(self) -> tuple[list[str], int]:
        """For one of our chunks, its breadcrumbs and the length of its context line."""
        path = self.metadata[BREADCRUMBS]
        breadcrumbs = path.split(SEPARATOR) if path else []
        lines, gap, _ = self.text.partition("\n\n")
        if not gap or fingerprint(storable(self.text)) == self.metadata[CONTENT_MD5]:
            return breadcrumbs, 0
        first, _, also_in = lines.partition("\n") if path else ("", "", lines)
        is_ours = not path or _shows(first, path) or _shows(first.removeprefix(CLASSIC_LABEL), path)
        if not is_ours or (also_in and not also_in.startswith(ALSO_IN)):
            return breadcrumbs, 0
        return breadcrumbs, len(lines) + (-len(also_in) if also_in else len(gap))


def source_of(document: Any, key: SourceKey) -> str | None:
    """For sync and citations. `key` is the user's `source_key`."""
    if key is None:
        value = next(filter(None, map(document.metadata.get, SYNC_SOURCE_KEYS)), None)
    else:
        value = key(document) if callable(key) else document.metadata.get(key)
    return None if value is None or value == "" else str(value)


def _shows(line: str, path: str) -> bool:
    """Whether the line is the path, perhaps shortened from the middle."""
    return line == path or (ELLIPSIS in line and path.startswith(line.partition(ELLIPSIS)[0]))


def page_groups(inputs: Sequence[Input], group_by: GroupBy | None) -> Iterator[Sequence[Input]]:
    """The runs of consecutive inputs that are pages of one file."""
    start = 0
    for index in range(1, len(inputs) + 1):
        if index == len(inputs) or not _continues(inputs[index - 1], inputs[index], group_by):
            yield inputs[start:index]
            start = index


def loader_numbers(documents: Sequence[Sequence[Input]], first_page: int) -> Iterator[list[int]]:
    """For each file's pages, the loader's page numbers counted from 1, or else 1, 2, 3 and so on.

    `first_page` is what the framework's loaders put in `page` for the first page of a file.
    """
    lowest: dict[str | None, tuple[int, Input]] = {}  # it shows how all of its source is counted
    for page in chain.from_iterable(documents):
        for number in _stated([page]):
            if page.source not in lowest or number < lowest[page.source][0]:
                lowest[page.source] = number, page
    for pages in documents:
        numbers = _stated(pages)
        if len(numbers) < len(pages) or numbers != sorted(set(numbers)):
            yield list(range(1, len(pages) + 1))
        else:
            shift = _counts_from_0(*lowest[pages[0].source], first_page)
            yield [number + shift for number in numbers]


def _stated(pages: Sequence[Input]) -> list[int]:
    texts = [str(page.page) for page in pages]
    return [int(text) for text in texts if text.isdecimal() and len(text) < 10]


def _counts_from_0(number: int, page: Input, first_page: int) -> bool:
    metadata = page.metadata
    if metadata.get("page_number") is not None:
        return False  # it stays in the metadata as it is, so `page_end` must count alike
    if number == 0 or metadata.get("page") is None:
        return number == 0
    # LangChain's PDF loaders state `total_pages`. A few of its others count from 1.
    is_usual = first_page == 0 and (number > 1 or "total_pages" in metadata)
    return is_usual or metadata.get("page_label") == str(number + 1)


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
