"""The ledger's file: its format, its lock, and what to say when it cannot be used."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from crumbsplit.sync.errors import SyncError

VERSION = 1
WAIT_SECONDS = 10

_APPLICATION_ID = int.from_bytes(b"crmb")
_SCHEMA = (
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
    f"PRAGMA user_version = {VERSION}",
)
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")

Values = Sequence[Any] | Mapping[str, Any]


class Database:
    """A connection that has the file to itself. Closing it drops what was not committed."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path

    def run(self, sql: str, values: Values = ()) -> list[Any]:
        with _explained(self._path):
            return self._connection.execute(sql, values).fetchall()

    def run_each(self, sql: str, values: Iterable[Values]) -> None:
        with _explained(self._path):
            self._connection.executemany(sql, values)

    def commit(self) -> None:
        with _explained(self._path):
            self._connection.commit()

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """SQLite notices damage to its own structures, but not to the values in them."""
        try:
            yield
        except (TypeError, ValueError) as error:
            raise _damaged(self._path, error) from error


@contextmanager
def open_database(path: Path, *, create: bool) -> Iterator[Database]:
    """Without `create`, a temporary file stands in for a missing one."""
    with _explained(path):
        connection = sqlite3.connect(path if create or path.exists() else "", WAIT_SECONDS)
    with closing(connection):
        database = Database(connection, path)
        database.run("PRAGMA temp_store = FILE")
        database.run("BEGIN EXCLUSIVE")
        # The lock outlasts each commit, and ends with the connection or the process.
        database.run("PRAGMA locking_mode = EXCLUSIVE")
        if not database.run("SELECT 1 FROM sqlite_master"):
            for statement in _SCHEMA:
                database.run(statement)
        if database.run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise SyncError(f"{path} is another program's database: give the ledger its own file.")
        if (version := database.run("PRAGMA user_version")[0][0]) > VERSION:
            raise SyncError(
                f"The ledger {path} has format {version}, from a newer release, and this one reads "
                f"up to {VERSION}: upgrade crumbsplit."
            )
        yield database


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")  # text that is not UTF-8
        if name.startswith("SQLITE_BUSY"):
            problem = "is in use by another sync: run this one when that has ended"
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
