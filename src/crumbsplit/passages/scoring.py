"""Score hits by their rank in the store, by the question's words, and by a reranker's order."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import log, log1p

from crumbsplit.errors import OptionError
from crumbsplit.words import keywords

Reranker = Callable[[str, list[str]], Iterable[float]]  # from a question and texts to scores

DEFAULT_CANDIDATES = 100

_K1, _B = 1.2, 0.75  # BM25's usual constants
_RANK_OFFSET = 1.5
# A best word score under this share of the question's weight is not stretched to the full scale.
# So a question that shares only "a" or "in" with the hits keeps the store's order.
_LEAST_BEST = 0.1
_RERANKED, _RERANKER_WEIGHT = 20, 2


def relevance(question: str, texts: Sequence[str]) -> list[float]:
    """From 0 to 2 for each of the texts, which are in the store's order."""
    scores, weight = bm25(question, texts)
    best = max(*scores, _LEAST_BEST * weight) or 1
    return [rank + score / best for rank, score in zip(by_rank(len(texts)), scores, strict=True)]


def by_rank(count: int, depth: int = DEFAULT_CANDIDATES) -> list[float]:
    """From 1 down to 0 at `depth`. The last of a few hits may be as good as the first."""
    last = max(count, depth) - 1
    return [1 - log1p(rank / _RANK_OFFSET) / log1p(last / _RANK_OFFSET) for rank in range(count)]


def reranked(
    question: str, texts: Sequence[str], scores: list[float], reranker: Reranker
) -> list[float]:
    """The scores, with the reranker's order of the best texts added."""
    best = sorted(range(len(texts)), key=lambda at: -scores[at])[:_RERANKED]
    theirs = list(map(float, reranker(question, [texts[at] for at in best])))
    if len(theirs) != len(best):
        raise OptionError(
            f"reranker gave {len(theirs)} scores for {len(best)} texts: give one each."
        )
    order = sorted(range(len(best)), key=lambda at: -theirs[at])
    gains = {best[at]: gain for at, gain in zip(order, by_rank(len(best), _RERANKED), strict=True)}
    return [score + _RERANKER_WEIGHT * gains.get(at, 0) for at, score in enumerate(scores)]


def scores_of_order(order: Iterable[int], count: int) -> list[float]:
    """For a framework's reranker, which gives its top few of `count` texts, best first."""
    places = {index: place for place, index in enumerate(dict.fromkeys(order))}
    return [-places.get(index, count) for index in range(count)]


def bm25(question: str, texts: Sequence[str]) -> tuple[list[float], float]:
    """Each text's score among these texts alone, and the summed weight of the question's terms."""
    asked = dict.fromkeys(keywords(question).split())
    counts = [Counter(filter(asked.__contains__, keywords(text).split())) for text in texts]
    holders = Counter(term for count in counts for term in count)
    weights = {term: log((len(texts) + 1) / (holders[term] + 0.5)) for term in asked}
    mean_length = sum(map(len, texts)) / len(texts) or 1
    scores = []
    for text, count in zip(texts, counts, strict=True):
        damping = _K1 * (1 - _B + _B * len(text) / mean_length)
        scores.append(sum(weights[t] * n * (_K1 + 1) / (n + damping) for t, n in count.items()))
    return scores, sum(weights.values())
