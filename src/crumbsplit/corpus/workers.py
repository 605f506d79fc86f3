"""Run a job over inputs in worker processes, and give the outcomes in the inputs' order.

Each worker has a pipe of its own. `ProcessPoolExecutor` shares one, so it cannot say whose work
was lost, and it hangs if a worker is killed in the middle of a reply. loky's pool cannot
load a script's cached functions, and hangs on shutdown where there is neither psutil nor pgrep.
"""

import logging
import multiprocessing
import pickle
import signal
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection, wait

from crumbsplit.corpus.files import InputFile
from crumbsplit.corpus.job import Job, Outcome
from crumbsplit.errors import CrumbsplitError, OptionError

logger = logging.getLogger("crumbsplit")

_BATCH_BYTES = 250_000
_BATCH_FILES = 100
_QUEUED_PER_WORKER = 2
_HELD_PER_WORKER = 8  # replies that wait in memory for an earlier one

_Reply = tuple[list[Outcome], list[tuple[int, str]]]  # outcomes, and log messages by level


def check_picklable(job: Job) -> None:
    try:
        pickle.dumps(job)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise OptionError(
            "With several workers, length_function must be picklable: "
            "use a module-level function, or one from crumbsplit.sizing."
        ) from error


def run_in_order(
    job: Job, inputs: Sequence[InputFile], workers: int
) -> Generator[Outcome, None, None]:
    pool = _Pool(job, inputs, workers)
    try:
        position = 0
        while position < len(inputs):
            outcomes, messages = pool.reply_for(position)
            position += len(outcomes)
            for level, message in messages:
                logger.log(level, "%s", message)
            yield from outcomes
    finally:
        for worker in pool.workers.values():
            worker.stop()


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # forking is unsafe once threads run
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        self.batches: deque[range] = deque()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class _Pool:
    def __init__(self, job: Job, inputs: Sequence[InputFile], size: int) -> None:
        self.job = job
        self.inputs = inputs
        self.waiting = deque(_batches(inputs, size))
        self.size = min(size, len(self.waiting))
        self.workers: dict[object, _Worker] = {}  # by pipe
        self.replies: dict[int, _Reply] = {}  # by the index of their first input

    def reply_for(self, position: int) -> _Reply:
        while position not in self.replies:
            self._start_workers()
            self._hand_out(position)
            for pipe in wait([worker.pipe for worker in self.workers.values()]):
                self._receive(self.workers[pipe])
        return self.replies.pop(position)

    def _start_workers(self) -> None:
        new = [_Worker() for _ in range(self.size - len(self.workers))]
        self.workers.update((worker.pipe, worker) for worker in new)
        try:
            for worker in new:
                worker.pipe.send((self.job, self.inputs, logger.getEffectiveLevel()))
                worker.pipe.recv()
        except (EOFError, OSError) as error:
            raise CrumbsplitError(
                "The workers could not start. In a script, call split_corpus under "
                "`if __name__ == '__main__':`, or use workers=1."
            ) from error

    def _hand_out(self, position: int) -> None:
        has_room = len(self.replies) < _HELD_PER_WORKER * self.size
        while self.waiting:
            worker = min(self.workers.values(), key=lambda worker: len(worker.batches))
            is_needed_now = self.waiting[0].start == position
            if not is_needed_now and (len(worker.batches) >= _QUEUED_PER_WORKER or not has_room):
                return
            worker.batches.append(self.waiting.popleft())
            with suppress(OSError):  # `_receive` will find it dead
                worker.pipe.send(worker.batches[-1])

    def _receive(self, worker: _Worker) -> None:
        try:
            reply = worker.pipe.recv()
        except (EOFError, OSError):
            self._bury(worker)
        else:
            self.replies[worker.batches.popleft().start] = reply

    def _bury(self, worker: _Worker) -> None:
        """Retry a dead worker's files one by one, which shows the one at fault."""
        del self.workers[worker.pipe]
        worker.stop()
        if worker.batches and len(worker.batches[0]) == 1:
            (index,) = worker.batches.popleft()
            error = f"its worker died with status {worker.process.exitcode}, perhaps out of memory"
            self.replies[index] = ([Outcome.failed(self.inputs[index].source, error)], [])
        retries = [range(index, index + 1) for batch in worker.batches for index in batch]
        self.waiting = deque(sorted([*retries, *self.waiting], key=lambda batch: batch.start))


def _batches(inputs: Sequence[InputFile], workers: int) -> Iterator[range]:
    most_files = min(_BATCH_FILES, len(inputs) // (2 * workers) + 1)
    start = size = 0
    for stop, item in enumerate(inputs, start=1):
        size += item.size
        if size >= _BATCH_BYTES or stop - start == most_files or stop == len(inputs):
            yield range(start, stop)
            start, size = stop, 0


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process stops the workers
    log = BufferingHandler(capacity=1 << 62)
    logger.addHandler(log)
    logger.propagate = False
    with suppress(EOFError, ConnectionError):  # the main process is gone
        job, inputs, log_level = pipe.recv()
        logger.setLevel(log_level)
        pipe.send("ready")
        while True:
            outcomes = [job(inputs[index]) for index in pipe.recv()]
            pipe.send((outcomes, [(record.levelno, record.getMessage()) for record in log.buffer]))
            log.flush()
