"""From a question and a store's hits to a ledger's rows, the best first."""

import re
from collections import defaultdict
from functools import cache

from crumbsplit.packing.draft import SEPARATOR
from crumbsplit.passages.hits import Hit, fold
from crumbsplit.passages.scoring import DEFAULT_CANDIDATES, bm25, by_rank
from crumbsplit.sync.ledger.keywords import heading_path
from crumbsplit.sync.ledger.lookup import Lookup, Match
from crumbsplit.words import VERSION, folded, keywords, wording, written_words

ROW_ID = "crumbsplit_row_id"  # the key under which a retriever adds a hit's id to its metadata

_KEYWORD_WEIGHT = 1.3  # against 1 for the store's first hit
_DOCUMENT_WEIGHT = 1  # what a row's score gains in the best document, as a share
_NAMED_WEIGHT = 1  # and in a section that the question names, word for word
_PHRASE_WEIGHT = 3  # more than all else, so that the rows with a phrase come first
_QUOTED = re.compile(r'["“„«]([^"“”„«»]+)["“”»]')
_MOST_PHRASES = 8


def ranked_rows(
    lookup: Lookup, question: str, hits: list[Hit], only_hits: bool
) -> tuple[list[Match], list[float], list[str]]:
    """The rows, their scores, and the question's words, versions and phrases that no row has."""
    words, has = dict(written_words(question)), cache(lookup.has)
    # In "What is ??=?", the last sign is the sentence's own.
    asked = keywords(f"{question} {question.split()[-1].removesuffix('?')}").split()
    terms = [term for term in dict.fromkeys(asked) if has(term)]
    telling = {word: _telling(word, words[word]) for word in words}
    # By its wording, 3.7 is also found in 3.7.1.
    telling |= {one: [folded(one), wording(one)] for one in VERSION.findall(question)}
    quoted = _QUOTED.findall(question)[:_MOST_PHRASES]
    telling |= {f'"{one}"': [wording(one)] for one in quoted if " " in wording(one)}
    checked = () if only_hits else telling  # which words the other rows have is hidden too
    missing = [one for one in checked if not any(map(has, telling[one]))]
    return *_scored(lookup, question, terms, hits, only_hits), missing


def _telling(word: str, terms: list[str]) -> list[str]:
    """The terms that show that a row has a word: the word itself, or a pair of an unspaced run."""
    return terms[:1] if terms[0] == folded(word) else terms[len(word) :]


def _scored(
    lookup: Lookup, question: str, terms: list[str], hits: list[Hit], only_hits: bool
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
    quoted = dict.fromkeys(filter(None, map(wording, _QUOTED.findall(question))))
    phrases = list(quoted)[:_MOST_PHRASES]
    with_phrases = [row for one in phrases for row, _ in lookup.best([one], DEFAULT_CANDIDATES, [])]
    matches = lookup.best(terms, DEFAULT_CANDIDATES, stored + with_phrases)
    if only_hits:
        returned = {row.number for row in stored}
        matches = [(row, score) for row, score in matches if row.number in returned]
    scored = [
        (row, by_store.get(row.text, 0) + _KEYWORD_WEIGHT * score + _phrase_score(row, phrases))
        for (row, _), score in zip(matches, _keyword_scores(question, matches), strict=True)
    ]
    given = {(hit.text, hit.source) for hit in hits}
    scored.sort(key=lambda pair: (-pair[1], (pair[0].text, pair[0].source) not in given))
    return [row for row, _ in scored], [score for _, score in scored]


def _phrase_score(row: Match, phrases: list[str]) -> float:
    """The index has matched a phrase only by its stems."""
    return _PHRASE_WEIGHT * sum(f" {phrase} " in f" {wording(row.text)} " for phrase in phrases)


def _keyword_scores(question: str, matches: list[tuple[Match, float]]) -> list[float]:
    """From 0 to 1. A document is scored by its rows among the matches, so by no hidden row."""
    if not matches:
        return []
    texts = defaultdict[str, list[str]](list)
    for row, _ in matches:
        texts[row.source].append(row.text)
    scores, _ = bm25(question, ["\n".join(some) for some in texts.values()])
    of_source = dict(zip(texts, _shares(scores), strict=True))
    asked, weighed = set(wording(question).split()), []
    for row, score in matches:
        document = 1 + _DOCUMENT_WEIGHT * of_source[row.source]
        weighed.append(score * document * (1 + _NAMED_WEIGHT * _naming(asked, row) ** 2))
    return _shares(weighed)


def _naming(asked: set[str], row: Match) -> float:
    """If the question has all of the row's own heading, the share of it that is in the path."""
    path = heading_path(row.source, row.metadata)
    own = set(wording(path.rpartition(SEPARATOR)[2]).split())
    is_named = own and own <= asked
    return len(asked.intersection(wording(path).split())) / len(asked) if is_named else 0


def _shares(scores: list[float]) -> list[float]:
    best = max(scores) or 1
    return [score / best for score in scores]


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
