"""The keyword index.

FTS5 holds each row's words, and its labels: a hash of its namespace, of its text, and of each of
its metadata's values. So a filter narrows a search inside the index. Each row that comes out is
checked against the filter once more.
"""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate
from typing import TYPE_CHECKING

from crumbsplit.chunk import CITATION_KEYS
from crumbsplit.words import keywords

if TYPE_CHECKING:
    from crumbsplit.sync.ledger.database import Database


# These differ from row to row, so labels for them would only swell the index.
UNLABELLED = frozenset(CITATION_KEYS) | {
    *("anchor", "breadcrumbs", "content_md5"),
    *("start_line", "end_line", "start_index", "end_index", "page_end"),
}
_MOST_TERMS = 48  # of a question, the rarest
_MOST_SCORED = 4000  # about so many rows are scored: those with the rarest terms
_AT_ONCE = 200


def update_words(database: "Database") -> None:
    """Bring the index up to the rows. New rows always have the highest numbers."""
    if database.run("SELECT 1 FROM unindexed LIMIT 1"):
        database.run("DELETE FROM words WHERE rowid IN unindexed")
        database.run("DELETE FROM unindexed")
        # A deleted word stays in the index's pages until they are merged.
        database.run("INSERT INTO words (words) VALUES ('optimize')")
    ((last,),) = database.run("SELECT rowid FROM words ORDER BY rowid DESC LIMIT 1") or [(0,)]
    sql = (
        "SELECT number, namespace, text, fields FROM rows WHERE number > ? ORDER BY number LIMIT ?"
    )
    while rows := database.run(sql, [last, _AT_ONCE]):
        with database.decoding():
            values = [(n, keywords(text), _labels(name, text, f)) for n, name, text, f in rows]
        database.run_each("INSERT INTO words (rowid, text, labels) VALUES (?, ?, ?)", values)
        last = rows[-1][0]


def _labels(namespace: str, text: str, fields: str) -> str:
    labels = [label_of(None, namespace), hashed(text)]
    for key, value in json.loads(fields)["metadata"].items():
        if key not in UNLABELLED:
            labels += [label_of(key, member) for member in members(value)]
    return " ".join(labels)


def members(value: object) -> list[object]:
    values = value if isinstance(value, list) else [value]
    return [one for one in values if not isinstance(one, list | dict)]


@lru_cache(maxsize=4096, typed=True)
def label_of(key: str | None, value: object) -> str:
    """2.0 is 2, but True is not 1."""
    is_whole = isinstance(value, float) and value.is_integer()
    return hashed(json.dumps([key, int(value) if is_whole else value]))  # type: ignore[call-overload]


def hashed(text: str) -> str:
    """No word holds the sign, so no question can match a label. The stemmer leaves a digit be."""
    return f"§{blake2b(text.encode(errors='replace'), digest_size=10).hexdigest()}0"


def any_of(terms: Iterable[str]) -> str:
    """Terms hold no quotation marks, so inside them none is query syntax."""
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"


def bm25_scores(
    database: "Database", terms: Sequence[str], narrowing: str, also: list[int]
) -> list[tuple[int, float]]:
    """Words that most rows have would take most of the time, and BM25 gives them no weight."""
    if not terms:
        return []
    sql = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH :query LIMIT :most)"
    ((total,),) = (
        database.run(sql, {"query": narrowing.removeprefix(" AND "), "most": -1})
        if narrowing
        else database.run("SELECT count(*) FROM rows")
    )
    half = max(total // 2, _MOST_SCORED)
    counts = {
        term: database.run(sql, {"query": any_of([term]) + narrowing, "most": half + 1})[0][0]
        for term in terms
    }
    rarest = sorted(counts, key=counts.__getitem__)[:_MOST_TERMS]
    weighed = [term for term in rarest if counts[term] <= half] or rarest[:1]
    totals = accumulate(counts[term] for term in weighed)
    leading = weighed[: max(sum(total <= _MOST_SCORED for total in totals), 1)]
    sql = """SELECT rowid, -bm25(words, 1, 0) AS score FROM words WHERE words MATCH :query
        AND +rowid IN (SELECT rowid FROM words WHERE words MATCH :leading
            UNION ALL SELECT value FROM json_each(:also))
        ORDER BY score DESC, rowid"""
    query, lead = (any_of(some) + narrowing for some in (weighed, leading))
    return database.run(sql, {"query": query, "leading": lead, "also": json.dumps(also)})
