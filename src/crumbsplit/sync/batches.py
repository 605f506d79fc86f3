"""Long texts and lists, saved in batches, so that a search loads only those that it needs."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from io import StringIO
from itertools import accumulate, chain
from typing import Any

from crumbsplit.sync.rows import to_json

Saved = tuple[int, int, int]  # a batch's size, and the range of its JSON, which is ASCII
Load = Callable[[Saved], Any]

_ITEMS = 200  # in a batch


def save(out: StringIO, size: int, batch: object) -> Saved:
    start = out.tell()
    return size, start, start + out.write(to_json(batch))


def save_list(out: StringIO, items: Sequence[Any]) -> list[Saved]:
    batches = [items[at : at + _ITEMS] for at in range(0, len(items), _ITEMS)]
    return [save(out, len(batch), batch) for batch in batches]


class Batches:
    """Texts or lists end to end. Each batch is its size, and a function that loads it."""

    def __init__(self, batches: Sequence[tuple[int, Callable[[], Any]]]) -> None:
        self._starts = list(accumulate((size for size, _ in batches), initial=0))
        self._load = cache(lambda number: batches[number][1]())

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, at: int) -> Any:
        number = bisect_right(self._starts, at) - 1
        return self._load(number)[at - self._starts[number]]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.parts(0, len(self)))

    def parts(self, start: int, end: int) -> Iterator[Any]:
        """What each batch holds of a range."""
        starts, last = self._starts, len(self._starts) - 1
        for number in range(bisect_right(starts, start) - 1, bisect_left(starts, end, 0, last)):
            yield self._load(number)[max(start - starts[number], 0) : end - starts[number]]
