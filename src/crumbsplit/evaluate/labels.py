"""Find evidence as people name it: by a file, a heading, or a quotation of the rendered page."""

import html
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from crumbsplit.chunk import Span
from crumbsplit.chunker import Chunker, read
from crumbsplit.evaluate.documents import Documents, Ink
from crumbsplit.markdown.headings.outline import TreeSection

HEADING_ID = re.compile(r"\{[ :]*[#.][^{}]*\}")

_MOST_PLACES = 20
_ADDRESS = re.compile(r"[^\n#]+\.(?:mdx?|markdown|txt|html?)(?:#.*)?|\S*[/\\#]\S*", re.IGNORECASE)
_ENDING = re.compile(
    r"(?:(?:^|/)(?:_?index|readme))?(?:\.(?:mdx?|markdown|txt|html?))?/?(?:\?.*)?\Z"
)
_LIST_NUMBER = r"^[ \t>]*\d{1,3}[.)](?=\s)"
# What a page does not show, beyond `Structure.markup`: fences, ids, shortcodes and other tags.
_UNRENDERED = re.compile(
    rf"{_LIST_NUMBER}|^[ \t>]*(?:```|~~~).*|{HEADING_ID.pattern}|\{{[{{%][^{{}}]*[%}}]\}}"
    r"|</?(?:[A-Z]\w*\s[^<>]*|t[dhr]\b[^<>]*|table\b[^<>]*)>|</[A-Z]\w*>",
    re.MULTILINE,
)
_WHOLE_PAGE = ("top", "_top")  # fragments that lead to no heading
_HEADING_LINE = re.compile(r"#.*\s+(?=\S)")
_SHOWN = re.compile(r"&#?\w+;|[^\W_]+")


class Label(NamedTuple):
    places: list[list[Ink]]  # any one of them will do
    is_area: bool  # a file or a section, which a chunk from it finds
    name: str  # as it was given


