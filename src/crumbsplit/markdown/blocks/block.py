"""A kind and a range of the text."""

from typing import Final

from crumbsplit.chunk import Span


class Block:
    """No dataclass: mypyc cannot compile their constructors, nor give them `Final` fields."""

    __slots__ = ("end", "kind", "start")

    def __init__(self, kind: str, start: int, end: int) -> None:
        self.kind: Final = kind
        self.start: Final = start
        self.end: Final = end

    @property
    def span(self) -> Span:
        return self.start, self.end
