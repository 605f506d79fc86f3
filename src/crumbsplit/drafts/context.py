"""The text to embed: a chunk's content, after the lines that say where it comes from."""

from collections.abc import Sequence

from crumbsplit.markdown.document import JOINT
from crumbsplit.tokens.counter import TokenCounter

ALSO_IN = "Also in: "
SEPARATOR = " > "
ELLIPSIS = "…"


def embedded_text(
    context: str, content: str, also_in: Sequence[str] = (), overlap: str = ""
) -> str:
    """Packing measures this text, and a chunk's `text` is this text."""
    if also_in:
        context += ("\n" if context else "") + ALSO_IN + "; ".join(also_in)
    if overlap:
        content = overlap + JOINT + content
    return f"{context}{JOINT}{content}" if context else content


def context_line(label: str, path: tuple[str, ...], counter: TokenCounter, limit: int) -> str:
    """The line for `path`, shortened from the middle to `limit`. Empty if nothing fits."""
    longest = 20 * limit  # no token is that long, and a huge title must not cost every chunk
    titles = [title if len(title) <= longest else _clip(title, longest) for title in path]
    line = label + SEPARATOR.join(titles)
    kept = len(titles) - 1
    while not counter.is_within(line, limit):
        kept -= 1
        if kept <= 0:
            return _clipped_to_fit(label, line.removeprefix(label), counter, limit)
        line = label + SEPARATOR.join([titles[0], ELLIPSIS, *titles[-kept:]])
    return line


def _clipped_to_fit(label: str, joined: str, counter: TokenCounter, limit: int) -> str:
    line, low, high = "", 2, len(joined)
    while low < high:
        middle = (low + high) // 2
        candidate = label + _clip(joined, middle)
        if counter.is_within(candidate, limit):
            line, low = candidate, middle + 1
        else:
            high = middle
    return line


def _clip(text: str, kept: int) -> str:
    return text[: (kept + 1) // 2].rstrip() + ELLIPSIS + text[len(text) - kept // 2 :].lstrip()
