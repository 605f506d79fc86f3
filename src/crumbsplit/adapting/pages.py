"""Inputs that are the pages of one file."""

from collections.abc import Iterator, Sequence

from crumbsplit.adapting.inputs import Input
from crumbsplit.adapting.settings import GroupBy


def page_groups(inputs: Sequence[Input], group_by: GroupBy | None) -> Iterator[Sequence[Input]]:
    """The runs of consecutive inputs that are pages of one file."""
    start = 0
    for index in range(1, len(inputs) + 1):
        if index == len(inputs) or not _continues(inputs[index - 1], inputs[index], group_by):
            yield inputs[start:index]
            start = index


def page_numbers(pages: Sequence[Input], first_page: int) -> list[int]:
    """The loader's own numbers, from 1, or else a count.

    `first_page` is what the framework's loaders put in `page` for the first page of a file.
    """
    texts = [str(page.page) for page in pages]
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 10]
    if len(numbers) < len(pages) or numbers != sorted(set(numbers)):
        return list(range(1, len(pages) + 1))
    metadata = pages[0].metadata
    if metadata.get("page_number") is not None:
        return numbers  # it stays in the metadata as it is, so `page_end` must count alike
    is_from_0 = numbers[0] == 0
    if metadata.get("page") is not None:
        # LangChain's PDF loaders state `total_pages`. A few of its others count from 1.
        is_from_0 |= first_page == 0 and (numbers[0] > 1 or "total_pages" in metadata)
        is_from_0 |= metadata.get("page_label") == str(numbers[0] + 1)
    return [number + is_from_0 for number in numbers]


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
