"""Read rows back from a store, and say what that proves. It writes nothing, and never waits.

A fetch by id shows every row. A store that cannot fetch is searched with a row's saved vector,
which shows that row and its neighbours. A store that fails at both gives `None`.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import mul
from typing import Literal

from crumbsplit.sync.ledger.namespace import Ledger
from crumbsplit.sync.rows import Entry, Vector
from crumbsplit.sync.store import Store, StoredRow

# "undeleted": the search for this row also gave one that was deleted.
Verdict = Literal["found", "unsure", "missing", "wrong", "undeleted"]
Matches = dict[str, list[StoredRow]]  # by the id of the row

_HITS = (100, 10)  # the second is for a store that refuses the first
_TIE = 0.999  # the cosine above which rounding may decide the order of two rows
_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[T ])")


class Reader:
    def __init__(self, ledger: Ledger, store: Store) -> None:
        self._ledger, self._store = ledger, store
        self.error: Exception | None = None  # why the last look gave `None`, if a call failed
        self._shows_ids = False  # a row came back under its id
        self.fetches: bool | None = None  # whether a fetch gives rows that are there
        self.undeleted: set[str] = set()  # remembered deletions that came back
        self.lost_keys: set[str] = set()  # of the metadata of rows that came back
        self._keeps_nothing: bool | None = None  # of the metadata, by a search
        self.without_ids: set[str] = set()  # rows that may be there under an id we never learnt
        self._ranked_first: set[str | None] = set()  # texts that their own vectors put first

    def look(
        self, entries: list[Entry], searches: int, *, is_audit: bool = False
    ) -> dict[str, Verdict] | None:
        """Look for rows that should be there. One that no search reached gets no verdict.

        An audit also notices remembered deletions among the hits of its searches.
        """
        fetched = self.fetch(entries)
        if fetched == {} and not self.fetches and self._search_finds(entries[0]):
            # Either the row has only just shown, or this store's fetch never finds anything.
            fetched = self.fetch(entries) or None
            self.fetches = bool(fetched)
        if fetched is None:
            return self._look_by_search(entries, searches, is_audit)
        return {entry.id: self._verdict(entry, fetched.get(entry.id, [])) for entry in entries}

    def fetch(self, entries: list[Entry]) -> Matches | None:
        if self.fetches is False:
            return None
        self.error = None
        found: Matches = {}
        # Asks again for the rest, since some stores give a limited number of rows at a time.
        while rest := [entry for entry in entries if entry.id not in found]:
            try:
                hits = self._store.fetch([self._store.id_of(entry) for entry in rest])
            except Exception as error:
                self._failed(error)
                return None
            matches = self._match(rest, hits)
            if not matches and any(hit.id is None for hit in hits):
                # Neither ids nor texts tell which rows these are, so ask for each alone.
                if len(rest) == 1:
                    return found | {rest[0].id: hits}
                return found | {k: v for one in rest for k, v in (self.fetch([one]) or {}).items()}
            if not matches:
                break
            found |= matches
            self.fetches = True
        return found

    def copies(self, entries: list[Entry], searches: int) -> dict[str, int] | None:
        """How often the store shows rows that are to go. One that no search reached is left out."""
        has_ids = self.without_ids.isdisjoint(entry.id for entry in entries)
        if has_ids and (fetched := self.fetch(entries)) is not None:
            return {entry.id: len(fetched.get(entry.id, [])) for entry in entries}
        copies: dict[str, int] = {}
        for entry in entries[:searches]:
            if (result := self._search(entry)) is None:
                return None
            hits, is_all = result
            matches = self._match(entries, hits)
            for other in entries:
                same = matches.get(other.id, [])
                if any(self._has_id_of(other, hit) for hit in same):
                    copies[other.id] = 1
                elif is_all or (other is entry and len(same) < len(hits)):
                    extra = len(same) - self._lookalikes(other, same)
                    copies[other.id] = max(copies.get(other.id, 0), extra)
        return copies

    def _verdict(self, entry: Entry, hits: list[StoredRow]) -> Verdict:
        if hits and (lost := _lost_keys(entry, hits[0])) and self._proves_loss(entry, hits[0]):
            self.lost_keys.update(lost)
            return "wrong"
        return _verdict(entry, hits)

    def _proves_loss(self, entry: Entry, hit: StoredRow) -> bool:
        """Whether the keys that a hit lacks are gone from the store.

        Some stores fetch no metadata, so a hit with none counts only if a search gives none either.
        """
        if _has_metadata(entry, hit):
            return True
        if self._keeps_nothing is None:
            hits = [one for one in (self._search(entry) or ([], False))[0] if one.text]
            self._keeps_nothing = bool(hits) and not any(_has_metadata(entry, one) for one in hits)
        return self._keeps_nothing

    def _look_by_search(
        self, entries: list[Entry], searches: int, is_audit: bool
    ) -> dict[str, Verdict] | None:
        verdicts: dict[str, Verdict] = {}
        misses, searched = [], 0
        for entry in entries:
            needs_second = searched == len(self._ranked_first) == 1  # for `_would_outrank`
            if (entry.id in verdicts and not needs_second) or searched == searches:
                continue
            if (result := self._search(entry)) is None:
                return None
            searched += 1
            hits, is_all = result
            matches = self._match(entries, hits)
            for other in entries:
                if other.id in matches and other.id not in verdicts:
                    verdicts[other.id] = self._verdict(other, matches[other.id][:1])
            if entry.id not in matches:
                misses.append((entry, hits, is_all))
            elif hits[0] in matches[entry.id] and len(self._ranked_first) < 2:
                self._ranked_first.add(hits[0].text)
            if is_audit and (back := {self._deleted.get(_plain(hit.id)) for hit in hits} - {None}):
                self.undeleted.update(map(str, back))
                verdicts.setdefault(entry.id, "unsure")
                if verdicts[entry.id] == "found":
                    verdicts[entry.id] = "undeleted"
        for entry, hits, is_all in misses:
            if verdicts.get(entry.id, "unsure") == "unsure":
                is_proof = is_all or self._would_outrank(entry, hits)
                verdicts[entry.id] = "missing" if is_proof else "unsure"
        return verdicts

    def _search(self, entry: Entry) -> tuple[list[StoredRow], bool] | None:
        """The hits, and whether they are all that the store has.

        Fewer than were asked for are all, unless their number is round, and so may be a limit of
        the store's own: pgvector's HNSW index gives 40 at most.
        """
        for count in _HITS if entry.vector else ():
            try:
                hits = self._store.search(entry.vector, count)
            except Exception as error:
                self._failed(error)
            else:
                return hits, not hits or (len(hits) < count and len(hits) % 10 != 0)
        return None

    def _search_finds(self, entry: Entry) -> bool:
        hits, _ = self._search(entry) or ([], False)
        same = self._match([entry], hits).get(entry.id, [])
        return any(hit.id is None or self._has_id_of(entry, hit) for hit in same)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, NotImplementedError):
            self.error = error

    def _has_id_of(self, entry: Entry, hit: StoredRow) -> bool:
        return _plain(hit.id) in (_plain(entry.id), _plain(self._store.id_of(entry)))

    def _match(self, entries: list[Entry], hits: list[StoredRow]) -> Matches:
        """A row is known by its id, else by its text and metadata."""
        by_id, by_text = defaultdict(list), defaultdict(list)
        for hit in hits:
            by_id[_plain(hit.id)].append(hit)
        matches = {
            entry.id: same
            for entry in entries
            if (same := by_id.get(_plain(self._store.id_of(entry))) or by_id.get(_plain(entry.id)))
        }
        self._shows_ids |= bool(matches)
        for hit in hits if len(matches) < len(entries) else ():
            by_text[_words(hit.text)].append(hit)
        for entry in entries:
            is_id_enough = self._shows_ids and entry.store_id is not None
            if entry.id not in matches and entry.row.text and not is_id_enough:
                same = [h for h in by_text.get(_words(entry.row.text), []) if agrees(entry, h)]
                matches |= {entry.id: same} if same else {}
        return matches

    def _lookalikes(self, entry: Entry, hits: list[StoredRow]) -> int:
        """How many rows that stay in the store could be these hits."""
        twins = self._ledger.twins(entry) if hits else []
        return sum(any(agrees(twin, hit) for hit in hits) for twin in twins)

    def _would_outrank(self, entry: Entry, hits: list[StoredRow]) -> bool:
        """Whether the row, if it were there, would surely be among these hits."""
        if not self._ranked_first - {hits[0].text}:
            return False  # nothing shows that this store ranks by the vector at all
        if any(_words(hit.text) == _words(entry.row.text) for hit in hits):
            return False
        own = _dot(entry.vector, entry.vector)
        products = []
        for hit in hits:
            if other := self._ledger.vector_of(str(hit.id), hit.text or ""):
                products.append(_dot(entry.vector, other))
                if products[-1] >= _TIE * math.sqrt(own * _dot(other, other)):
                    return False
        # Ranked by dot product, longer vectors can all come before the row's own.
        return not products or min(products) < _TIE * own

    @cached_property
    def _deleted(self) -> dict[str, str]:
        return {
            _plain(id): entry.id
            for entry in self._ledger.deletions(is_due=False)
            for id in (entry.id, self._store.id_of(entry))
        }


def agrees(entry: Entry, hit: StoredRow) -> bool:
    return not any(_contradictions(entry, hit))


def _contradictions(entry: Entry, hit: StoredRow) -> Iterator[tuple[str, str]]:
    """Our value and the store's, where they plainly differ.

    Stores add and drop keys, change types, spell dates anew, and set keys such as `_id`.
    """
    for key, ours in entry.row.fields["metadata"].items():
        theirs = hit.metadata.get(key)
        if ours != theirs and type(ours) in (str, int, bool) and type(theirs) is type(ours):
            values = _words(str(ours)), _words(str(theirs))
            if values[0] != values[1] and not (key.startswith("_") or _DATE.match(str(ours))):
                yield values


def _has_metadata(entry: Entry, hit: StoredRow) -> bool:
    return any(hit.metadata.get(key) is not None for key in entry.row.fields["metadata"])


def _lost_keys(entry: Entry, hit: StoredRow) -> list[str]:
    """Stores may drop empty values and NaN, respell keys, and flatten mappings."""
    ours = entry.row.fields["metadata"]
    absent = [key for key, value in ours.items() if hit.metadata.get(key) is None]
    if not absent:
        return []
    held = [_letters(key) for key, value in hit.metadata.items() if value is not None]
    return [
        key
        for key in absent
        if ours[key] not in (None, "", [], {}) and ours[key] == ours[key] and key != "_id"
        if _letters(key) not in held
        if not (isinstance(ours[key], dict) and any(k.startswith(_letters(key)) for k in held))
    ]


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, key)).lower()


def _verdict(entry: Entry, hits: list[StoredRow]) -> Verdict:
    if not hits:
        return "missing"
    text, row = hits[0].text, entry.row
    is_doubled = hits[0].id is not None and [hit.id for hit in hits].count(hits[0].id) > 1
    is_same = not text or text == row.text or _words(text) in map(_words, (row.text, row.embedded))
    is_cut = any(
        theirs and ours.startswith(theirs) for ours, theirs in _contradictions(entry, hits[0])
    )
    return "found" if is_same and not (is_doubled or is_cut) else "wrong"


def _plain(id: object) -> str:
    """Some stores give a UUID back without its hyphens, or in capitals."""
    return str(id).replace("-", "").lower()


def _words(text: str | None) -> str:
    """A store may trim a text, drop its NULs, or normalise its white space and accents."""
    return "".join(unicodedata.normalize("NFC", text or "").replace("\0", "").split())


def _dot(one: Vector, other: Vector) -> float:
    return float(sum(map(mul, one, other)))
