"""An open ledger, and what to say when it cannot be used."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crumbsplit.sync.report import BusyError, DamageError, SyncError

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")

Values = Sequence[Any] | Mapping[str, Any]


class Database:
    """Closing it drops what was not committed."""

    def __init__(self, connection: sqlite3.Connection, path: Path, *, save: bool) -> None:
        self._connection, self._path, self._save = connection, path, save

    def run(self, sql: str, values: Values = ()) -> list[Any]:
        with explained(self._path):
            return self._connection.execute(sql, values).fetchall()

    def run_each(self, sql: str, values: Iterable[Values]) -> None:
        with explained(self._path):
            self._connection.executemany(sql, values)

    def blob(self, table: str, column: str, rowid: int) -> Any:
        """A value of which only the slices that are taken are read. Use it within `decoding`."""
        return self._connection.blobopen(table, column, rowid, readonly=True)

    def commit(self) -> None:
        if self._save:
            with explained(self._path):
                self._connection.commit()

    def rollback(self) -> None:
        with explained(self._path):
            self._connection.rollback()

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """SQLite notices damage to its own structures, but not to the values in them."""
        try:
            with explained(self._path):
                yield
        except (KeyError, TypeError, ValueError) as error:
            raise _damaged(self._path, error) from error


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")  # text that is not UTF-8
        if name.startswith("SQLITE_BUSY"):
            raise BusyError(
                f"The ledger {path} is in use by another sync: try again when that has ended."
            ) from error
        if "no such module" in str(error):
            problem = "needs SQLite's FTS5, which this Python lacks: use another build of Python"
        elif name.startswith(_DAMAGE):
            raise _damaged(path, error) from error
        else:
            problem = (
                f"cannot be used ({error}): check that its folder exists and is writable, "
                "and that there is room there and in the temporary folder"
            )
        raise SyncError(f"The ledger {path} {problem}.") from error


def _damaged(path: Path, error: Exception) -> SyncError:
    return DamageError(
        f"The ledger {path} is damaged, or is no ledger ({error}): restore a backup, "
        "or else delete it, empty the collection and sync again."
    )
