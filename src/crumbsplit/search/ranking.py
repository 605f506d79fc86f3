"""From a question and a store's hits to a ledger's rows, the best first."""

from functools import cache
from itertools import chain

from crumbsplit.passages.hits import Hit, fold
from crumbsplit.passages.scoring import DEFAULT_CANDIDATES, by_rank
from crumbsplit.sync.ledger.lookup import Lookup, Match
from crumbsplit.words import folded, written_words

ROW_ID = "crumbsplit_row_id"  # the key under which a retriever adds a hit's id to its metadata

_KEYWORD_WEIGHT = 1.3  # against 1 for the store's first hit


def ranked_rows(
    lookup: Lookup, question: str, hits: list[Hit], only_hits: bool
) -> tuple[list[Match], list[float], list[str]]:
    """The rows, their scores, and the question's words that no row has."""
    words, has = dict(written_words(question)), cache(lookup.has)
    terms = [term for term in dict.fromkeys(chain(*words.values())) if has(term)]
    checked = () if only_hits else words  # which words the other rows have is hidden too
    missing = [word for word in checked if not any(map(has, _telling(word, words[word])))]
    return *_scored(lookup, terms, hits, only_hits), missing


def _telling(word: str, terms: list[str]) -> list[str]:
    """The terms that show that a row has a word: the word itself, or a pair of an unspaced run."""
    return terms[:1] if terms[0] == folded(word) else terms[len(word) :]


def _scored(
    lookup: Lookup, terms: list[str], hits: list[Hit], only_hits: bool
) -> tuple[list[Match], list[float]]:
    """The candidates, best first. A hit only points to rows: all else comes from the ledger."""
    stored = lookup.with_texts({hit.text for hit in hits})
    if only_hits:
        stored = [row for hit in hits if (row := _row_of(hit, stored))]
    known = {row.text for row in stored}
    hits = [hit for hit in hits if hit.text in known]
    groups = fold(hits)
    by_store = {
        hits[at].text: score
        for copies, score in zip(groups, by_rank(len(groups)), strict=True)
        for at in copies
    }
    matches = lookup.best(terms, DEFAULT_CANDIDATES, stored)
    if only_hits:
        returned = {row.number for row in stored}
        matches = [(row, score) for row, score in matches if row.number in returned]
    best = max((score for _, score in matches), default=0) or 1
    scored = [(row, by_store.get(row.text, 0) + _KEYWORD_WEIGHT * s / best) for row, s in matches]
    given = {(hit.text, hit.source) for hit in hits}
    scored.sort(key=lambda pair: (-pair[1], (pair[0].text, pair[0].source) not in given))
    return [row for row, _ in scored], [score for _, score in scored]


def _row_of(hit: Hit, rows: list[Match]) -> Match | None:
    """The row that a store returned, and no copy of it. In doubt there is none.

    Some stores give other ids than ours, and some add keys to the metadata or drop empty values.
    """
    copies = [row for row in rows if row.text == hit.text]
    same = [row for row in copies if row.id == hit.metadata.get(ROW_ID)] or [
        row
        for row in copies
        if all((hit.metadata.get(k) or None) == (v or None) for k, v in row.metadata.items())
    ]
    is_sure = len({row.source for row in same}) == 1
    return max(same, key=lambda row: len(row.metadata)) if is_sure else None
