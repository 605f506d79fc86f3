"""A folder's own ledger, which the command keeps in the user's cache folder."""

import hashlib
import json
import logging
import os
import re
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from functools import partial
from heapq import nlargest
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from platformdirs import user_cache_path

from crumbsplit.adapters.settings import resolve
from crumbsplit.corpus.files import (
    CONVERTIBLE,
    SUFFIXES,
    InputFile,
    check_encoding,
    check_size,
    find_inputs,
    read_input,
)
from crumbsplit.errors import CrumbsplitError
from crumbsplit.options import options_for_model
from crumbsplit.passages.scoring import DEFAULT_CANDIDATES
from crumbsplit.plain.choice import ASCIIDOC, RESTRUCTURED
from crumbsplit.search.library import Library, path_matcher
from crumbsplit.sync.embedding import Model
from crumbsplit.sync.index import Index
from crumbsplit.sync.ledger.database import read_database
from crumbsplit.sync.ledger.lookup import Lookup
from crumbsplit.sync.report import DamageError, SyncError
from crumbsplit.sync.run import Flags
from crumbsplit.sync.sources import LazySource, Splitter

logger = logging.getLogger("crumbsplit")

_CONVERTED = (".docx", ".pdf", ".pptx", ".xlsx", ".xls", ".html", ".htm", ".epub", ".ipynb")
_TEXT = (*SUFFIXES, *RESTRUCTURED, *ASCIIDOC)
DOCUMENTS = _TEXT + _CONVERTED
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|mp[34]|webm|ogg|woff2?|ttf)\Z", re.I)
_NO_MODEL = "none"
_WAIT_SECONDS = 10


class _TextFile(LazySource):
    _is_costly: ClassVar[bool] = False


def cache_folder() -> Path:
    return user_cache_path("crumbsplit", appauthor=False, ensure_exists=True)


