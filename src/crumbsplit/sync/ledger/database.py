"""The ledger's file: its format, its lock, and what to say when it cannot be used."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from crumbsplit.sync.report import SyncError

WAIT_SECONDS = 10

_APPLICATION_ID = int.from_bytes(b"crmb")
_FORMAT_1 = (
    "CREATE TABLE namespaces (name TEXT PRIMARY KEY, model TEXT NOT NULL, store TEXT NOT NULL)",
    """CREATE TABLE rows (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
        namespace TEXT NOT NULL, source TEXT NOT NULL, state TEXT NOT NULL, key BLOB NOT NULL,
        text TEXT NOT NULL, embedded TEXT, fields TEXT NOT NULL)""",
    "CREATE INDEX rows_by_source ON rows (namespace, source, state, id)",
    "CREATE INDEX rows_by_state ON rows (namespace, state)",
    "CREATE INDEX rows_by_key ON rows (key)",
    "CREATE TABLE vectors (key BLOB PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL)",
    # The vectors that may be unused, so that eviction need not read them all.
    "CREATE TABLE released (key BLOB PRIMARY KEY)",
    """CREATE TRIGGER release AFTER DELETE ON rows
        BEGIN INSERT OR IGNORE INTO released VALUES (old.key); END""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
)
_FORMAT_2 = (
    "ALTER TABLE rows ADD COLUMN store_id",  # without a type, so that a number stays one
    "CREATE INDEX rows_by_store_id ON rows (namespace, store_id) WHERE store_id != ''",
    "ALTER TABLE namespaces ADD COLUMN is_readable INTEGER",  # the store has given rows back
    "ALTER TABLE namespaces ADD COLUMN late_until REAL",  # the time by which late rows must show
    "ALTER TABLE namespaces ADD COLUMN settings TEXT",  # of the last run's splitter
    "ALTER TABLE namespaces ADD COLUMN last_run TEXT",
    # The last rows that were deleted. One that is due must be deleted again.
    """CREATE TABLE deleted (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
        namespace TEXT NOT NULL, store_id, is_due INTEGER NOT NULL)""",
    "CREATE INDEX deleted_by_namespace ON deleted (namespace)",
    "CREATE INDEX deleted_by_store_id ON deleted (namespace, store_id) WHERE store_id != ''",
    # Rows that should be present in the store, or should not, and were last seen otherwise.
    "CREATE TABLE doubts (id TEXT, present INTEGER, PRIMARY KEY (id, present)) WITHOUT ROWID",
    # What a source's rows were made from. A source without a digest has to be split.
    """CREATE TABLE sources (
        namespace TEXT, source TEXT, digest BLOB, PRIMARY KEY (namespace, source)) WITHOUT ROWID""",
    # The rows of lazy sources that were loaded, until they are in the store.
    """CREATE TABLE loads (
        namespace TEXT, source TEXT, digest BLOB, rows TEXT, PRIMARY KEY (namespace, source))""",
)
_FORMAT_3 = (
    "ALTER TABLE namespaces ADD COLUMN checked_to TEXT",  # the last id of the rotating check
    # The class of the object that last embedded under a name, and its own name for its model.
    "CREATE TABLE models (name TEXT PRIMARY KEY, identity TEXT NOT NULL)",
)
_FORMATS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)  # each builds on the one before
VERSION = len(_FORMATS)
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")

Values = Sequence[Any] | Mapping[str, Any]


class Database:
    """A connection that has the file to itself. Closing it drops what was not committed."""

    def __init__(self, connection: sqlite3.Connection, path: Path, *, save: bool) -> None:
        self._connection, self._path, self._save = connection, path, save

    def run(self, sql: str, values: Values = ()) -> list[Any]:
        with _explained(self._path):
            return self._connection.execute(sql, values).fetchall()

    def run_each(self, sql: str, values: Iterable[Values]) -> None:
        with _explained(self._path):
            self._connection.executemany(sql, values)

    def commit(self) -> None:
        if self._save:
            with _explained(self._path):
                self._connection.commit()

    def rollback(self) -> None:
        with _explained(self._path):
            self._connection.rollback()

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """SQLite notices damage to its own structures, but not to the values in them."""
        try:
            yield
        except (TypeError, ValueError) as error:
            raise _damaged(self._path, error) from error


def require_ledger(path: Path) -> None:
    if not path.is_file():
        raise SyncError(f"There is no ledger at {path}: check the path, or sync first.")


@contextmanager
def open_database(path: Path, *, save: bool, wait: float | None = None) -> Iterator[Database]:
    """Without `save`, nothing is committed. An older format is migrated in the first commit."""
    wait = WAIT_SECONDS if wait is None else wait
    with _explained(path):
        connection = sqlite3.connect(path, wait) if save else _connect_to_try(path, wait)
    with closing(connection):
        database = Database(connection, path, save=save)
        database.run("PRAGMA temp_store = FILE")
        database.run("PRAGMA secure_delete = ON")  # a deleted row leaves no text in the file
        database.run("BEGIN EXCLUSIVE")
        # The lock outlasts each commit, and ends with the connection or the process.
        database.run("PRAGMA locking_mode = EXCLUSIVE")
        version = 0
        if database.run("SELECT 1 FROM sqlite_master"):
            if database.run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
                raise SyncError(
                    f"{path} is another program's database: give the ledger its own file."
                )
            version = database.run("PRAGMA user_version")[0][0]
        if version > VERSION:
            raise SyncError(
                f"The ledger {path} has format {version}, from a newer release, and this one reads "
                f"up to {VERSION}: upgrade crumbsplit."
            )
        for number, statements in enumerate(_FORMATS[version:], start=version + 1):
            for statement in (*statements, f"PRAGMA user_version = {number}"):
                database.run(statement)
        yield database


def _connect_to_try(path: Path, wait: float) -> sqlite3.Connection:
    """A temporary file stands in for a ledger that is missing, or that we may not write."""
    if not path.exists():
        return sqlite3.connect("")
    connection = sqlite3.connect(path, wait)
    with ExitStack() as unused:
        unused.callback(connection.close)
        try:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute("PRAGMA user_version = 0")  # only a write shows whether we may
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise
            connection.rollback()
            connection.execute("BEGIN")
            connection.execute("SELECT 1 FROM sqlite_master")  # a backup would wait without end
            connection.backup(copy := sqlite3.connect(""))
            return copy
        connection.rollback()
        unused.pop_all()
        return connection


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")  # text that is not UTF-8
        if name.startswith("SQLITE_BUSY"):
            problem = "is in use by another sync: try again when that has ended"
        elif name.startswith(_DAMAGE):
            raise _damaged(path, error) from error
        else:
            problem = (
                f"cannot be used ({error}): check that its folder exists and is writable, "
                "and that there is room there and in the temporary folder"
            )
        raise SyncError(f"The ledger {path} {problem}.") from error


def _damaged(path: Path, error: Exception) -> SyncError:
    return SyncError(
        f"The ledger {path} is damaged, or is no ledger ({error}): restore a backup, "
        "or else delete it, empty the collection and sync again."
    )
