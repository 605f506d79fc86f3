"""Score hits by their rank in the store and by the words that they share with the question."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise
from math import log

import regex

_K1, _B = 1.2, 0.75  # BM25's usual constants
_RANK_OFFSET = 1.5
# Word scores that differ by less than this share of the question's weight are not stretched to
# the full scale. So a question that shares only "a" or "in" with the hits keeps the store's order.
_LEAST_RANGE = 0.1

_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_WORD = regex.compile(rf"([^\W{_CJK}]+)|([{_CJK}]+)")
_NAME_JOINT = regex.compile(r"_+|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")


def relevance(question: str, texts: Sequence[str]) -> list[float]:
    """From 0 to 2 for each of the texts, which are in the store's order."""
    by_rank = _scaled([-log(rank + _RANK_OFFSET) for rank in range(len(texts))])
    scores, weight = _bm25(question, texts)
    by_words = _scaled(scores, _LEAST_RANGE * weight)
    return [first + second for first, second in zip(by_rank, by_words, strict=True)]


def _scaled(values: list[float], least_range: float = 0) -> list[float]:
    low = min(values)
    spread = max(max(values) - low, least_range) or 1
    return [(value - low) / spread for value in values]


def _bm25(question: str, texts: Sequence[str]) -> tuple[list[float], float]:
    """Each text's score among these texts alone, and the summed weight of the question's terms."""
    asked = dict.fromkeys(_terms(question))

    @cache
    def matches(token: str) -> list[str]:
        return [term for term in _terms(token) if term in asked]

    counts = [Counter(chain.from_iterable(map(matches, text.split()))) for text in texts]
    holders = Counter(term for count in counts for term in count)
    weights = {term: log((len(texts) + 1) / (holders[term] + 0.5)) for term in asked}
    mean_length = sum(map(len, texts)) / len(texts) or 1
    scores = []
    for text, count in zip(texts, counts, strict=True):
        damping = _K1 * (1 - _B + _B * len(text) / mean_length)
        scores.append(sum(weights[t] * n * (_K1 + 1) / (n + damping) for t, n in count.items()))
    return scores, sum(weights.values())


def _terms(text: str) -> list[str]:
    """The words in lower case, and the parts of names such as `maxSize` and `max_size`."""
    if text.isascii() and text.isalpha() and text.islower():  # a shortcut for most words
        return [text]
    terms = []
    for word, unspaced in _WORD.findall(text):
        # In Chinese or Japanese no space marks where a word ends, and pairs need no dictionary.
        terms += [*unspaced, *map("".join, pairwise(unspaced))] if unspaced else [word.casefold()]
        if len(parts := _NAME_JOINT.split(word)) > 1:
            terms += [part.casefold() for part in parts if part]
    return terms
