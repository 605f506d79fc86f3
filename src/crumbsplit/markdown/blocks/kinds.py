"""A block, and its kinds."""

from typing import Final

from crumbsplit.chunk import ChunkType, Span

HEADING: Final = "heading"
PARAGRAPH: Final = "paragraph"
DESCRIPTION: Final = "description"  # a paragraph that stands in the front matter
LIST: Final = "list"
QUOTE: Final = "quote"
HTML: Final = "html"
CONTAINER: Final = "container"  # an admonition, tab, component or <details>, with its body
# The line of a wrapper's mark, where that wrapper is not one block.
OPENER: Final = "opener"
CLOSER: Final = "closer"
MARKER: Final = "marker"  # one that does neither, or any of them before wrappers are paired
MARKERS: Final = frozenset({OPENER, CLOSER, MARKER})

# All of a section in a text that is not Markdown.
PLAIN: Final = "plain"
SOURCE: Final = "source"  # code, settings or data

TABLE: Final = "table"
CODE: Final = "code"
IMAGE: Final = "image"
MATH: Final = "math"
PROTECTED: Final = frozenset({TABLE, CODE, IMAGE, MATH})

COMMENT: Final = "comment"
RULE: Final = "rule"
DIRECTIVE: Final = "directive"  # for the site generator: an MDX import, [TOC], an empty anchor
FRONT_MATTER: Final = "front_matter"  # these two, of a later file in a joined text
BYTE_ORDER_MARK: Final = "byte_order_mark"
NOISE: Final = frozenset({COMMENT, RULE, DIRECTIVE, FRONT_MATTER, BYTE_ORDER_MARK})
VERBATIM: Final = frozenset({CODE, MATH, COMMENT, RULE, FRONT_MATTER})  # these hold no markup

_CHUNK_TYPES: Final[dict[str, ChunkType]] = {TABLE: TABLE, CODE: CODE, IMAGE: IMAGE, MATH: MATH}


def chunk_type(kind: str) -> ChunkType:
    return _CHUNK_TYPES.get(kind, "text")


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
