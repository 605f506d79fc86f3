"""Reference links in a title. Without a definition they are words, as in `[Bug][UI]`."""

import re

from crumbsplit.markdown.patterns import compile_pattern

_DEFINITION = compile_pattern(r"^[ >]*+\[([^\[\]\n]++)\]:", re.MULTILINE)
_REFERENCE = compile_pattern(r"(?<![\w\]`])\[([^\[\]]++)\]\[([^\[\]]*+)\]")


def defined_labels(text: str) -> set[str]:
    return {normal_label(label) for label in _DEFINITION.findall(text)}


def with_references_resolved(line: str, labels: set[str]) -> str:
    """As inline links, which can be read without the rest of the document."""

    def resolved(found: re.Match[str]) -> str:
        return f"[{found[1]}]()" if normal_label(found[2] or found[1]) in labels else found[0]

    return _REFERENCE.sub(resolved, line)


def normal_label(label: str) -> str:
    return " ".join(label.split()).casefold()
