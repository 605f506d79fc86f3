"""What boilerplate removal compares: a line's words, and where its links lead."""

import posixpath
from typing import NamedTuple

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.patterns import compile_pattern

_LINK = compile_pattern(r"\[([^\[\]]*+)\]\([ ]*+([^()\s]*+)[^()]*+\)")
_ABSOLUTE = compile_pattern(r"/|[A-Za-z][\w+.-]*+:")
_PAGE_ENDING = compile_pattern(r"(?:/_?index)?(?:\.(?:mdx?|html?))?/?\Z")
_FIELD = compile_pattern(r"[^:：]{1,40}+[:：]")
_BRACKETED = compile_pattern(r"\[([^\[\]]++)\](?!\()")
_LETTER = compile_pattern(r"[^\W\d_]")
_CANDIDATES = frozenset(
    {
        kinds.PARAGRAPH,
        kinds.LIST,
        kinds.QUOTE,
        kinds.HTML,
        kinds.IMAGE,
        kinds.CONTAINER,
        kinds.HEADING,
    }
)


class Line(NamedTuple):
    words: str
    field: str  # the "Price:" of "Price: $49"
    linked: str  # the words with their targets, if there are any
    is_entry: bool  # nothing but links
    leads_here: bool  # an entry for this very document

    def forms(self) -> list[str]:
        return [self.words, *filter(None, [self.field, self.linked])]

    def labels(self) -> list[str]:
        """Of the link definitions that it may use, or is."""
        return _BRACKETED.findall(self.words.casefold())

    @property
    def is_definition(self) -> bool:
        return self.words.startswith("[") and "]:" in self.words


def lines_of(text: str, block: Block, name: str) -> list[Line]:
    """No lines for code and tables, which never go."""
    if block.kind not in _CANDIDATES:
        return []
    name = name.replace("\\", "/")
    lines = [_read(line, name) for line in text[block.start : block.end].split("\n")]
    return [line for line in lines if line.words or line.linked]


def _read(line: str, name: str) -> Line:
    words = " ".join(_LINK.sub(r"\1", line).split())
    found = _FIELD.match(words)
    field = f"\n{found[0]}" if found else ""
    targets = [target for _, target in _LINK.findall(line)]
    if not targets:
        return Line(words, field, "", False, False)
    resolved = [_resolved(target, name) for target in targets]
    is_entry = not _LETTER.search(_LINK.sub("", line)) and "![" not in line
    leads_here = is_entry and not field and all(_page(target) == _page(name) for target in resolved)
    return Line(words, field, "\n".join([words, *resolved]), is_entry, leads_here)


def _resolved(target: str, name: str) -> str:
    if _ABSOLUTE.match(target):
        return target
    if target[:1] in "#":
        return name + target
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), target))


def _page(path: str) -> str:
    """What a page's file and its address have in common."""
    return _PAGE_ENDING.sub("", path.partition("#")[0]).rpartition("/")[2]
