"""One run serves both forms: in the async one it works on a thread, and calls on the loop."""

import asyncio
import inspect
import threading
import time
from collections import deque
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, TypeVar
from weakref import WeakSet

from crumbsplit.sync.report import SyncError

T = TypeVar("T")
Pair = tuple[Callable[..., T], Callable[..., Awaitable[T]]]  # a method and its async form


class Calls:
    """Calls the blocking method of each pair."""

    _is_cancelled = False

    def __init__(self) -> None:
        self.thread = threading.get_ident()  # the caller's, which in the async form runs the loop

    def read(self, pair: Pair[T], *arguments: Any, **keywords: Any) -> T:
        return pair[0](*arguments, **keywords)

    def write(self, pair: Pair[T], *arguments: Any, **keywords: Any) -> T:
        return pair[0](*arguments, **keywords)

    def sleep(self, seconds: float) -> None:
        self.read((time.sleep, asyncio.sleep), seconds)

    def iterate(self, items: Iterable[T] | AsyncIterable[T]) -> Iterator[T]:
        if not isinstance(items, Iterable):
            raise TypeError("documents must be an iterable. For an async one, use async_sync.")
        return iter(items)

    def result(self, value: Any) -> Any:
        """What a user's function returned, which in the async form may have to be awaited."""
        if inspect.iscoroutine(value):
            value.close()
            raise TypeError("The function that loads it is async: use async_sync.")
        return value

    def stop_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise asyncio.CancelledError


class _LoopCalls(Calls):
    """Cancelling stops a read, and waits for a write, which must not land after the run's end."""

    def __init__(self) -> None:
        super().__init__()
        self._loop = asyncio.get_running_loop()
        self._reading: WeakSet[asyncio.Task[Any]] = WeakSet()

    def read(self, pair: Pair[T], *arguments: Any, **keywords: Any) -> T:
        return self._wait(lambda: pair[1](*arguments, **keywords), is_read=True)

    def write(self, pair: Pair[T], *arguments: Any, **keywords: Any) -> T:
        return self._wait(lambda: pair[1](*arguments, **keywords), is_read=False)

    def result(self, value: Any) -> Any:
        return self._wait(lambda: value, is_read=True) if inspect.isawaitable(value) else value

    def _wait(self, start: Callable[[], Awaitable[T]], *, is_read: bool) -> T:
        async def call() -> T:
            self.stop_if_cancelled()
            if is_read and (task := asyncio.current_task()):
                self._reading.add(task)
            return await start()

        try:
            return asyncio.run_coroutine_threadsafe(call(), self._loop).result()
        except CancelledError:  # an `Exception`, which would pass for a store's failure
            raise asyncio.CancelledError from None

    def iterate(self, items: Iterable[T] | AsyncIterable[T]) -> Iterator[T]:
        for item in self._pull(items) if isinstance(items, AsyncIterable) else items:
            self.stop_if_cancelled()
            yield item

    def _pull(self, items: AsyncIterable[T]) -> Iterator[T]:
        stream = aiter(items)
        try:
            while True:
                yield self._wait(stream.__anext__, is_read=True)
        except StopAsyncIteration:
            return

    def cancel(self) -> None:
        self._is_cancelled = True
        for task in list(self._reading):
            task.cancel()


class Queue:
    """Runs take turns, in the order in which they came."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._runs: deque[Calls] = deque()

    @contextmanager
    def turn(self, calls: Calls) -> Iterator[None]:
        with self._changed:
            if any(run.thread == threading.get_ident() for run in self._runs):
                raise SyncError(
                    "The index is in use by another sync that needs this thread, so waiting would "
                    "never end. On an event loop, await the async methods."
                )
            self._runs.append(calls)
        try:
            with self._changed:
                while not self._changed.wait_for(lambda: self._runs[0] is calls, 0.2):
                    calls.stop_if_cancelled()
            yield
        finally:
            with self._changed:
                self._runs.remove(calls)
                self._changed.notify_all()


async def on_thread(run: Callable[[Calls], T]) -> T:
    calls = _LoopCalls()
    thread = ThreadPoolExecutor(1)  # the loop's own must stay free for the calls that we wait for
    work = asyncio.wrap_future(thread.submit(copy_context().run, run, calls))
    thread.shutdown(wait=False)
    try:
        return await asyncio.shield(work)
    finally:
        calls.cancel()
        await asyncio.gather(work, return_exceptions=True)
