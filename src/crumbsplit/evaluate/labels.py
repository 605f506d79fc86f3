"""Find evidence as people name it: by a file, a heading, or a quotation of the rendered page."""

import html
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from crumbsplit.chunk import Span
from crumbsplit.chunker import Chunker, read
from crumbsplit.evaluate.documents import Documents, Ink

HEADING_ID = re.compile(r"\{[ :]*[#.][^{}]*\}")

_MOST_PLACES = 20
_ADDRESS = re.compile(r"[^\n#]+\.(?:mdx?|markdown|txt|html?)(?:#.*)?|\S*[/\\#]\S*", re.IGNORECASE)
_ENDING = re.compile(
    r"(?:(?:^|/)(?:_?index|readme))?(?:\.(?:mdx?|markdown|txt|html?))?/?(?:\?.*)?\Z"
)
_LIST_NUMBER = r"^[ \t>]*\d{1,3}[.)](?=\s)"
# What a page does not show, beyond `Structure.markup`: fences, ids, shortcodes and other tags.
_UNRENDERED = re.compile(
    rf"{_LIST_NUMBER}|^[ \t>]*(?:```|~~~|:::).*|{HEADING_ID.pattern}|\{{[{{%][^{{}}]*[%}}]\}}"
    r"|</?(?:[A-Z]\w*\s[^<>]*|t[dhr]\b[^<>]*|table\b[^<>]*)>|</[A-Z]\w*>",
    re.MULTILINE,
)
_SHOWN = re.compile(r"&#?\w+;|[^\W_]+")


class Label(NamedTuple):
    places: list[list[Ink]]  # any one of them will do
    is_area: bool  # a file or a section, which a chunk from it finds


class Labels:
    def __init__(self, documents: Documents) -> None:
        self._documents, options = documents, Chunker().options
        texts = documents.documents
        self._sections = cache(lambda doc: read(options, texts[doc], doc)[0].sections)
        self._rendered = cache(self._render)

    def find(self, item: dict[str, Any]) -> list[Label]:
        """`any` is a label of no stated kind, or several on lines of their own."""
        try:
            return [self._label(item)]
        except ValueError:
            parts = re.split(r"[\n;]", item.get("any", "").strip())
            with suppress(ValueError):
                if len(parts) > 1:
                    return [self._label(item | {"any": part}) for part in parts if part.strip()]
            raise

    def _label(self, item: dict[str, Any]) -> Label:
        given = str(item.get("any", "")).strip()
        docs, heading = self._address(str(item["doc"])) if "doc" in item else (None, "")
        if docs == []:
            raise ValueError(f"there is no document {item['doc']!r}: give its path in the folder")
        if _ADDRESS.fullmatch(given) and (found := self._address(given))[0]:
            (docs, heading), given = found, ""
        heading, searched = str(item.get("heading", heading)), docs or self._documents.documents
        if "start" in item:
            return self._made([((docs or [""])[0], item["start"], item["end"])], "", False)
        if given and (sections := list(self._headed(searched, given))):
            return self._made(sections, given, True)
        if quote := str(item.get("quote", given)):
            return self._made(list(self._quoted(searched, quote)), quote, False)
        if heading:
            return self._made(list(self._headed(searched, heading)), heading, True)
        texts = self._documents.documents
        return self._made([(doc, 0, len(texts[doc])) for doc in docs or ()], "", True)

    def _made(self, found: list[tuple[str, int, int]], name: str, is_area: bool) -> Label:
        if not found:
            raise ValueError(f"{name!r:.80} is no file, heading or quotation here: check its words")
        if len(found) > _MOST_PLACES:
            raise ValueError(
                f"{name!r:.80} is in {len(found)} places: name its file, or quote more"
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
        return Label(places, is_area)

    def _address(self, address: str) -> tuple[list[str], str]:
        """The documents that a path, a name or a published URL may mean, and its fragment."""
        texts, (path, _, fragment) = self._documents.documents, address.strip().partition("#")
        if address in texts or path in texts:
            return ([address], "") if address in texts else ([path], unquote(fragment))
        asked, keys = _path_key(unquote(path)), {doc: _path_key(doc) for doc in texts}
        longest = max((key for key in keys.values() if asked.endswith(key)), key=len, default=None)
        found = [doc for doc, key in keys.items() if key.endswith(asked) or not path]
        return found or [doc for doc, key in keys.items() if key == longest], unquote(fragment)

    def _headed(self, docs: Iterable[str], name: str) -> Iterator[tuple[str, int, int]]:
        """By an anchor, a title, or the end of a path such as "Setup > Linux"."""
        asked = [_letters(part) for part in re.split(r" [>›] ", name)]
        for doc in docs:
            headed = [one for one in self._sections(doc) if one.level > 0]
            found = [one for one in headed if one.anchor == name] or [
                one for one in headed if list(map(_letters, one.path[-len(asked) :])) == asked
            ]
            yield from ((doc, *one.span) for one in found if one.span and any(asked))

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
    plain = normalize("NFC", path).casefold().replace("\\", "/").removeprefix("./")
    return "/" + _ENDING.sub("", plain, count=1).lstrip("/") + "\0"
