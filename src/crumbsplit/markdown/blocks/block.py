"""A kind and a range of the text."""

from dataclasses import dataclass
from typing import Final

from crumbsplit.chunk import Span


@dataclass(slots=True, eq=False)
class Block:
    """Read-only to the type checker alone, since a frozen class is slow to make."""

    kind: Final[str]
    start: Final[int]
    end: Final[int]

    @property
    def span(self) -> Span:
        return self.start, self.end
