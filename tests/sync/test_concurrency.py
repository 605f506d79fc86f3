"""Several calls to the model at a time. Barriers, not clocks, show that they overlap."""

import asyncio
import signal
import threading
from itertools import count

import pytest

from crumbsplit import OptionError, langchain
from tests.portable import not_on_windows
from tests.sync.faults import small_batches
from tests.sync.rigs import page, vector_of

BATCH = 10  # the first is embedded alone, before the store is tried
FILES = {f"{at}.md": page(*(f"kiln {at} {n}" for n in range(BATCH))) for at in range(9)}


def with_model(rig, before_call, concurrency=4):
    """`before_call` gets the number of each call after the first."""

    def embed(texts):
        if number := next(numbers):
            before_call(number)
        return real(texts)

    numbers, real, rig.model.embed = count(), rig.model.embed, embed
    rig.index = rig.new_index(batch_size=BATCH, concurrency=concurrency)
    return numbers


def test_as_many_calls_overlap_as_were_asked_for_once_the_store_is_tried(rig):
    def before_call(_):
        assert tried.is_set()
        threads.add(threading.get_ident())
        together.wait()

    def add(*arguments, **keywords):
        tried.set()
        return real_add(*arguments, **keywords)

    together, threads, tried = threading.Barrier(4, timeout=30), set(), threading.Event()
    real_add = getattr(*rig.store_calls()[0])
    with_model(rig, before_call)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*rig.store_calls()[0], add)
        rig.sync(FILES)
    assert len(threads) == 4 and rig.held() == rig.fresh(FILES)
    assert len(rig.model.texts) == 9 * BATCH


def test_by_default_the_model_is_called_on_the_callers_thread(rig):
    threads = set()
    with_model(rig, lambda _: threads.add(threading.get_ident()))
    rig.index = rig.new_index(batch_size=BATCH)
    rig.sync(FILES)
    assert threads == {threading.get_ident()}
    with pytest.raises(OptionError, match="concurrency"):
        rig.new_index(concurrency=0)


@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt])
@not_on_windows("pthread_kill")
def test_after_a_failure_the_calls_under_way_are_saved_and_none_starts(rig, error, monkeypatch):
    def before_call(number):
        together.wait()
        if number == 1 and error is ConnectionError:
            raise error
        if number == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        assert noticed.wait(30)

    together, noticed = threading.Barrier(4, timeout=30), threading.Event()
    monkeypatch.setattr(
        "crumbsplit.sync.ledger.database.Database.rollback", lambda _: noticed.set()
    )
    calls, handler = (
        with_model(rig, before_call),
        signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        with pytest.raises(error):
            rig.sync(FILES)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert next(calls) == 5 and len(rig.model.texts) >= 4 * BATCH
    assert rig.sync(FILES, dry_run=True).texts_embedded == 9 * BATCH - len(rig.model.texts)


def test_rows_are_written_early_only_where_they_replace_none(rig):
    old = {name: page("ash") for name in list(FILES)[::2]}
    rig.sync(old)
    with_model(rig, lambda number: 1 / (8 - number), concurrency=1)
    with small_batches(), pytest.raises(ZeroDivisionError):
        rig.sync(FILES)
    held = rig.held()
    assert [row for row in held if row[0] in old] == rig.fresh(old)
    assert [row for row in held if row[0] == "1.md"] == rig.fresh({"1.md": FILES["1.md"]})


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_async_calls_overlap_and_all_stop_when_cancelled(rig, is_cancelled, monkeypatch):
    async def main():
        async def embed(_, texts):
            if next(calls):
                await together.wait()
                if is_cancelled:
                    if not task.cancelling():
                        task.cancel()
                    await asyncio.Event().wait()
            return list(map(vector_of, texts))

        together = asyncio.Barrier(4)
        name = "aembed_documents" if rig.module is langchain else "aget_text_embedding_batch"
        monkeypatch.setattr(type(rig.embedder()), name, embed)
        task = asyncio.create_task(index.async_sync(rig.documents(FILES), rig.store))
        assert (await asyncio.wait([task], timeout=30))[0]
        assert task.cancelled() if is_cancelled else task.result().rows_added == 9 * BATCH

    calls, index = count(), rig.new_index(batch_size=BATCH, concurrency=4)
    asyncio.run(main())
    assert next(calls) == (5 if is_cancelled else 9)
    assert rig.sync(FILES).texts_embedded == (8 * BATCH if is_cancelled else 0)
