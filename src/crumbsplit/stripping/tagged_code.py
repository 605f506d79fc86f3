"""Code that stands between tags, whatever Markdown makes of its lines."""

import re
from functools import cache

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.patterns import compile_pattern

_PRE = compile_pattern(r"<(/?pre)[ >]")
_OPENING_LINE = compile_pattern(
    r"\{\{[<%][ ]*+(highlight|code|mermaid|math|katex|tab(?=[^{}]*lang=))(?![\w-])"
    r"|\{%-?[ ]*+(highlight|codeblock)\b|(:::):*+\{(?:code|code-block|code-cell|math|mermaid)\}"
)


@cache
def _closer(name: str) -> re.Pattern[str]:
    tag = rf"\{{(?:\{{[<%] */ *|%-? *end){name}\b"
    return compile_pattern({"pre": "</pre>", ":::": r"(?m)^[ >]*+:{3,}+ *+$"}.get(name, tag))


class TaggedCode:
    """Takes the blocks of a text in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._unclosed: set[str] = set()

    def closer_after(self, kind: str, start: int, end: int) -> re.Match[str] | None:
        """The tag that ends the code which a block leaves open."""
        name = ""
        if kind == kinds.HTML:
            name = "pre" if _PRE.findall(self._text, start, end)[-1:] == ["pre"] else ""
        elif kind != kinds.CONTAINER and (line := _OPENING_LINE.match(self._text, start, end)):
            name = line[1] or line[2] or line[3]
        if not name or name in self._unclosed:
            return None
        closer = _closer(name).search(self._text, end if name == "pre" else start)
        if not closer:
            self._unclosed.add(name)
        return closer if closer and "\n" in self._text[start : closer.start()] else None
