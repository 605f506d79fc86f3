"""What a ledger holds, read without a model or a store."""

import json
from pathlib import Path
from typing import Any

from crumbsplit.sync.database import open_database, require_ledger
from crumbsplit.sync.ledger import Ledger

_WAIT_SECONDS = 1  # a sync holds its lock to its end, which may be hours away

_ROWS = "FROM rows WHERE namespace = :namespace"
_UNFINISHED = {
    "rows_to_write": f"{_ROWS} AND state IN ('planned', 'sent', 'lost')",
    "rows_to_delete": f"""FROM (SELECT id {_ROWS} AND state = 'stale'
        UNION SELECT id FROM deleted WHERE namespace = :namespace AND is_due)""",
    "rows_in_doubt": f"""FROM doubts WHERE EXISTS (SELECT 1 {_ROWS} AND id = doubts.id)
        OR EXISTS (SELECT 1 FROM deleted WHERE namespace = :namespace AND id = doubts.id)""",
}


def namespaces(path: Path) -> list[dict[str, Any]]:
    require_ledger(path)
    with open_database(path, save=False, wait=_WAIT_SECONDS) as database:
        found = database.run("SELECT name, model FROM namespaces ORDER BY name")
        with database.decoding():
            return [_status(Ledger(database, name, model)) for name, model in found]


def _status(ledger: Ledger) -> dict[str, Any]:
    def count(rest: str) -> int:
        return int(ledger.column(f"SELECT count(*) {rest}")[0])

    return {
        "namespace": ledger.namespace,
        "model": ledger.model,
        "store": ledger.get("store"),
        "sources": ledger.count_sources(),
        "rows": count(f"{_ROWS} AND state IN ('live', 'lost')"),
        "unfinished": {name: count(rest) for name, rest in _UNFINISHED.items()},
        "last_run": json.loads(ledger.get("last_run") or "null"),
    }
