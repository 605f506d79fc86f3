"""`Library`: search a ledger's rows, and read its sources."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from crumbsplit.errors import CrumbsplitError, LimitError, OptionError, check_int, check_type
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.source import storable
from crumbsplit.packing.citations import Adjacency, read_adjacency
from crumbsplit.passages.hits import (
    ALSO_IN,
    CITATION,
    PARTIAL,
    Candidate,
    Hit,
    LinkFunction,
    Passage,
    citation,
    join,
)
from crumbsplit.passages.scoring import Reranker
from crumbsplit.passages.selection import (
    DEFAULT_BUDGET,
    DEFAULT_FLOOR,
    check_functions,
    check_request,
    checked_hits,
    choose,
    context_length,
    rank,
)
from crumbsplit.search.ranking import ranked_rows
from crumbsplit.search.reading import (
    Part,
    Section,
    SourceText,
    address_readings,
    fitting_sections,
    listing,
)
from crumbsplit.sync.ledger.database import read_database
from crumbsplit.sync.ledger.lookup import Lookup, Match
from crumbsplit.sync.report import SyncError
from crumbsplit.sync.rows import plain_metadata

MAX_QUESTION = 20_000  # characters
ADDRESS, NOT_SHOWN, RUNS_INTO = "address", "not_shown", "runs_into"

_MORE = "More sections:"
_ENTRY_SIZE, _MARKS_SIZE = 100, 30  # about what an entry of `more` takes, and a citation's marks
_LONGEST_MISSING = 200
_MOST_NAMED = 3


@dataclass(frozen=True, slots=True)
class Found:
    """What `Library.search` gives. As a string, it is what a model should see.

    Attributes:
        passages: Best first. Each one's metadata has its `citation`, `source` and lines, the
            `address` to read it at, and in `not_shown` how much of its section is in no passage.
        more: The next best sections.
        missing_words: The question's words, versions and quoted phrases that no row has.
        unread: Files that were not read, and so may have those words. The command fills it.
        is_narrowed: Whether `where` or `path` may have kept documents out of the search.
        is_path_empty: Whether `path` matches no source that may be seen.
    """

    passages: list[Passage]
    more: list[Section]
    missing_words: list[str]
    unread: list[str] = field(default_factory=list)
    is_narrowed: bool = False
    is_path_empty: bool = False

    def __str__(self) -> str:
        parts = [_heading(one.metadata) + one.text for one in self.passages] or ["Nothing found."]
        if self.is_path_empty:
            parts.append("The path matches no searchable document: try another, or none.")
        elif self.missing_words:
            missing = ", ".join(self.missing_words)[:_LONGEST_MISSING]
            scope = " that was searched" if self.is_narrowed or self.unread else ""
            parts.append(f"Words that are in no document{scope}: {missing}")
        if self.unread and (self.missing_words or not self.passages):
            parts.append(f"Files that were not read ({len(self.unread):,}): {_some(self.unread)}")
        return JOINT.join(parts) + listing(_MORE, self.more)


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def _heading(metadata: Mapping[str, Any]) -> str:
    first, last, notes = metadata.get("start_line"), metadata.get("end_line"), []
    if first and last and "#page=" not in metadata[CITATION]:  # a PDF has no lines to go to
        notes.append(f"line {first}" if first == last else f"lines {first}-{last}")
    if left := metadata.get(NOT_SHOWN):
        notes.append(f"{left:,} more characters")
    for key, words in ((RUNS_INTO, "runs into"), (ALSO_IN, "also in")):
        if names := metadata.get(key):
            notes.append(f"{words} {_some(names)}")
    return f"[{metadata[ADDRESS]}]" + (f" ({'; '.join(notes)})\n" if notes else "\n")


@dataclass(frozen=True)
class Library:
    """Searches and reads what a sync has put in its ledger. Threads can share one.

    Args:
        ledger: The file that `SyncedIndex` keeps.
        where: A metadata filter: for each key a value, or a list of the values that are allowed.
        link: Turns a source into the address that a citation starts with.
        reranker: A function from a question and 20 texts to their scores.
    """

    ledger: str | PathLike[str]
    _: KW_ONLY
    namespace: str = "default"
    where: Mapping[str, Any] | None = None
    link: LinkFunction | None = None
    reranker: Reranker | None = None

    def __post_init__(self) -> None:
        check_type("namespace", self.namespace, str)
        check_functions(self.link, self.reranker)
        object.__setattr__(self, "ledger", Path(self.ledger).expanduser().absolute())
        object.__setattr__(self, "where", _checked_where(self.where))

    def search(
        self,
        question: str,
        *,
        path: str | None = None,
        hits: Iterable[tuple[str, Mapping[str, Any]]] | None = None,
        only_hits: bool = True,
        budget: int = DEFAULT_BUDGET,
        more: int = 5,
        floor: float = DEFAULT_FLOOR,
    ) -> Found:
        """The passages that best answer a question, and where to read on.

        Args:
            path: Search only the sources in this folder, or those that match this glob.
            hits: A vector store's hits for the question, each a text and its metadata, best first.
            only_hits: Tell of no row but those in `hits`, so that the store's filter holds.
                If it has none, `False` lets keywords add rows.
            budget: A hard limit on the characters of the result, as a string.
            more: How many further sections to list.
            floor: Rows under this share of the best score give no passage.
        """
        check_request(question, budget, floor)
        check_question(question)
        check_int("more", more, least=0)
        given = checked_hits(hits or (), None)
        only_hits = only_hits and hits is not None
        check_type("path", "" if path is None else path, str)
        with self._lookup() as lookup:
            is_path_empty = False
            if path:
                within = list(filter(path_matcher(path), lookup.sources()))
                lookup.keep_to(within)
                is_path_empty = not (only_hits or any(map(lookup.may_see, within)))
            rows, scores, missing = ranked_rows(lookup, question, given, only_hits)
            candidates = rank(question, list(map(_hit, rows)), self.reranker, scores)
            placing = _Placing(lookup, rows, self.link, only_hits)
            by_rank = {one.rank: one for copies in candidates for one in copies}
            room = budget - min(more * _ENTRY_SIZE, budget // 16)
            while True:  # a passage's first line is known only once it is chosen
                passages = choose(question, candidates, max(room, 1), floor, _size, self.link)
                parts = [part for one in passages for part in placing.parted(one, by_rank)]
                parts.sort(key=lambda part: (-part.score, part.best))
                cited = placing.cited(parts, budget)
                found = Found(cited, [], missing, [], bool(path or self.where), is_path_empty)
                if (excess := len(str(found)) - budget) <= 0:
                    break
                if room <= 1:
                    raise OptionError(f"A budget of {budget:,} leaves no room for text: raise it.")
                room = min(room, sum(map(_size, passages))) - excess
            others = placing.sections([copies[0].rank for copies in candidates], found.passages)
            return replace(found, more=fitting_sections(_MORE, list(islice(others, more)), -excess))

    def read(self, address: str, *, budget: int = DEFAULT_BUDGET) -> Part:
        """A section with its subsections, as written, or as much of that as fits the budget.

        Args:
            address: A citation, a source, or the `next` of an earlier part.
        """
        check_type("address", address, str)
        check_int("budget", budget, least=1)
        address = storable(address.strip()[:MAX_QUESTION])
        with self._lookup() as lookup:
            tried, text_of = [], cache(partial(_text, lookup, self.link))
            for source, fragment, offset in self._readings(lookup, address):
                if not (text := text_of(source)):
                    raise CrumbsplitError(
                        f"The ledger does not have the text of {source!r} yet, since an older "
                        "release wrote it: sync once more, which embeds nothing that it has."
                    )
                if text.is_empty:
                    continue
                if part := text.find(fragment, offset):
                    return text.read(part, offset, budget)
                tried.append((text, fragment[:200]))
            nearest = [one for text, fragment in tried for one in text.nearest(fragment)]
            nearest = nearest or self._nearest_sources(lookup, address.partition("#")[0][-200:])
        hint = (
            f"The nearest are: {', '.join([*dict.fromkeys(nearest)][:5])}"
            if nearest
            else "Search for one."
        )
        raise CrumbsplitError(f"There is nothing to read at {address[:200]!r}. {hint}")

    def _readings(self, lookup: Lookup, address: str) -> Iterator[tuple[str, str, int | None]]:
        """The sources that an address may mean, each with the fragment and offset that are left."""
        if lookup.may_see(address):  # a name may hold a "#" of its own
            yield address, "", None
        is_bracketed = address.startswith("[") and address.endswith("]")  # as search prints it
        parts = [
            reading
            for one in dict.fromkeys([address, address[1:-1] if is_bracketed else address])
            for reading in address_readings(one)
        ]
        for path, fragment, offset in parts:
            names = dict.fromkeys([unquote(path), path, path.removeprefix("./")])
            yield from ((name, fragment, offset) for name in names if lookup.may_see(name))
        for source in lookup.sources():
            cited = [citation(Hit("", {}, source), link) for link in (self.link, None)]
            forms = {
                normalize("NFC", one) for one in (source, *(c.partition("#")[0] for c in cited))
            }
            for path, fragment, offset in parts:
                if normalize("NFC", path.removeprefix("./")) in forms and lookup.may_see(source):
                    yield source, fragment, offset

    def _nearest_sources(self, lookup: Lookup, path: str) -> list[str]:
        sources = {citation(Hit("", {}, one), self.link): one for one in lookup.sources()}
        ranked = get_close_matches(path, sources, len(sources) or 1, 0.3)
        return list(islice((one for one in ranked if lookup.may_see(sources[one])), 5))

    @contextmanager
    def _lookup(self) -> Iterator[Lookup]:
        with read_database(Path(self.ledger)) as database:
            lookup = Lookup(database, self.namespace, self.where or {})
            if lookup.namespaces and self.namespace not in lookup.namespaces:
                raise SyncError(
                    f"The ledger {self.ledger} has no namespace {self.namespace!r}: give the one "
                    "that the sync used. `crumbsplit status` lists them."
                )
            yield lookup


def check_question(question: str) -> None:
    check_type("question", question, str)
    if not question.strip():
        raise CrumbsplitError("The question is blank: give some words to search for.")
    if len(question) > MAX_QUESTION:
        raise LimitError(
            f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION:,}: "
            "search for its main words."
        )


def path_matcher(path: str) -> Callable[[str], bool]:
    """Tests whether a source is a file, folder or glob, or lies below it. `*` crosses folders."""

    def plain(name: str) -> str:
        return normalize("NFC", name).replace("\\", "/").removeprefix("./").rstrip("/") + "/"

    # An address escapes its spaces, and a name such as "[id]" is also itself.
    folders = tuple(plain(one).removeprefix("./") for one in (path, unquote(path)))
    globs = {f"{glob}*" for one in folders for glob in (one, one.replace("**/", ""))}
    return lambda source: (
        (name := plain(source)).startswith(folders) or any(fnmatchcase(name, g) for g in globs)
    )


def _checked_where(where: object) -> dict[str, list[Any]]:
    if not isinstance(where, Mapping | None):
        raise TypeError("where must be a dict, as in {'version': 'v2'}.")
    allowed = {
        k: list(v) if isinstance(v, list | tuple | Set) else [v] for k, v in (where or {}).items()
    }
    checked: dict[str, list[Any]] = plain_metadata("where", allowed)
    if any(isinstance(value, dict | list) for values in checked.values() for value in values):
        raise OptionError("where has no operators: give each key a value, or a list of values.")
    return checked


def _text(lookup: Lookup, link: LinkFunction | None, source: str) -> SourceText | None:
    saved = lookup.documents(source)
    return None if saved is None else SourceText(source, saved, link)


def _hit(row: Match) -> Hit:
    follows, skip, glue = row.follows or ("", 0, "")
    adjacency = read_adjacency(row.text, row.metadata) or Adjacency(row.id, follows, 0, skip, glue)
    return Hit(row.text, row.metadata, row.source, adjacency)


def _size(passage: Passage) -> int:
    return len(passage.text) + len(passage.metadata[CITATION]) + _MARKS_SIZE


class _Placing:
    """Finds rows in their sources. A source is loaded only once one of its rows is to be shown."""

    def __init__(
        self, lookup: Lookup, rows: list[Match], link: LinkFunction | None, only_hits: bool
    ) -> None:
        self._lookup, self._rows, self._link, self._only_hits = lookup, rows, link, only_hits
        self._text_of: Callable[[str], Any] = cache(partial(_text, lookup, link))

    def _spans(self, at: int) -> list[tuple[int, int]]:
        text: SourceText | None = self._text_of(self._rows[at].source)
        return text.spans_of(self._rows[at].spans) if text else []

    def parted(self, passage: Passage, by_rank: Mapping[int, Candidate]) -> list[Passage]:
        """A row that starts after the end of a passage's section starts a new passage."""
        runs, end = list[list[Candidate]](), 0
        for at in passage.ranks:
            if not (spans := self._spans(at)):
                return [passage]
            if not runs or spans[0][0] >= end:
                runs.append([])
                end = self._text_of(self._rows[at].source).end_of_section(spans[0][0])
            runs[-1].append(by_rank[at])
        return [join(run, self._link) for run in runs] if len(runs) > 1 else [passage]

    def _lines(self, passage: Passage) -> dict[str, int]:
        first, last = (self._rows[passage.ranks[at]] for at in (0, -1))
        if not (first.spans and last.spans and self._lookup.is_whole(first.source)):
            return {}
        text: SourceText = self._text_of(first.source)
        return {
            "start_line": text.line_at(first.spans[0][0]),
            "end_line": text.line_at(last.spans[-1][1] - 1),
        }

    def cited(self, passages: list[Passage], budget: int) -> list[Passage]:
        """Each with an address that `read` knows, and how much of that section is not shown."""
        cited = []
        for passage in passages:
            source, own = self._rows[passage.best].source, dict[str, Any]()
            known: dict[str, Any] = {"source": source, "start_line": None, "end_line": None}
            known[ADDRESS] = passage.metadata[CITATION]
            if spans := self._spans(passage.ranks[0]):
                text, start = self._text_of(source), spans[0][0]
                left = self._left(passage.best, start, passages)
                shown = start, (self._spans(passage.ranks[-1]) or spans)[-1][1]
                if PARTIAL in passage.metadata:
                    content = passage.text[context_length(_hit(self._rows[passage.best])) :]
                    left, shown = left - len(content), text.narrowed(*shown, content)
                own = self._lines(passage) | {
                    CITATION: text.section_at(start).address,
                    ADDRESS: text.address_of(*shown, budget),
                    RUNS_INTO: text.sections_after(*shown),
                    NOT_SHOWN: max(left, 0),
                }
            cited.append(replace(passage, metadata=known | passage.metadata | own))
        return cited

    def sections(self, ranks: list[int], passages: list[Passage]) -> Iterator[Section]:
        """The sections to read next: any that a passage leaves unfinished, then other rows'."""
        shown = [at for one in passages for at in one.ranks]
        seen = {one.metadata[CITATION] for one in passages}
        for at in dict.fromkeys(shown + ranks):
            if spans := self._spans(at):
                text, end = self._text_of(self._rows[at].source), spans[-1][1] - 1
                offset = end if at in shown else spans[0][0]
                section = text.section_at(offset)
                if section.address not in seen:
                    seen.add(section.address)
                    if self._only_hits:
                        section = replace(section, size=self._left(at, offset, []))
                    if at not in shown or self._left(at, end, passages):
                        yield section

    def _left(self, at: int, offset: int, passages: list[Passage]) -> int:
        """How much of the section at an offset of this row's source the passages leave out."""
        text: SourceText = self._text_of(self._rows[at].source)
        shown = self._shown(at, (n for p in passages if PARTIAL not in p.metadata for n in p.ranks))
        left = text.not_shown(offset, shown)
        if self._only_hits:  # text that is in no hit is not counted
            left -= text.not_shown(offset, self._shown(at, range(len(self._rows))))
        return left

    def _shown(self, at: int, ranks: Iterable[int]) -> list[tuple[int, int]]:
        """What these rows show of this row's source."""
        same = [other for other in ranks if self._rows[other].source == self._rows[at].source]
        return [span for other in same for span in self._spans(other)]
