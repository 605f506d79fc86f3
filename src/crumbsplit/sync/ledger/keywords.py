"""The keyword index.

FTS5 holds each row's words, those of its headings and file name, and its labels: a hash of its
namespace, of its text, and of each of its metadata's values. So a filter narrows a search inside
the index. Each row that comes out is checked against the filter once more.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate
from pathlib import PureWindowsPath

from crumbsplit.adapters.inputs import BREADCRUMBS
from crumbsplit.chunk import CITATION_KEYS
from crumbsplit.packing.draft import SEPARATOR
from crumbsplit.sync.ledger.connection import Database
from crumbsplit.words import keywords, unaccented

# These differ from row to row, so labels for them would only swell the index.
UNLABELLED = frozenset(CITATION_KEYS) | {
    *("anchor", "breadcrumbs", "content_md5"),
    *("start_line", "end_line", "start_index", "end_index", "page_end"),
}
_MOST_TERMS = 48  # of a question, the rarest
_MOST_SCORED = 4000  # about so many rows are scored: those with the rarest terms
_AT_ONCE = 200
_UNACCENTED_WEIGHT = 0.3  # so that the word as it was typed comes first
_HEADING_WEIGHT = 0.25  # against 1 for the text, whose context line has the headings too


def update_words(database: Database) -> None:
    """Bring the index up to the rows. New rows always have the highest numbers."""
    if database.run("SELECT 1 FROM unindexed LIMIT 1"):
        database.run("DELETE FROM words WHERE rowid IN unindexed")
        database.run("DELETE FROM unindexed")
        # A deleted word stays in the index's pages until they are merged. FTS5's `secure-delete`
        # would spare the merge, but SQLite before 3.42 could then no longer read the index.
        database.run("INSERT INTO words (words) VALUES ('optimize')")
    ((last,),) = database.run("SELECT rowid FROM words ORDER BY rowid DESC LIMIT 1") or [(0,)]
    sql = """SELECT number, namespace, source, text, fields FROM rows
        WHERE number > ? ORDER BY number LIMIT ?"""
    insert = "INSERT INTO words (rowid, text, unaccented, heading, labels) VALUES (?, ?, ?, ?, ?)"
    while rows := database.run(sql, [last, _AT_ONCE]):
        with database.decoding():
            values = [(number, *_columns(*row)) for number, *row in rows]
        database.run_each(insert, values)
        last = rows[-1][0]


def _columns(namespace: str, source: str, text: str, fields: str) -> tuple[str, ...]:
    metadata = json.loads(fields)["metadata"]
    labels = [label_of(None, namespace), hashed(text)]
    for key, value in metadata.items():
        if key not in UNLABELLED:
            labels += [label_of(key, member) for member in members(value)]
    terms, heading = keywords(text), keywords(heading_path(source, metadata))
    return terms, unaccented(f"{terms} {heading}"), heading, " ".join(labels)


def heading_path(source: str, metadata: Mapping[str, object]) -> str:
    """The file's name, and then a row's headings."""
    name = PureWindowsPath(source).stem  # which knows both kinds of slash
    path = metadata.get(BREADCRUMBS)
    return f"{name}{SEPARATOR}{path}" if path else name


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
    database: Database, terms: Sequence[str], narrowing: str, also: list[int]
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
    sql = """SELECT rowid, -bm25(words, 1, :unaccented, 1, 0) FROM words WHERE words MATCH :query
        AND +rowid IN (SELECT rowid FROM words WHERE words MATCH :leading
            UNION ALL SELECT value FROM json_each(:also))"""
    values = {
        "leading": any_of(leading) + narrowing,
        "also": json.dumps(also),
        "unaccented": _UNACCENTED_WEIGHT,
    }
    scores = defaultdict[int, float](float)
    # Each field is scored alone, since a word that is common in the text may be rare in headings.
    for columns, weight in (("{text unaccented}", 1), ("heading", _HEADING_WEIGHT)):
        query = f"{columns}: {any_of(weighed)}{narrowing}"
        for number, score in database.run(sql, values | {"query": query}):
            scores[number] += weight * score
    return sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))
