"""Prose above a rule, which CommonMark takes for an underlined heading."""

from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.marks import is_full_stop, with_plain_stops

_LONGEST_TITLE = 200
_LONGEST_WITH_TWO_SENTENCES = 80

_TARGET = compile_pattern(r"\]\([^()]*+\)|<[^<>]*+>")
_CLOSERS = "\"'”’»)*_"
_INNER_STOP = compile_pattern(r"[^\W\d_]{3}[.!?][\"'”’»)*_]{0,4}+\s++\S|。.")


def prose_above_rule(text: str, start: int, heading: str) -> str:
    """The text of a heading that is underlined with dashes, if it is no title."""
    prose, _, underline = heading.rpartition("\n")
    prose, underline = prose.rstrip(), underline.strip()
    if not underline.startswith("---"):
        return ""
    visible = _TARGET.sub("", prose)
    if underline == "---":  # as between pages, or around a notice
        is_boxed = text.endswith("---\n", 0, start) and ": " in visible
        if is_boxed or is_full_stop(visible.rstrip(_CLOSERS)[-1:]):
            return prose
    elif len(underline) >= len(prose.rpartition("\n")[2]) and "\n" not in prose:
        return ""  # drawn to the title's length
    longest = (
        _LONGEST_WITH_TWO_SENTENCES
        if _INNER_STOP.search(with_plain_stops(visible))
        else _LONGEST_TITLE
    )
    return prose if len(visible) > longest else ""