class Folder:
    """`model` names a local embedding model, whose vectors then join the keywords.

    Commands with any flags share the folder's one ledger, in which each model has a namespace.
    """

    def __init__(
        self,
        path: Path,
        model: str | None,
        exclude: list[str],
        encoding: str | None,
        no_ignore: bool = False,
        include: Sequence[str] = (),
    ) -> None:
        check_encoding(encoding)
        self._path, self._exclude, self._encoding = path, exclude, encoding
        self._no_ignore, self._include = no_ignore, include
        self._prefix = path.as_posix().rstrip("/") + "/"
        key = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]
        self._home = cache_folder() / "search" / key
        self._notes = self._home / "notes"  # what went wrong in converting a version of a file
        self._ledger, name = self._home / "index.db", model or _NO_MODEL
        self._library = Library(self._ledger, namespace=name)
        options: dict[str, Any] = {"preset": "retrieval", "add_citations": True}
        self._model: Any = None
        if model:
            from crumbsplit.local_model import LocalModel

            self._model, options = LocalModel(model), options_for_model(model, None, options)
        embedder = Model(self._model, "embed_documents", "embed_documents") if model else None
        self._index = Index[Any, None, Splitter](self._ledger, embedder, name, name)
        self._splitter = Splitter(resolve(options))

    @contextmanager
    def up_to_date(self, show_progress: bool) -> Iterator[tuple[Library, list[str], list[str]]]:
        """The library, the files that it lacks in whole or part, and those that need a converter.

        Other commands wait until the block ends, so it sees only what its own flags let in.
        """
        self._prepare_cache()
        with closing(sqlite3.connect(self._home / "lock", timeout=_WAIT_SECONDS)) as lock:
            while not _take(lock):
                logger.warning("Waiting for another command, which is indexing %s.", self._path)
            yield self._library, *self._update(show_progress)

    def _prepare_cache(self) -> None:
        private = self._home.parent
        private.mkdir(0o700, parents=True, exist_ok=True)
        private.chmod(0o700)
        self._notes.mkdir(parents=True, exist_ok=True)
        # Release 0.4 kept an index here for each set of flags, and none says which folder it is of.
        for old in private.glob("*.db*"):
            old.unlink(missing_ok=True)

    def _update(self, show_progress: bool) -> tuple[list[str], list[str]]:
        others: list[str] = []
        found = find_inputs(
            [self._path],
            self._include,
            self._exclude,
            suffixes=DOCUMENTS if find_spec("markitdown") else _TEXT,
            others=others,
            follow_links=False,
            obey_ignore_files=not self._no_ignore,
        )
        notes: dict[str, Path] = {}
        by_name = {item.source.removeprefix(self._prefix): item for item in found}
        sources = [one for name in by_name if (one := self._source(name, by_name[name], notes))]
        for stale in set(self._notes.iterdir()).difference(notes.values()):
            stale.unlink()
        is_slow = self._model is not None or not self._ledger.exists()
        with self._only(sources):
            try:
                failed = self._sync(sources, show_progress and is_slow)
            except DamageError:
                logger.warning("The index %s was damaged, and is being built again.", self._ledger)
                self._delete_ledger()
                failed = self._sync(sources, show_progress)
        unread = by_name.keys() - {source.source for source in sources} | set(failed)
        for name, note in notes.items():
            if name not in failed and note.exists():
                logger.warning("%s %s", by_name[name].source, note.read_text("utf-8"))
                unread.add(name)
        skipped = sorted(filter(CONVERTIBLE.search, others))
        rest = sorted(name for name in set(others).difference(skipped) if not _MEDIA.search(name))
        return [*sorted(unread), *skipped, *rest], skipped  # a model is told the first few

    @contextmanager
    def _only(self, sources: list[LazySource]) -> Iterator[None]:
        """A sync tends one namespace. This takes changed or hidden files out of the others."""
        file = self._home / "versions.json"
        now = {source.source: source.version for source in sources}
        try:
            before = json.loads(file.read_bytes())
            if stale := [name for name in before if before[name] != now.get(name)]:
                with read_database(self._ledger) as database:
                    models = set(Lookup(database, _NO_MODEL, {}).namespaces)
                for model in models - {self._library.namespace}:
                    Index[Any, None, Splitter](self._ledger, None, model, model).remove(stale, None)
        except (FileNotFoundError, ValueError, SyncError):  # nothing in the ledger is vouched for
            before = {}
            self._delete_ledger()
        if changed := {name: "unknown" for name, _ in before.items() ^ now.items()}:
            file.write_text(json.dumps(now | changed))  # which stands if the sync is interrupted
        yield
        if changed:
            file.write_text(json.dumps(now))

    def _delete_ledger(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._ledger}{suffix}").unlink(missing_ok=True)

    def _sync(self, sources: list[LazySource], show_progress: bool) -> Sequence[str]:
        """Gives the sources that failed to load."""
        flags: Flags = {"prune": True, "force": True, "show_progress": show_progress}
        try:
            self._index.sync(sources, None, self._splitter, **flags)
        except SyncError as error:
            if not error.report:
                raise
            for line in str(error).split("\n")[1:]:
                logger.warning("%s", line)
            self._index.remove(error.report.failed, None)  # or old text would pass for the file's
            return error.report.failed
        return ()

    def require_documents(self) -> None:
        with self._library._lookup() as lookup:
            if not lookup.sources():
                raise CrumbsplitError(
                    f"{self._path} holds no document with text to search. --include adds other "
                    "kinds of files, and --no-ignore those that an ignore file lists."
                )

    def _source(self, name: str, item: InputFile, notes: dict[str, Path]) -> LazySource | None:
        try:
            status = os.stat(item.source)  # noqa: PTH116 - a Path for each file is slow
            name.encode()
        except (OSError, UnicodeError) as error:
            item = item._replace(error=item.error or f"cannot be indexed: {error!r}")
        if item.error:
            logger.warning("%s %s", item.source, item.error)
            return None
        times = status.st_mtime_ns, status.st_ctime_ns
        version = repr((status.st_ino, status.st_size, times, self._encoding))
        if not name.lower().endswith(_CONVERTED):
            return _TextFile(name, version, partial(_read, item, self._encoding))
        note = self._notes / hashlib.sha256(repr((name, version)).encode()).hexdigest()
        if (failure := note.with_suffix(".failed")).exists():
            notes[name] = failure
            return None
        notes[name] = note
        return LazySource(name, version, partial(_convert, item, note))

    def hits(self, question: str, path: str | None) -> list[tuple[str, dict[str, Any]]]:
        """An exact search over the vectors, if there is a model."""
        if self._model is None:
            return []
        asked = self._model.embed(question, self._model.query_prompt)
        with self._library._lookup() as lookup:
            rows = lookup.vectors()
            if path:  # or the best of the whole folder would crowd out those within the path
                sources = filter(path_matcher(path), lookup.sources())
                texts = {row.text for source in sources for row in lookup._of_source(source)}
                rows = (row for row in rows if row[0] in texts)
            best = nlargest(DEFAULT_CANDIDATES, rows, key=lambda row: asked @ row[1])
        return [(text, {}) for text, _ in best]


def _take(lock: sqlite3.Connection) -> bool:
    """SQLite's lock works between threads and processes on every system, and ends with them."""
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise
    return lock.in_transaction


def _read(item: InputFile, encoding: str | None, name: str) -> str:
    return read_input(item, encoding)[0]


def _convert(item: InputFile, note: Path, name: str) -> str:
    file, scanned = Path(item.source), list[int]()
    try:
        check_size(item.size)
        with redirect_stdout(sys.stderr):  # standard output is the answer's, or the protocol's
            from crumbsplit.search.converters import read_pdf, to_markdown

            if name.lower().endswith(".pdf"):
                text, scanned = read_pdf(file)
            else:
                text = to_markdown(file)
    except Exception as error:
        reason = "cannot be converted: " + " ".join(str(error).split())[:300]
        # A fault of this machine, such as a missing package, may be mended with no change of file.
        if not (isinstance(error, ImportError | OSError) or "MissingDependency" in reason):
            note.with_suffix(".failed").write_text(reason, "utf-8", "replace")
        raise CrumbsplitError(reason) from error
    if scanned:
        note.write_text(
            f"has {len(scanned):,} page(s) with no text, from page {scanned[0]} on, which are "
            "not searched. If they are scans, run OCR on the file."
        )
    return text
