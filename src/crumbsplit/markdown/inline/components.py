"""Components and shortcodes in running text: each becomes the words that it shows."""

from collections.abc import Callable
from typing import Final

from crumbsplit.markdown import dialects
from crumbsplit.markdown.dialects import Mark, closed_names, mark_at
from crumbsplit.markdown.inline.spacing import BETWEEN_WORDS, PARAGRAPH, spaced
from crumbsplit.markdown.inline.tags import stands_alone, starts_line
from crumbsplit.markdown.inline.words import fills_cell, icon_words
from crumbsplit.markdown.labels import ASIDES, KNOWN, attributes, names, read_label
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern

# Template logic decides what shows, and prose about templates quotes it.
_LOGIC: Final = names("block capture case comment filter for macro set with")
_TEXT_FOLLOWS = compile_pattern(r"[ \t]*+(?=[^\s<{])")
_MORE_COMPONENTS = compile_pattern(r"(?:[ ]*+<[A-Z][^<>]*+(?<=/)>)*+[ ]*+")


class Components:
    """Knows which wrappers a document closes: an unclosed `<Enter>` is a word."""

    def __init__(self, document: str, paired: Callable[[], list[str]] = list) -> None:
        """`paired` gives the opening marks of wrappers whose closing ones were dropped."""
        self._document, self._paired = document, paired
        self._closed: dict[str, int] | None = None

    def edits(
        self, mark: Mark, end: int, closed: dict[str, int], opened: set[str], given: str
    ) -> list[Edit]:
        """`closed` has the block's closing tags. `opened` gets the opening ones that go from it."""
        text, start, key = mark.found.string, mark.start, mark.name.lower()
        is_alone, is_hugo = stands_alone(text, start, end), mark.dialect is dialects.HUGO
        if key in _LOGIC or mark.dialect is dialects.TEMPLATE_IF:
            return []
        if mark.closes:
            goes = is_alone or is_hugo or key in opened
            goes |= key in KNOWN and text[end : end + 1] in "\n"
            return [(start, end, PARAGRAPH if is_alone else BETWEEN_WORDS)] if goes else []
        if self._closed is None:
            self._closed = closed_names(self._document)
            marks = [mark_at(written, 0, len(written)) for written in self._paired() if written]
            self._closed.update({paired.name.lower(): 0 for paired in marks if paired})
        is_whole = mark.is_empty or key in (self._closed if starts_line(text, start) else closed)
        if key in KNOWN:
            is_type = text[start] == "<" and text[start - 1 : start].isalnum()  # as in Vec<Link>
            goes = "=" in mark.found["attributes"] or (is_whole and not is_type)
        else:
            goes = is_whole and (is_alone or is_hugo)
        if not goes:
            return []
        opened.add(key)
        label = given or read_label(text[start:end]).shown
        if not label or (
            label == mark.name and key not in ASIDES and (mark.is_empty or not is_alone)
        ):
            if mark.is_empty and not is_alone and fills_cell(text, start, end):
                return []
            return [(start, end, PARAGRAPH if is_alone else BETWEEN_WORDS)]
        if not mark.is_empty and (gap := _TEXT_FOLLOWS.match(text, end, mark.found.endpos)):
            return [(start, start, BETWEEN_WORDS), (start, gap.end(), f"{label}: ")]
        return spaced(start, end, label)


def shown_words(mark: Mark, end: int, in_title: bool) -> list[Edit]:
    """The edits for an icon or a glossary term. In a title, an icon's name is only decoration."""
    key, source = mark.name.lower(), mark.found["attributes"]
    if key == "glossary_tooltip":
        values = dict(attributes(source))
        shown = values.get("text") or values.get("term_id", "")
    elif key.endswith("icon") and mark.dialect is not dialects.TEMPLATE_IF and not mark.closes:
        shown = icon_words(source, not in_title, fills_cell(mark.found.string, mark.start, end))
        if not (shown or in_title) and mark.is_empty:
            shown = key.removesuffix("icon")  # as in <CheckIcon />
    else:
        return []
    return spaced(mark.start, end, shown) if shown else []


def title_edits(mark: Mark, end: int, title: tuple[int, int], closed: dict[str, int]) -> list[Edit]:
    """In a title, a component that we don't know only styles words or trails them, or is a word."""
    text = mark.found.string
    if mark.is_empty:
        has_words = text[title[0] : mark.start].strip("# ") != "" and text[mark.start - 1] == " "
        goes = has_words and _MORE_COMPONENTS.fullmatch(text, end, title[1]) is not None
    else:
        goes = mark.name.lower() in closed
    return [(mark.start, end, BETWEEN_WORDS)] if goes else []
