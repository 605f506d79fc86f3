"""The words by which a question matches a text, in passages and in the ledger's keyword search."""

from itertools import pairwise
from unicodedata import normalize

import regex

# No space marks where a word ends in these scripts. The last class has Thai, Lao, Khmer and more.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー\p{Line_Break=Complex_Context}"
_WORD = regex.compile(rf"([^\W{_UNSPACED}]+)|([{_UNSPACED}]+)")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_NAME_JOINT = regex.compile(r"_+|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")

_MOST_REMEMBERED, _LONGEST_REMEMBERED = 100_000, 60


def written_words(text: str) -> list[tuple[str, list[str]]]:
    """Each word as it is written, with the terms under which it is found.

    Those are the word in lower case, and the parts of a name such as `maxSize` or `max_size`. An
    unspaced run gives its characters and their pairs, which need no dictionary.
    """
    found = []
    plain = text if text.isascii() else normalize("NFKC", _INVISIBLE.sub("", text))
    for word, unspaced in _WORD.findall(plain):
        if unspaced:
            found.append((unspaced, [*unspaced, *map("".join, pairwise(unspaced))]))
        else:
            is_simple = word.isalpha() and (word.islower() or word.istitle())
            parts = [] if is_simple else _NAME_JOINT.split(word)
            terms = [word, *filter(None, parts)] if len(parts) > 1 else [word]
            found.append((word, [folded(term) for term in terms]))
    return found


def folded(word: str) -> str:
    """In lower case, where "İ" would leave a second dot on its "i"."""
    return word.casefold().replace("i\u0307", "i")


class _Terms(dict[str, str]):
    """Most of a text's tokens have been seen before, and a lookup costs little."""

    def __missing__(self, token: str) -> str:
        terms = " ".join([term for _, terms in written_words(token) for term in terms])
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(token) <= _LONGEST_REMEMBERED:
            self[token] = terms
        return terms


_terms_of = _Terms().__getitem__


def keywords(text: str) -> str:
    """All of a text's terms, with spaces between them."""
    return " ".join(map(_terms_of, text.split()))
