"""All that is looked up in a ledger, under a metadata filter."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from crumbsplit.adapters.inputs import Input
from crumbsplit.chunk import Span
from crumbsplit.sync.batches import Load, Saved
from crumbsplit.sync.contents import Contents
from crumbsplit.sync.ledger.connection import Database
from crumbsplit.sync.ledger.keywords import (
    UNLABELLED,
    any_of,
    bm25_scores,
    hashed,
    label_of,
    members,
)
from crumbsplit.sync.pages import has_every_page
from crumbsplit.sync.places import Text
from crumbsplit.sync.rows import Vector, documents_of, starts_of, unpack

Where = Mapping[str, Collection[Any]]  # each key's allowed values
_MOST_COPIES = 10  # rows for each distinct text, on average
_CURRENT = "namespace = :namespace AND state IN ('live', 'lost')"
_AT_ONCE = 200


class Match(NamedTuple):
    number: int
    id: str
    source: str
    text: str
    metadata: dict[str, Any]
    spans: list[Span]
    follows: tuple[str, int, str] | None  # the row before, what to skip, and what to put between
    pages: list[int] | None  # see `RowPlace`. None if an older release did not note its place.


class Lookup:
    """One namespace's current rows that pass a filter. No method tells of any other."""

    def __init__(self, database: Database, namespace: str, where: Where) -> None:
        self._database, self._namespace = database, namespace
        self._allowed = {key: {label_of(key, one) for one in where[key]} for key in where}
        self._text, self._is_all_shown = cache(self._saved_text), cache(self._shows_all)
        self._of_source = lru_cache(1)(self._rows_of)  # a read asks for one source many times
        self._scope: set[int] | None = None
        self.namespaces = [name for (name,) in database.run("SELECT name FROM namespaces")]
        needed = [labels or {"§"} for key, labels in self._allowed.items() if key not in UNLABELLED]
        needed += [{label_of(None, namespace)}] if len(self.namespaces) > 1 else []
        self._narrowing = "".join(f" AND {any_of(labels)}" for labels in needed)

    def keep_to(self, sources: list[str]) -> None:
        """From now on, find only rows of these sources."""
        sql = f"""SELECT number FROM rows INDEXED BY rows_by_source
            WHERE {_CURRENT} AND source IN (SELECT value FROM json_each(:sources))"""
        self._scope = {number for (number,) in self._run(sql, sources=json.dumps(sources))}

    def _in_scope(self, numbers: Iterable[int]) -> list[int]:
        return [number for number in numbers if self._scope is None or number in self._scope]

    def passes(self, metadata: Mapping[str, Any], *, needs_keys: bool = True) -> bool:
        return all(
            any(label_of(key, one) in labels for one in members(metadata[key]))
            if key in metadata
            else not needs_keys
            for key, labels in self._allowed.items()
        )

    def _shows(self, row: Match) -> bool:
        """A row shows only if every page that it draws on does."""
        if not self._allowed:
            return True
        if not self.passes(row.metadata):
            return False
        if row.pages is None:
            return not Input("", row.metadata).is_our_chunk or self._is_all_shown(row.source)
        return all(self._passes_on(row, page) for page in row.pages)

    def _passes_on(self, row: Match, page: int) -> bool:
        """With that page's metadata, and the keys that the splitter added."""
        documents = self._text(row.source)[0].documents
        added = {
            key: row.metadata[key]
            for key in self._allowed
            if key in row.metadata and not any(key in one[1] for one in documents)
        }
        return self.passes(added | documents[page][1])

    def _shows_all(self, source: str) -> bool:
        """Without a source's text, only its rows tell of its pages."""
        rows = [Input("", row.metadata) for row in self._of_source(source)]
        return all(self.passes(row.metadata) for row in rows) and has_every_page(rows)

    def has(self, term: str) -> bool:
        return any(self._matching(any_of([term]), first=1))

    def with_texts(self, texts: Collection[str]) -> list[Match]:
        return list(self._matching(any_of(map(hashed, texts)), first=_AT_ONCE)) if texts else []

    def best(
        self, terms: Sequence[str], count: int, also: list[Match]
    ) -> list[tuple[Match, float]]:
        """The rows of the `count` best distinct texts, and those in `also`, each with its BM25."""
        scores = dict(
            bm25_scores(
                self._database,
                terms,
                self._narrowing,
                [*(self._scope or (row.number for row in also))],
            )
        )
        found, texts = {row.number: row for row in also}, set[str]()
        for row in self._rows(self._in_scope(scores)[: count * _MOST_COPIES], first=count):
            texts.add(row.text)
            if len(texts) > count:
                break
            found[row.number] = row
        return [(row, scores.get(number, 0)) for number, row in found.items()]

    def _matching(self, query: str, first: int) -> Iterator[Match]:
        sql = """SELECT rowid FROM words WHERE words MATCH :query AND rowid > :last
            ORDER BY rowid LIMIT :count"""
        last, count = 0, first
        while found := self._run(sql, query=query + self._narrowing, last=last, count=count):
            yield from self._rows(self._in_scope(number for (number,) in found), count)
            if len(found) < count:
                break
            last, count = found[-1][0], _AT_ONCE * _MOST_COPIES

    def _rows(self, numbers: list[int], first: int) -> Iterator[Match]:
        """In the same order, and read only as far as they are wanted."""
        for at in range(0, len(numbers), first):
            some = numbers[at : at + first]
            condition = "+namespace = :namespace AND number IN (SELECT value FROM json_each(:some))"
            rows = {row.number: row for row in self._select(condition, some=json.dumps(some))}
            yield from (rows[n] for n in some if n in rows and self._shows(rows[n]))

    def _select(self, condition: str, **values: object) -> list[Match]:
        sql = f"""SELECT number, id, source, text, fields, coalesce(place, '[[], null, null]')
            FROM rows LEFT JOIN places USING (number)
            WHERE +state IN ('live', 'lost') AND {condition}"""
        with self._database.decoding():
            return [
                Match(number, id, source, text, json.loads(fields)["metadata"], *json.loads(place))
                for number, id, source, text, fields, place in self._run(sql, **values)
            ]

    def sources(self) -> list[str]:
        """Before the filter. Ask `may_see` of a source before naming it."""
        sql = f"SELECT DISTINCT source FROM rows INDEXED BY rows_by_source WHERE {_CURRENT}"
        return [source for (source,) in self._run(sql)]

    def may_see(self, source: str) -> bool:
        """A page can be read even if its rows are hidden for what they take from another."""
        if not self._allowed:
            sql = f"""SELECT 1 FROM rows INDEXED BY rows_by_source
                WHERE {_CURRENT} AND source = :source LIMIT 1"""
            return bool(self._run(sql, source=source))
        rows = [row for row in self._of_source(source) if self.passes(row.metadata)]
        if any(map(self._shows, rows)):
            return True
        return bool(rows and self.documents(source))

    def is_whole(self, source: str) -> bool:
        """Whether it is one document as it was given, whose lines are the file's."""
        text, _ = self._text(source)
        return len(text.documents) == 1 and not text.is_from_rows

    def documents(self, source: str) -> list[tuple[int, Contents, Load]] | None:
        """A source's documents that may be read: each one's start, contents and batches.

        A splitter may add a key to the rows that their document lacks, so all of them must pass.
        """
        (_, documents, is_from_rows, _, _, saved), load = self._text(source)
        if not saved:
            return None
        contents = [Contents(*one) for one in saved]
        starts = starts_of(one.length for one in contents)
        verdicts: dict[int, bool] = {}
        for row in self._of_source(source) if self._allowed else ():
            first, end = documents_of(row.spans, starts) if row.spans else (0, len(documents))
            for at in range(first, end):
                passes = self._passes_on(row, at) if at > first else self.passes(row.metadata)
                verdicts[at] = verdicts.get(at, True) and (
                    self._shows(row) if is_from_rows else passes
                )
        return [
            (starts[at], contents[at], load)
            for at, (_, metadata, _) in enumerate(documents)
            if verdicts.get(at, True) and self.passes(metadata, needs_keys=at not in verdicts)
        ]

    def _saved_text(self, source: str) -> tuple[Text, Load]:
        sql = "SELECT rowid FROM texts WHERE namespace = :namespace AND source = :source"
        if not (found := self._run(sql, source=source)):
            return Text({}, []), partial(self._batch, b"", 0)
        with self._database.decoding():
            blob = self._database.blob("texts", "text", found[0][0])
            text, start = Text.parse(blob)
        return text, partial(self._batch, blob, start)

    def _batch(self, blob: Any, start: int, batch: Saved) -> Any:
        with self._database.decoding():
            return json.loads(blob[start + batch[1] : start + batch[2]])

    def vectors(self) -> Iterator[tuple[str, Vector]]:
        """Each row's text and vector, before the filter: a search checks its hits."""
        sql = f"""SELECT number, text, vector FROM rows NOT INDEXED JOIN vectors USING (key)
            WHERE {_CURRENT} AND number > :last ORDER BY number LIMIT {_AT_ONCE}"""
        last = 0
        while found := self._run(sql, last=last):
            with self._database.decoding():
                last, batch = found[-1][0], [(text, unpack(vector)) for _, text, vector in found]
            yield from batch

    def _rows_of(self, source: str) -> list[Match]:
        return self._select("namespace = :namespace AND source = :source", source=source)

    def _run(self, sql: str, **values: object) -> list[Any]:
        return self._database.run(sql, {"namespace": self._namespace, **values})
