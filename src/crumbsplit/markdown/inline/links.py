"""Link targets, link definitions and attribute lists."""

import re
from collections.abc import Iterator

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.nested import leaves_of
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.dialects import TEMPLATE

_PLAIN = rf"[^\x00-\x20()\\{{]++|{TEMPLATE}|\\[^ \n]|[\\{{]"
_DESTINATION = rf"(?:{_PLAIN})"
for _ in range(4):  # levels of parentheses
    _DESTINATION = rf"(?:{_PLAIN}|\({_DESTINATION}*+\))"
_DESTINATION = rf"(?P<to><(?:[^<>\n\\]++|\\.)*+>|(?!<){_DESTINATION}++)"
_TITLE = r"""(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|\((?:[^()\\]++|\\.)*+\))"""
_LABEL = r"\[(?P<label>(?:[^\[\]\\]++|\\.)*+)\]"
_GAP = r"[ \t]*+\n?+[ \t]*+"
_SELECTOR = r"[#.][^\W\d][\w:.-]*+"
_ATTRIBUTE = rf"""(?:{_SELECTOR}|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{{}},"']++))"""

TARGET = compile_pattern(
    rf"\({_GAP}(?:{_DESTINATION}(?:(?=\s){_GAP}{_TITLE})?+{_GAP})?+\)", re.DOTALL
)
LABEL = compile_pattern(_LABEL, re.DOTALL)
ATTRIBUTES = compile_pattern(rf"\{{:?[ ]*+(?:{_ATTRIBUTE}\s*+)++\}}")
_DEFINITION = compile_pattern(
    rf"\s*+(?P<all>(?!\[\^|\[\s*+\]){_LABEL}:{_GAP}{_DESTINATION}"
    rf"(?:(?=\s){_GAP}{_TITLE}[ \t]*+(?![^\n]))?+)[ \t]*+(?![^\n])",
    re.DOTALL,
)
_ADDRESS_SIGN = compile_pattern(r"[/#<{]|\w[.:]\w")


Link = tuple[int, str, str]  # where its text starts, that text, and its target


def normal_label(label: str) -> str:
    return " ".join(label.split()).casefold()


def is_address(destination: str) -> bool:
    return _ADDRESS_SIGN.search(destination) is not None


def plain_target(destination: str) -> str:
    address = destination[1:-1] if destination.startswith("<") else destination
    if "&" not in address and "\\" not in address:
        return address
    from markdown_it.common.utils import unescapeAll

    return unescapeAll(address)


class Definitions:
    """The link definitions of a document, at any depth. They are looked for when first needed."""

    def __init__(self, text: str, blocks: list[Block]) -> None:
        self._text, self._blocks = text, blocks
        self._labels: dict[str, str] | None = None
        self._used: set[str] | None = None

    @property
    def labels(self) -> dict[str, str]:
        """Each with its target."""
        if self._labels is None:
            self._labels = {}
            for block in self._blocks if "]:" in self._text else []:
                may_hold = block.kind != kinds.PARAGRAPH or self._text[block.start] in "[ "
                if may_hold and self._text.find("]:", block.start, block.end) >= 0:
                    self._note(block, self._labels)
        return self._labels

    def _note(self, block: Block, labels: dict[str, str]) -> None:
        if block.kind not in kinds.VERBATIM:
            text, leaves = leaves_of(block.kind, self._text[block.start : block.end], [])
            for kind, start, end in leaves:
                for found in self.at(text, start, end) if kind == kinds.PARAGRAPH else ():
                    labels.setdefault(normal_label(found["label"]), found["to"])

    def at(self, text: str, start: int, end: int) -> Iterator[re.Match[str]]:
        """The definitions that a paragraph starts with."""
        while found := _DEFINITION.match(text, start, end):
            # A line such as `[ERROR]: timeout` has the form of one, but nothing links to it.
            if not (is_address(found["to"]) or self._is_used(found["label"])):
                return
            yield found
            start = found.end()

    def _is_used(self, label: str) -> bool:
        if self._used is None:
            uses = (
                found["label"]
                for found in LABEL.finditer(self._text)
                if not self._text.startswith(":", found.end())
            )
            self._used = set(map(normal_label, uses))
        return normal_label(label) in self._used
