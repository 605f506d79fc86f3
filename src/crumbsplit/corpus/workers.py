"""Run a job over inputs in worker processes, and give the outcomes in the inputs' order."""

import logging
import multiprocessing
import pickle
import signal
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from logging.handlers import BufferingHandler
from typing import Any

from crumbsplit.corpus.discovery import Input
from crumbsplit.corpus.job import Job, Outcome
from crumbsplit.errors import CrumbsplitError, OptionError

logger = logging.getLogger("crumbsplit")

_BATCH_BYTES = 500_000
_BATCH_FILES = 100
_BATCHES_AHEAD = 3  # per worker

_Reply = tuple[list[Outcome], list[tuple[int, str]]]  # outcomes, and log messages by level
_worker: dict[str, Any] = {}


def check_picklable(job: Job) -> None:
    try:
        pickle.dumps(job)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise OptionError(
            "With several workers, length_function must be picklable: "
            "use a module-level function, or one from crumbsplit.sizing."
        ) from error


def run_in_order(job: Job, inputs: Sequence[Input], workers: int) -> Generator[Outcome, None, None]:
    if workers == 1:
        yield from map(job, inputs)
        return
    waiting = deque(_batches(inputs, workers))
    while waiting:
        # After a crash, each file that was under way runs alone, which shows the one at fault.
        suspects = yield from _until_crash(job, waiting, workers, workers * _BATCHES_AHEAD)
        alone = deque([item] for item in suspects)
        while alone:
            for item in (yield from _until_crash(job, alone, 1, 1)):
                yield Outcome.failed(item.source, "its worker died, perhaps for lack of memory")


def _until_crash(
    job: Job, waiting: deque[list[Input]], workers: int, ahead: int
) -> Generator[Outcome, None, list[Input]]:
    """Work through `waiting`. If a worker dies, return the inputs that were under way."""
    context = multiprocessing.get_context("spawn")  # forking is unsafe once threads run
    pool = ProcessPoolExecutor(workers, context, _start, (job, logger.getEffectiveLevel()))
    running: deque[tuple[list[Input], Future[_Reply]]] = deque()
    try:
        _check_starts(pool, workers)
        while waiting or running:
            while waiting and len(running) < ahead:
                running.append((waiting[0], pool.submit(_work, waiting[0])))
                waiting.popleft()
            outcomes, messages = running[0][1].result()
            running.popleft()
            for level, message in messages:
                logger.log(level, "%s", message)
            yield from outcomes
    except BrokenProcessPool:
        return [item for batch, _ in running for item in batch]
    finally:
        # The executor has no public way to stop work under way before Python 3.14.
        for process in list(pool._processes.values()) if running else ():
            process.terminate()
        pool.shutdown(cancel_futures=True)
    return []


def _check_starts(pool: ProcessPoolExecutor, workers: int) -> None:
    try:
        for future in [pool.submit(_work, []) for _ in range(workers)]:
            future.result()
    except BrokenProcessPool as error:
        raise CrumbsplitError(
            "The workers could not start. In a script, call split_corpus under "
            "`if __name__ == '__main__':`, or use workers=1."
        ) from error


def _batches(inputs: Sequence[Input], workers: int) -> Iterator[list[Input]]:
    most_files = min(_BATCH_FILES, len(inputs) // (2 * workers) + 1)
    batch: list[Input] = []
    size = 0
    for item in inputs:
        batch.append(item)
        size += item.size
        if size >= _BATCH_BYTES or len(batch) == most_files:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _start(job: Job, log_level: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process stops the workers
    _worker.update(job=job, log=BufferingHandler(capacity=1 << 62))
    logger.addHandler(_worker["log"])
    logger.setLevel(log_level)
    logger.propagate = False


def _work(batch: list[Input]) -> _Reply:
    outcomes = [_worker["job"](item) for item in batch]
    messages = [(record.levelno, record.getMessage()) for record in _worker["log"].buffer]
    _worker["log"].flush()
    return outcomes, messages