class Labels:
    def __init__(self, documents: Documents) -> None:
        self._documents, options = documents, Chunker().options
        texts = documents.documents
        self._sections = cache(lambda doc: read(options, texts[doc], doc)[0].sections)
        self._rendered = cache(self._render)

    def find(self, item: dict[str, Any]) -> list[Label]:
        """`any` is a label of no stated kind. It, or `doc`, may list several."""
        try:
            return [self._label(item)]
        except ValueError:
            key = "any" if "any" in item else "quote" if "quote" in item else "doc"
            parts = [
                part for part in re.split(r"[\n;…]|\.{3}", str(item.get(key, ""))) if part.strip()
            ]
            with suppress(ValueError):
                if parts:
                    return [self._label(item | {key: part}) for part in parts]
            raise

    def _label(self, item: dict[str, Any]) -> Label:
        name, texts = (
            " ".join(str(value).strip() for value in item.values()),
            self._documents.documents,
        )
        given = re.sub(r"^(\S+\.mdx?) > ", r"\1#", str(item.get("any", "")).strip())
        docs, heading = self._address(str(item["doc"])) if "doc" in item else (None, "")
        if docs == []:
            raise ValueError(f"there is no document {item['doc']!r}: give its path in the folder")
        is_address = _ADDRESS.fullmatch(given) or (given and " " not in given and not docs)
        if is_address and (found := self._address(given))[0]:
            (docs, heading), given = found, ""
        heading, searched = str(item.get("heading", heading)), docs or texts
        if "start" in item:
            return self._made([((docs or [""])[0], item["start"], item["end"])], name, False)
        if given and (sections := self._headed(searched, given)):
            return self._made(sections, name, True)
        if quote := str(item.get("quote", given)):
            return self._made(list(self._quoted(searched, quote)), name, False)
        if heading:
            return self._made(self._headed(searched, heading), name, True)
        return self._made([(doc, 0, len(texts[doc])) for doc in docs or ()], name, True)

    def _made(self, found: list[tuple[str, int, int]], name: str, is_area: bool) -> Label:
        if not found:
            raise ValueError(
                f"{name[:80]!r} is no file, heading or quotation here: check its words"
            )
        if len(found) > _MOST_PLACES:
            raise ValueError(
                f"{name[:80]!r} is in {len(found)} places: name its file, or quote more"
            )
        places = []
        for doc, start, end in found:
            text = self._documents.documents[doc]
            if not 0 <= start < end <= len(text) or not text[start:end].strip():
                raise ValueError(
                    f"{start} to {end} is no text in {doc!r}, of {len(text)} characters"
                )
            ink = self._documents.ink(doc, start, end)
            # Markup is no evidence, so that a splitter neither gains nor loses by stripping it.
            places.append(self._documents.without_markup(ink) or [ink])
        return Label(places, is_area, name)

    def _address(self, address: str) -> tuple[list[str], str]:
        """The documents that a path, a name or a published URL may mean, and its fragment."""
        texts, (path, _, fragment) = self._documents.documents, address.strip().partition("#")
        fragment = "" if fragment in _WHOLE_PAGE else unquote(fragment).partition(":~:")[0]
        if address in texts or path in texts:
            return ([address], "") if address in texts else ([path], fragment)
        asked, keys = _path_key(unquote(path)), {doc: _path_key(doc) for doc in texts}
        longest = max((key for key in keys.values() if asked.endswith(key)), key=len, default=None)
        found = [doc for doc, key in keys.items() if key.endswith(asked) or not path]
        return found or [doc for doc, key in keys.items() if key == longest], fragment

    def _headed(self, docs: Iterable[str], name: str) -> list[tuple[str, int, int]]:
        """By a title or the end of a path, such as "Setup > Linux", or by any site's anchor."""
        asked = re.split(r" [>›] ", name.lstrip("# "))
        titled = [(doc, one) for doc in docs for one in self._sections(doc) if one.title]

        def by_path(plain: Callable[[str], str]) -> list[tuple[str, TreeSection]]:
            wanted = list(map(plain, asked))
            return [(d, s) for d, s in titled if list(map(plain, s.path[-len(asked) :])) == wanted]

        anchors = (name, re.sub(r"_(?=\d+\Z)", "-", name))
        found = [(doc, one) for doc, one in titled if one.heading and one.anchor in anchors]
        found = found or by_path(str.casefold) or (by_path(_letters) if _letters(name) else [])
        return [(doc, *self._body(doc, one.span)) for doc, one in found if one.span]

    def _body(self, doc: str, span: Span) -> Span:
        """Without the heading's line, which many splitters move into a context line."""
        line = _HEADING_LINE.match(self._documents.documents[doc], *span)
        return (line.end(), span[1]) if line else span

    def _quoted(self, docs: Iterable[str], quote: str) -> Iterator[tuple[str, int, int]]:
        """As the source has it or, failing that, by its letters and figures alone."""
        pattern, texts = r"\s+".join(map(re.escape, quote.split())), self._documents.documents
        if exact := [
            (doc, *one.span()) for doc in docs for one in re.finditer(pattern, texts[doc])
        ]:
            yield from exact
            return
        asked = _letters(re.sub(_LIST_NUMBER, "", quote, flags=re.MULTILINE))
        for doc in docs if asked else ():
            letters, offsets = self._rendered(doc)
            for one in re.finditer(re.escape(asked), letters):
                yield doc, offsets[one.start()], offsets[one.end() - 1] + 1

    def _render(self, doc: str) -> tuple[str, "array[int]"]:
        """The letters and figures that a page shows, and the offset of each in the source."""
        text = self._documents.documents[doc]
        hidden: list[Span] = [one.span() for one in _UNRENDERED.finditer(text)]
        shown, letters, offsets = list(text), [], array("i")
        for start, end in hidden + self._documents.structure(doc).markup:
            shown[start:end] = " " * (end - start)
        for word in _SHOWN.finditer("".join(shown)):
            letters.append(own := _letters(html.unescape(word[0])))
            offsets.extend(min(word.start() + at, word.end() - 1) for at in range(len(own)))
        return "".join(letters), offsets


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", normalize("NFKD", text).casefold())


def _path_key(path: str) -> str:
    """The same for `guide/index.md` and `guide/`."""
    plain = normalize("NFC", path).casefold().replace("\\", "/")
    plain = re.sub(r"^(?:\./|https?://[^/]*)", "", plain)
    return "/" + _ENDING.sub("", plain, count=1).lstrip("/") + "\0"
