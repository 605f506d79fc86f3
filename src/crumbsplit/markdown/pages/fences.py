"""The `markdown` fence that a vision model puts around a whole page or document."""

from crumbsplit.chunk import Removed, Span
from crumbsplit.markdown.pages.markers import Marker
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_OPENING = compile_pattern(r"\s*+(?:---\n\s*+)?(?P<line>(?P<ticks>```++)(?i:markdown|md)[ ]*+)\n")
_FENCE = compile_pattern(r"(?m)(?<![^\n\f])[ ]{0,3}+(```++)([^`\n\f]*+)(?![^\n\f])")
_BLANK = compile_pattern(r"\s*+")


def unwrap_pages(source: Source, markers: list[Marker]) -> tuple[Source, list[Removed]]:
    """A fence with any text beside it on its page is a sample, and so is one that is announced."""
    text = source.text
    lines = _wrappers(text, 0, len(text))
    if not lines and markers:
        starts = [0, *(marker.end for marker in markers)]
        ends = [*(marker.start for marker in markers), len(text)]
        is_announced = False
        for start, end in zip(starts, ends, strict=True):
            lines += [] if is_announced else _wrappers(text, start, end)
            is_announced = text[start:end].rstrip().endswith((":", "："))
    if not lines:
        return source, []
    removed = [Removed(start, end, "page_marker") for start, end in lines]
    return source.cut([(start, end, "") for start, end in lines]), source.located(removed)


def _wrappers(text: str, start: int, end: int) -> list[Span]:
    """The fence lines, if the range holds nothing but wrapped Markdown."""
    lines = []
    while not _BLANK.fullmatch(text, start, end):
        opening = _OPENING.match(text, start, end)
        closing = opening and _closing(text, opening.end(), end, len(opening["ticks"]))
        if not (opening and closing):
            return []
        lines += [opening.span("line"), closing]
        start = closing[1]
    return lines


def _closing(text: str, start: int, end: int, ticks: int) -> Span | None:
    """Models put fences of the same length inside, which only their language tells apart."""
    in_code = False
    for fence in _FENCE.finditer(text, start, end):
        is_bare = not fence[2].strip()
        if is_bare and not in_code and len(fence[1]) >= ticks:
            return fence.span()
        in_code = not (in_code and is_bare)
    return None
