"""The ledger's file: its format and its lock.

With a write-ahead log, a reader sees the ledger as of one commit, and never waits for a sync. A
sync commits many times, so it holds a lock on a second file to keep other syncs out.
"""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from crumbsplit.sync.ledger.connection import Database, explained
from crumbsplit.sync.ledger.keywords import update_words
from crumbsplit.sync.ledger.splits import migrate_splits
from crumbsplit.sync.report import SyncError

logger = logging.getLogger("crumbsplit")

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
    # For search and read. See places.py and keywords.py.
    "CREATE TABLE texts (namespace TEXT, source TEXT, text TEXT, PRIMARY KEY (namespace, source))",
    "CREATE TABLE places (number INTEGER PRIMARY KEY, place TEXT NOT NULL)",
    """CREATE VIRTUAL TABLE words
        USING fts5 (text, labels, tokenize = "porter ascii tokenchars '_'")""",
    "CREATE TABLE unindexed (number INTEGER PRIMARY KEY)",  # deleted rows that `words` still has
    """CREATE TRIGGER unindex AFTER DELETE ON rows BEGIN
        INSERT OR IGNORE INTO unindexed VALUES (old.number);
        DELETE FROM places WHERE number = old.number; END""",
    # So that the next sync splits each source again, and saves its text.
    "DELETE FROM sources",
    "DELETE FROM loads",
)
_FORMAT_4 = (
    # It has a row from when text is deleted until the file has been written anew. See `_sweep`.
    "CREATE TABLE unswept (is_due INTEGER PRIMARY KEY)",
    "CREATE TRIGGER row_deleted AFTER DELETE ON rows BEGIN REPLACE INTO unswept VALUES (1); END",
    """CREATE TRIGGER text_replaced BEFORE INSERT ON texts BEGIN
        REPLACE INTO unswept SELECT 1 FROM texts
        WHERE namespace = new.namespace AND source = new.source AND text IS NOT new.text; END""",
    "INSERT INTO unswept SELECT 1 FROM namespaces LIMIT 1",
    "DROP TABLE words",
    """CREATE VIRTUAL TABLE words
        USING fts5 (text, unaccented, heading, labels, tokenize = "porter ascii tokenchars '_'")""",
    "DELETE FROM loads",
)
_FORMATS = (_FORMAT_1, _FORMAT_2, _FORMAT_3, _FORMAT_4)  # each builds on the one before
VERSION = len(_FORMATS)


def require_ledger(path: Path) -> None:
    if not path.is_file():
        raise SyncError(f"There is no ledger at {path}: check the path, or sync first.")


@contextmanager
def open_database(path: Path, *, save: bool) -> Iterator[Database]:
    """For one run at a time. Without `save`, nothing is committed, not even a migration."""
    with ExitStack() as stack:
        if save or _may_write(path):
            with explained(path):
                lock = sqlite3.connect(f"{path.resolve()}-lock", timeout=WAIT_SECONDS)
                stack.enter_context(closing(lock)).execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
        database = stack.enter_context(_connected(path, save=save, may_copy=not save))
        database.run("BEGIN IMMEDIATE")
        _migrate(database, path)
        if save:
            database.commit()
            database.run("PRAGMA journal_mode = WAL")
            stack.callback(_sweep, database, path)
            database.run("BEGIN IMMEDIATE")
        yield database


@contextmanager
def read_database(path: Path, *, may_migrate: bool = True) -> Iterator[Database]:
    """The ledger as of one commit."""
    require_ledger(path)
    with _connected(path, save=False, may_copy=False) as database:
        database.run("BEGIN")
        if _version(database, path) == VERSION:
            yield database
            return
    with _connected(path, save=may_migrate, may_copy=True) as database:
        database.run("BEGIN IMMEDIATE")
        _migrate(database, path)
        database.commit()
        if may_migrate:
            _sweep(database, path)
            database.run("BEGIN")
        yield database


@contextmanager
def _connected(path: Path, *, save: bool, may_copy: bool) -> Iterator[Database]:
    """With `may_copy`, a temporary file stands in for one that is missing or read-only."""
    with explained(path), ExitStack() as stack:
        if _may_write(path) or (save and not may_copy):
            connection = stack.enter_context(closing(sqlite3.connect(path, timeout=WAIT_SECONDS)))
        elif path.exists():
            # We could not make a log. Where there is none, no sync is under way.
            mode = "mode=ro" if Path(f"{path.resolve()}-wal").exists() else "immutable=1"
            address = f"{path.absolute().as_uri()}?{mode}"
            connection = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        if may_copy and not _may_write(path):
            copy = stack.enter_context(closing(sqlite3.connect("")))
            if path.exists():
                connection.backup(copy)
            connection = copy
        connection.execute("PRAGMA temp_store = FILE")
        connection.execute("PRAGMA secure_delete = ON")  # a deleted row leaves no text in the file
        opened = stack.pop_all()
    with opened:
        yield Database(connection, path, save=save)


def _may_write(path: Path) -> bool:
    as_run = os.access in os.supports_effective_ids
    files = (path, path.resolve().parent)
    return all(os.access(file, os.W_OK, effective_ids=as_run) for file in files)


def _version(database: Database, path: Path) -> int:
    if not database.run("SELECT 1 FROM sqlite_master LIMIT 1"):
        return 0
    if database.run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
        raise SyncError(f"{path} is another program's database: give the ledger its own file.")
    ((version,),) = database.run("PRAGMA user_version")
    if version > VERSION:
        raise SyncError(
            f"The ledger {path} has format {version}, from a newer release, and this one reads "
            f"up to {VERSION}: upgrade crumbsplit."
        )
    return int(version)


def _migrate(database: Database, path: Path) -> None:
    version = _version(database, path)
    for number, statements in enumerate(_FORMATS[version:], start=version + 1):
        for statement in (*statements, f"PRAGMA user_version = {number}"):
            database.run(statement)
    if version < 4:
        migrate_splits(database)
    if version < VERSION:
        update_words(database)


def _sweep(database: Database, path: Path) -> None:
    """Leave no deleted text in the files.

    `secure_delete` misses the copies that SQLite leaves when it moves a row to another page, so
    the file is written anew. The log holds old pages too.
    """
    with suppress(SyncError):  # the run's own error says more
        database.rollback()
        if database.run("SELECT 1 FROM unswept"):
            try:
                database.run("VACUUM")
                database.run("DELETE FROM unswept")
                database.commit()
            except SyncError as error:
                logger.warning("Deleted text may stay until the next sync. %s", error)
                database.rollback()
        if database.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            logger.warning(
                "Deleted text may stay in %s-wal until its readers have closed it.", path
            )
