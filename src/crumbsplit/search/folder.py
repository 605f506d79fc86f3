"""A folder's own ledger, which the command keeps in the user's cache folder."""

import hashlib
import logging
import os
import sys
from contextlib import redirect_stdout
from functools import cache, partial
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
from crumbsplit.sync.report import BusyError, DamageError, SyncError
from crumbsplit.sync.run import Flags
from crumbsplit.sync.sources import LazySource, Splitter

logger = logging.getLogger("crumbsplit")

_CONVERTED = (".docx", ".pdf", ".pptx", ".xlsx", ".xls", ".html", ".htm", ".epub", ".ipynb")


class _TextFile(LazySource):
    _is_costly: ClassVar[bool] = False


def cache_folder() -> Path:
    return user_cache_path("crumbsplit", appauthor=False, ensure_exists=True)


class Folder:
    """`model` names a local embedding model, whose vectors then join the keywords."""

    def __init__(self, path: Path, model: str | None, exclude: list[str], encoding: str | None):
        check_encoding(encoding)
        self._path, self._exclude, self._encoding = path, exclude, encoding
        self._prefix = path.as_posix().rstrip("/") + "/"
        private = cache_folder() / "search"
        private.mkdir(0o700, exist_ok=True)
        private.chmod(0o700)
        key = ascii([str(path.resolve()), model, exclude]).encode()
        self.library = Library(private / f"{hashlib.sha256(key).hexdigest()[:24]}.db")
        options: dict[str, Any] = {"preset": "retrieval", "add_citations": True}
        self._model: Any = None
        if model:
            from crumbsplit.local_model import LocalModel

            self._model, options = LocalModel(model), options_for_model(model, None, options)
        embedder = Model(self._model, "embed_documents", "embed_documents") if model else None
        self._index = Index[Any, None, Splitter](self.library.ledger, embedder, model or "none")
        self._splitter = Splitter(resolve(options))

    def update(self, show_progress: bool) -> set[str]:
        """A file that fails is logged. Returns the documents that would need a converter."""
        while True:
            try:
                return self._update(show_progress)
            except BusyError:
                logger.warning("Waiting for another command, which is indexing %s.", self._path)

    def _update(self, show_progress: bool) -> set[str]:
        skipped: set[str] = set()
        suffixes = SUFFIXES + (_CONVERTED if find_spec("markitdown") else ())
        found = find_inputs([self._path], (), self._exclude, False, skipped, suffixes)
        sources = list(filter(None, map(self._source, found)))
        ledger = Path(self.library.ledger)
        try:
            self._sync(sources, show_progress and (self._model is not None or not ledger.exists()))
        except DamageError:
            logger.warning("The index %s was damaged, and is being built again.", ledger)
            for suffix in ("", "-wal", "-shm"):
                Path(f"{ledger}{suffix}").unlink(missing_ok=True)
            self._sync(sources, show_progress)
        return skipped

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
        with self.library._lookup() as lookup:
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
        version = repr((status.st_size, status.st_mtime_ns, status.st_ctime_ns, self._encoding))
        if name.lower().endswith(SUFFIXES):
            return _TextFile(name, version, partial(_read, item, self._encoding))
        return LazySource(name, version, partial(_convert, Path(item.source)))

    def hits(self, question: str) -> list[tuple[str, dict[str, Any]]]:
        """An exact search over the vectors, if there is a model."""
        if self._model is None:
            return []
        asked = self._model.embed(question, self._model.query_prompt)
        with self.library._lookup() as lookup:
            best = nlargest(DEFAULT_CANDIDATES, lookup.vectors(), key=lambda row: asked @ row[1])
        return [(text, {}) for text, _ in best]


def _read(item: InputFile, encoding: str | None, name: str) -> str:
    return read_input(item, encoding)[0]


def _convert(file: Path, name: str) -> str:
    try:
        with redirect_stdout(sys.stderr):  # standard output is the answer's, or the protocol's
            return str(_converter().convert_local(file).markdown)
    except Exception as error:
        reason = " ".join(str(error).split())[:300]
        raise CrumbsplitError(f"cannot be converted: {reason}") from error


@cache
def _converter() -> Any:
    from markitdown import MarkItDown

    return MarkItDown()
