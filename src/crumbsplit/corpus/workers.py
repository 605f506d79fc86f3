"""Run a job over inputs in worker processes, and give the outcomes in the inputs' order.

The standard library's pool hangs if a worker is killed in the middle of a reply. loky's does not.
"""

import logging
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from logging.handlers import BufferingHandler

from loky import ProcessPoolExecutor

from crumbsplit.corpus.files import InputFile
from crumbsplit.corpus.job import Job, Outcome

logger = logging.getLogger("crumbsplit")

_BATCH_BYTES = 250_000
_BATCH_FILES = 100
_AHEAD_PER_WORKER = 8  # batches whose replies may wait in memory for an earlier one

_Reply = tuple[list[Outcome], list[tuple[int, str]]]  # outcomes, and log messages by level

_job: Job  # in a worker
_log = BufferingHandler(capacity=1 << 62)


def run_in_order(
    job: Job, inputs: Sequence[InputFile], workers: int
) -> Generator[Outcome, None, None]:
    """When a worker dies, the files under way run again one by one, to show the one at fault."""
    waiting = deque(_batches(inputs, workers))
    running: deque[tuple[Sequence[InputFile], Future[_Reply]]] = deque()
    arguments = {"initializer": _start, "initargs": (job, logger.getEffectiveLevel())}
    new_pool = partial(ProcessPoolExecutor, min(workers, len(waiting)) or 1, **arguments)
    pool, suspects = new_pool(), 0
    try:
        while waiting or running:
            try:
                while waiting and len(running) < (1 if suspects else _AHEAD_PER_WORKER * workers):
                    running.append((waiting[0], pool.submit(_work, waiting[0])))
                    waiting.popleft()
                outcomes, messages = running[0][1].result()
            except BrokenExecutor:
                pool.shutdown(kill_workers=True)
                pool = new_pool()
                if not (suspects and running):
                    lost = [[item] for batch, _ in running for item in batch]
                    waiting.extendleft(reversed(lost))
                    running, suspects = deque(), suspects or len(lost)
                    continue
                error = "its worker died, perhaps out of memory"
                outcomes, messages = [Outcome.failed(running[0][0][0].source, error)], []
            running.popleft()
            suspects = max(suspects - 1, 0)
            for level, message in messages:
                logger.log(level, "%s", message)
            yield from outcomes
    finally:
        pool.shutdown(kill_workers=True)


def _batches(inputs: Sequence[InputFile], workers: int) -> Iterator[Sequence[InputFile]]:
    most_files = min(_BATCH_FILES, len(inputs) // (2 * workers) + 1)
    start = size = 0
    for stop, item in enumerate(inputs, start=1):
        size += item.size
        if size >= _BATCH_BYTES or stop - start == most_files or stop == len(inputs):
            yield inputs[start:stop]
            start, size = stop, 0


def _start(job: Job, log_level: int) -> None:
    global _job
    _job, logger.propagate = job, False
    logger.addHandler(_log)
    logger.setLevel(log_level)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process stops the workers
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()


def _end_with_parent(parent: int) -> None:
    """A main process that was killed could not stop its workers."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _work(batch: Sequence[InputFile]) -> _Reply:
    _log.flush()
    return list(map(_job, batch)), [(one.levelno, one.getMessage()) for one in _log.buffer]
