"""Inputs that are the pages of one file."""

from collections.abc import Iterator, Sequence
from itertools import chain

from crumbsplit.adapting.inputs import Input
from crumbsplit.adapting.settings import GroupBy


def page_groups(inputs: Sequence[Input], group_by: GroupBy | None) -> Iterator[Sequence[Input]]:
    """The runs of consecutive inputs that are pages of one file."""
    start = 0
    for index in range(1, len(inputs) + 1):
        if index == len(inputs) or not _continues(inputs[index - 1], inputs[index], group_by):
            yield inputs[start:index]
            start = index


def page_numbers(documents: Sequence[Sequence[Input]], first_page: int) -> Iterator[list[int]]:
    """For each run of pages, the loader's own numbers, from 1, or else a count.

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
