import asyncio
import time

import pytest

from crumbsplit.sync import SyncError
from tests.sync.rigs import RIGS, titled

FILES = {"a.md": titled("ash", "bark"), "b.md": titled("ash", "clay")}


async def stream(documents):
    for document in documents:
        await asyncio.sleep(0)
        yield document


# LlamaIndex's Qdrant store needs an async client, which cannot share a folder with the rig's.
@pytest.mark.parametrize("name", [name for name in RIGS if name != "llama-index-qdrant"])
def test_sync_and_remove(open_rig, name):
    rig = open_rig(name)
    if name == "langchain-postgres":
        rig.store = rig.new_store(rig.name, async_mode=True)  # it refuses every blocking call

    async def main():
        report = await rig.index.async_sync(stream(rig.documents(FILES)), rig.store, prune=True)
        assert (rig.held(), report.texts_embedded, len(rig.model.texts)) == (rig.fresh(FILES), 3, 3)
        await rig.index.async_remove(["a.md"], rig.store)
        assert (await rig.index.async_verify(rig.store)).ok

    asyncio.run(main())
    assert rig.held() == rig.fresh({"b.md": FILES["b.md"]})


def test_a_qdrant_store_with_only_an_async_client(open_rig):
    rig = open_rig("llama-index-qdrant")
    from qdrant_client import AsyncQdrantClient

    async def main():
        client = AsyncQdrantClient(":memory:")
        store = type(rig.store)("docs", aclient=client, index_doc_id=False)
        await rig.index.async_sync(rig.documents(FILES), store)
        await rig.index.async_remove(["a.md"], store)
        return (await client.scroll("docs", with_vectors=True))[0]

    assert sorted(map(rig.row, asyncio.run(main()))) == rig.fresh({"b.md": FILES["b.md"]})


def test_an_async_loader_that_fails_changes_nothing(rig):
    async def loader():
        yield rig.document(titled("elm"), source="a.md")
        raise OSError("the site went away")

    rig.sync(FILES)
    with pytest.raises(OSError, match="went away"):
        asyncio.run(rig.index.async_sync(loader(), rig.store, prune=True))
    assert rig.held() == rig.fresh(FILES)


def test_tasks_queue_and_one_that_waits_can_be_cancelled(rig, monkeypatch):
    async def held_up():
        started.set()
        await go_on.wait()
        yield rig.document(titled("ash"), source="a.md")

    def start(documents):
        return asyncio.create_task(rig.index.async_sync(documents, rig.store))

    async def main():
        first = start(held_up())
        await started.wait()
        dropped, second = (start(rig.documents({name: titled("elm")})) for name in ("b.md", "a.md"))
        await asyncio.sleep(0)
        dropped.cancel()
        await asyncio.wait([dropped])
        with pytest.raises(SyncError, match="await the async methods"):
            rig.sync(FILES)
        go_on.set()
        await asyncio.gather(first, second)

    monkeypatch.setattr("crumbsplit.sync.ledger.database.WAIT_SECONDS", 0)
    started, go_on = asyncio.Event(), asyncio.Event()
    asyncio.run(main())
    assert rig.held() == rig.fresh({"a.md": titled("elm")})


def cancel_in(rig, owner, method, slow):
    """Cancel a sync once it has called this method, which `slow` stands in for."""

    async def main():
        async def call(*arguments, **keywords):
            called.set()
            return await slow(*arguments, **keywords)

        called = asyncio.Event()
        setattr(owner, method, call)
        task = asyncio.create_task(rig.index.async_sync(rig.documents(FILES), rig.store))
        await called.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        rig.sync({"b.md": titled("elm")}, prune=True)

    asyncio.run(main())
    assert rig.held() == rig.fresh({"b.md": titled("elm")})


def test_cancelling_stops_a_model_that_hangs(open_rig):
    rig = open_rig("langchain-memory")
    cancel_in(rig, rig.index.embeddings.inner, "aembed_documents", lambda _: asyncio.Event().wait())


def test_cancelling_lets_no_write_land_after_the_next_run(open_rig):
    def add_late(documents, ids):
        time.sleep(0.3)
        rig.store.add_documents(documents, ids=ids)

    async def add_on_thread(documents, ids):
        await asyncio.to_thread(add_late, documents, ids)

    rig = open_rig("langchain-memory")
    cancel_in(rig, rig.store, "aadd_documents", add_on_thread)
