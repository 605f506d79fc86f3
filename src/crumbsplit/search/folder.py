"""A folder's own ledger, which the command keeps in the user's cache folder."""

import hashlib
import json
import logging
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout
from functools import partial
from heapq import nlargest
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from platformdirs import user_cache_path

from crumbsplit.adapters.settings import resolve
from crumbsplit.corpus.files import SUFFIXES, InputFile, check_encoding, find_inputs, read_input
from crumbsplit.errors import CrumbsplitError
from crumbsplit.options import options_for_model
from crumbsplit.passages.scoring import DEFAULT_CANDIDATES
from crumbsplit.search.library import Library
from crumbsplit.sync.embedding import Model
from crumbsplit.sync.index import Index
from crumbsplit.sync.ledger.database import read_database
from crumbsplit.sync.ledger.lookup import Lookup
from crumbsplit.sync.report import DamageError, SyncError
from crumbsplit.sync.run import Flags
from crumbsplit.sync.sources import LazySource, Splitter

logger = logging.getLogger("crumbsplit")

_CONVERTED = (".docx", ".pdf", ".pptx", ".xlsx", ".xls", ".html", ".htm", ".epub", ".ipynb")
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
    ) -> None:
        check_encoding(encoding)
        self._path, self._exclude, self._encoding = path, exclude, encoding
        self._no_ignore = no_ignore
        self._prefix = path.as_posix().rstrip("/") + "/"
        key = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]
        self._home = cache_folder() / "search" / key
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
    def up_to_date(self, show_progress: bool) -> Iterator[tuple[Library, set[str]]]:
        """The library, and the documents that would need a converter. A file that fails is logged.

        Other commands wait until the block ends, so it sees only what its own flags let in.
        """
        self._prepare_cache()
        with closing(sqlite3.connect(self._home / "lock", timeout=_WAIT_SECONDS)) as lock:
            while not _take(lock):
                logger.warning("Waiting for another command, which is indexing %s.", self._path)
            yield self._library, self._update(show_progress)

    def _prepare_cache(self) -> None:
        private = self._home.parent
        private.mkdir(0o700, parents=True, exist_ok=True)
        private.chmod(0o700)
        self._home.mkdir(exist_ok=True)
        # Release 0.4 kept an index here for each set of flags, and none says which folder it is of.
        for old in private.glob("*.db*"):
            old.unlink(missing_ok=True)

    def _update(self, show_progress: bool) -> set[str]:
        skipped: set[str] = set()
        found = find_inputs(
            [self._path],
            exclude=self._exclude,
            skipped=skipped,
            suffixes=SUFFIXES + (_CONVERTED if find_spec("markitdown") else ()),
            follow_links=False,
            obey_ignore_files=not self._no_ignore,
        )
        sources = list(filter(None, map(self._source, found)))
        is_slow = self._model is not None or not self._ledger.exists()
        with self._only(sources):
            try:
                self._sync(sources, show_progress and is_slow)
            except DamageError:
                logger.warning("The index %s was damaged, and is being built again.", self._ledger)
                self._delete_ledger()
                self._sync(sources, show_progress)
        return skipped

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

    def _sync(self, sources: list[LazySource], show_progress: bool) -> None:
        flags: Flags = {"prune": True, "force": True, "show_progress": show_progress}
        try:
            self._index.sync(sources, None, self._splitter, **flags)
        except SyncError as error:
            if not error.report:
                raise
            for line in str(error).split("\n")[1:]:
                logger.warning("%s", line)
            self._index.remove(error.report.failed, None)  # or old text would pass for the file's

    def require_documents(self) -> None:
        with self._library._lookup() as lookup:
            if not lookup.sources():
                raise CrumbsplitError(f"{self._path} holds no document with text to search.")

    def _source(self, item: InputFile) -> LazySource | None:
        name = item.source.removeprefix(self._prefix)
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
        if name.lower().endswith(SUFFIXES):
            return _TextFile(name, version, partial(_read, item, self._encoding))
        return LazySource(name, version, partial(_convert, Path(item.source)))

    def hits(self, question: str) -> list[tuple[str, dict[str, Any]]]:
        """An exact search over the vectors, if there is a model."""
        if self._model is None:
            return []
        asked = self._model.embed(question, self._model.query_prompt)
        with self._library._lookup() as lookup:
            best = nlargest(DEFAULT_CANDIDATES, lookup.vectors(), key=lambda row: asked @ row[1])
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


def _convert(file: Path, name: str) -> str:
    try:
        with redirect_stdout(sys.stderr):  # standard output is the answer's, or the protocol's
            from crumbsplit.search.converters import to_markdown

            return to_markdown(file)
    except Exception as error:
        reason = " ".join(str(error).split())[:300]
        raise CrumbsplitError(f"cannot be converted: {reason}") from error
