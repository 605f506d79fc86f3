"""A fault at the nth boundary of a call to the model, the store or the ledger."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from crumbsplit.sync.ledger.connection import Database


class Fault(Exception):
    pass


def raise_fault():
    raise Fault


def small_batches():
    """So that a source spans batches, and a batch spans sources."""
    return patch("crumbsplit.sync.ledger.namespace.ROWS_AT_ONCE", 3)


@contextmanager
def failing(rig, at, fail=raise_fault, *, every_statement=True, after=True):
    """Yields the names of the boundaries passed. The fault came if there are more than `at`.

    A statement that fails, like one that is killed, leaves the ledger as its last commit did.
    Sync may get round a store's fault, as by searching when a fetch fails.
    """
    passed = []

    def boundary(name):
        passed.append(name)
        if len(passed) == at + 1:
            fail()

    def wrapped(name, method):
        def call(*arguments, **keywords):
            boundary(f"before {name}")
            result = method(*arguments, **keywords)
            if after:
                boundary(f"after {name}")
            return result

        return call

    targets = [(rig.model, "embed"), (Database, "commit")]
    targets += rig.store_calls()
    targets += [(Database, "run"), (Database, "run_each")] if every_statement else []
    with ExitStack() as patches:
        for owner, name in targets:
            patches.enter_context(patch.object(owner, name, wrapped(name, getattr(owner, name))))
        yield passed
