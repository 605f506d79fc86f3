"""The words by which a question matches a text, in passages and in the ledger's keyword search."""

from collections.abc import Callable
from itertools import pairwise
from string import punctuation
from unicodedata import normalize

import regex

# No space marks where a word ends in these scripts. The last class has Thai, Lao, Khmer and more.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー\p{Line_Break=Complex_Context}"
_WORD = regex.compile(rf"([A-Za-z](?:\+\+|#)(?![A-Za-z])|[^\W{_UNSPACED}]+)|([{_UNSPACED}]+)")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_NAME_JOINT = regex.compile(r"_+|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_BROKEN = regex.compile(r"\b(\p{L}++)[-\u00ad\u2010][ \t]*+\r?\n[ \t]*+(\p{Ll}++)")

_SIGN = r"[-!#$%&*+./:<=>?@\\^|~]"
VERSION = regex.compile(r"(?<!\d)\d++(?:\.\d++)++")  # 2.4.1, also in v2.4.1-rc1
_EXACT = (
    VERSION,
    regex.compile(r"\b\w++(?:(?:\.|-(?=\p{Lu}))\w++)++"),  # app.route, Rename-Item
    regex.compile(rf"(?<!\w|{_SIGN})(?:{_SIGN}{{2,4}}|\$_|[$%&@^~])(?!\w|{_SIGN})"),  # ??=
)
# The index would split a term at an ASCII sign, but not at its full-width form.
_WIDE = {ord(sign): ord(sign) + 0xFEE0 for sign in punctuation if sign != "_"}

_MOST_REMEMBERED, _LONGEST_REMEMBERED = 100_000, 60


def written_words(text: str) -> list[tuple[str, list[str]]]:
    """Each word as it is written, with the terms under which it is found.

    Those are the word in lower case, and the parts of a name such as `maxSize` or `max_size`. An
    unspaced run gives its characters and their pairs, which need no dictionary.
    """
    found = []
    for word, unspaced in _WORD.findall(_plain(text)):
        if unspaced:
            found.append((unspaced, [*unspaced, *map("".join, pairwise(unspaced))]))
        else:
            is_simple = word.isalpha() and (word.islower() or word.istitle())
            parts = [] if is_simple else _NAME_JOINT.split(word)
            terms = [word, *filter(None, parts)] if len(parts) > 1 else [word]
            found.append((word, [folded(term) for term in terms]))
    return found


def _plain(text: str) -> str:
    return text if text.isascii() else normalize("NFKC", _INVISIBLE.sub("", text))


def folded(word: str) -> str:
    """In lower case, where "İ" would leave a second dot on its "i"."""
    return word.casefold().replace("i\u0307", "i").translate(_WIDE)


class _ByToken(dict[str, str]):
    """Most of a text's tokens have been seen before, and a lookup costs little."""

    def __init__(self, terms_of: Callable[[str], list[str]]) -> None:
        self._terms_of = terms_of

    def __missing__(self, token: str) -> str:
        terms = " ".join(self._terms_of(token))
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(token) <= _LONGEST_REMEMBERED:
            self[token] = terms
        return terms

    def __call__(self, text: str) -> str:
        return " ".join(filter(None, map(self.__getitem__, text.split())))


@_ByToken
def wording(text: str) -> list[str]:
    """The words in their order, or an unspaced run's characters, so that a phrase can be found."""
    words = _WORD.findall(_plain(text))
    return [term for word, run in words for term in (run or [folded(word)])]


@_ByToken
def _further_terms(text: str) -> list[str]:
    """The parts of names, the pairs of unspaced runs, and what holds signs."""
    words = written_words(text)
    parts = [term for word, terms in words for term in terms[len(wording(word).split()) :]]
    exact = (found for pattern in _EXACT for found in pattern.findall(_plain(text)))
    return [*parts, *map(folded, dict.fromkeys(exact))]


@_ByToken
def unaccented(terms: str) -> list[str]:
    """Those of the terms that have accents, without them."""
    bare, count = _ACCENT.subn("", normalize("NFD", terms))
    return [normalize("NFC", bare)] if count else []


def keywords(text: str) -> str:
    """All of a text's terms, with spaces between them."""
    whole = " ".join(map("".join, _BROKEN.findall(text)))
    return f"{wording(text)} {_further_terms(text)} {wording(whole)}"
