"""The lines that tell a reader where a chunk comes from."""

from collections.abc import Callable

CONTEXT = "Context: "
ALSO_IN = "Also in: "
SEPARATOR = " > "
ELLIPSIS = "…"


def context_line(path: tuple[str, ...], measure: Callable[[str], int], limit: int) -> str:
    """The line for `path`, shortened from the middle to `limit`. Empty if nothing fits."""
    longest = 20 * limit  # no token is that long, and a huge title must not cost every chunk
    titles = [title if len(title) <= longest else _clip(title, longest) for title in path]
    line = CONTEXT + SEPARATOR.join(titles)
    for kept in range(len(titles) - 2, 0, -1):
        if measure(line) <= limit:
            return line
        line = CONTEXT + SEPARATOR.join([titles[0], ELLIPSIS, *titles[-kept:]])
    if measure(line) <= limit:
        return line

    joined, line = line.removeprefix(CONTEXT), ""
    low, high = 2, len(joined)
    while low < high:
        middle = (low + high) // 2
        candidate = CONTEXT + _clip(joined, middle)
        if measure(candidate) <= limit:
            line, low = candidate, middle + 1
        else:
            high = middle
    return line


def _clip(text: str, kept: int) -> str:
    return text[: (kept + 1) // 2].rstrip() + ELLIPSIS + text[len(text) - kept // 2 :].lstrip()
