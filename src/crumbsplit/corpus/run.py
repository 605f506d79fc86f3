"""One run over a corpus, with dedup across its documents."""

import json
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO

from crumbsplit.chunk import Chunk
from crumbsplit.chunker import Chunker, read
from crumbsplit.corpus.files import InputFile, check_encoding, find_inputs, read_input
from crumbsplit.corpus.job import Job, Outcome, Record, to_line
from crumbsplit.dedup.boilerplate import SAMPLED_DOCUMENTS, Boilerplate
from crumbsplit.dedup.chunks import Copies
from crumbsplit.errors import CrumbsplitError, check_int
from crumbsplit.markdown.document import Document
from crumbsplit.options import DedupScope, check_scope
from crumbsplit.result import Stats, duplicate_kind

_Path = str | os.PathLike[str]


class CorpusError(CrumbsplitError):
    """Some files failed. Raised once the chunks of all the others have been given."""

    def __init__(self, failures: dict[str, str]) -> None:
        super().__init__(failures)
        self.failures = failures

    def __str__(self) -> str:
        return "; ".join(f"{source!r}: {error}" for source, error in self.failures.items())


class CorpusRun:
    """Iterate over it for the chunks. After that, `stats` covers the whole corpus."""

    def __init__(
        self,
        inputs: list[InputFile],
        job: Job,
        workers: int,
        scope: DedupScope,
        drop_boilerplate: bool,
    ) -> None:
        check_int("workers", workers, least=1)
        check_scope(scope, job.options.dedup)
        check_encoding(job.encoding)
        if workers > 1:
            from crumbsplit.corpus.workers import check_picklable

            check_picklable(job)
        self._inputs = sorted(inputs) if scope == "corpus" else inputs
        self._job = job
        self._workers = workers
        self._scope = scope
        self._drop_boilerplate = drop_boilerplate
        self.stats = Stats()

    def __iter__(self) -> Iterator[Chunk]:
        failures: dict[str, str] = {}

        def note(outcome: Outcome) -> None:
            if outcome.error:
                failures[outcome.source] = outcome.error

        with closing(self._lines(note)) as lines:
            for line in lines:
                yield Chunk.from_dict(json.loads(line))
        if failures:
            raise CorpusError(failures)

    def _lines(self, on_outcome: Callable[[Outcome], None]) -> Generator[bytes, None, None]:
        """The JSON Lines records. `on_outcome` hears of each document as it is done."""
        self.stats = Stats()
        job = with_boilerplate(self._job, self._inputs) if self._drop_boilerplate else self._job
        with closing(self._outcomes(job)) as outcomes:
            documents = self._counted(outcomes, on_outcome)
            if self._scope == "document":
                yield from (line for records in documents for _, line in records)
                return
            with TemporaryFile(buffering=1 << 20) as file:
                survivors = Survivors(file)
                for records in documents:
                    survivors.add(records)
                self.stats += survivors.correction()
                yield from survivors

    def _outcomes(self, job: Job) -> Generator[Outcome, None, None]:
        if self._workers == 1:
            return (job(item) for item in self._inputs)
        from crumbsplit.corpus.workers import run_in_order  # multiprocessing is slow to import

        return run_in_order(job, self._inputs, self._workers)

    def _counted(
        self, outcomes: Iterator[Outcome], on_outcome: Callable[[Outcome], None]
    ) -> Iterator[list[Record]]:
        for outcome in outcomes:
            self.stats += outcome.stats
            on_outcome(outcome)
            yield outcome.records


def split_corpus(
    paths: _Path | Iterable[_Path],
    chunker: Chunker | None = None,
    *,
    workers: int = 1,
    dedup_scope: DedupScope = "document",
    drop_boilerplate: bool = False,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    pages: bool = False,
    encoding: str | None = None,
) -> CorpusRun:
    """Split files and folders. The chunks are the same for any number of workers.

    Args:
        dedup_scope: `"corpus"` also drops chunks that repeat in another file. Use it only for
            full rebuilds of an index.
        drop_boilerplate: Keep menus and footers in one document only.
        include: Globs for the files to take from folders, in place of the Markdown suffixes.
        exclude: Globs for the files and folders to skip.
        pages: Read each folder's files as the pages of one document.
        encoding: The files' encoding, where it should not be detected.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    include, exclude = (
        [globs] if isinstance(globs, str) else globs for globs in (include, exclude)
    )
    job = Job((chunker or Chunker()).options, encoding)
    inputs = find_inputs(paths, include, exclude, pages)
    return CorpusRun(inputs, job, workers, dedup_scope, drop_boilerplate)


def with_boilerplate(job: Job, inputs: list[InputFile]) -> Job:
    """Learn the boilerplate from an even sample of the inputs."""

    def documents() -> Iterator[tuple[str, Document]]:
        for item in sorted(inputs)[:: -(-len(inputs) // SAMPLED_DOCUMENTS) or 1]:
            with suppress(CrumbsplitError):  # the run itself reports it
                text, _ = read_input(item, job.encoding)
                document, _ = read(job.options, text, item.source)
                if document.format == "markdown":  # no other text has any to lose
                    yield item.source, document

    return replace(job, boilerplate=Boilerplate.learn(documents()))


class Survivors:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._copies = Copies()
        self._counts: Counter[tuple[str, str]] = Counter()
        self._chars = 0

    def add(self, records: Iterable[Record]) -> None:
        """Take a document's records. Documents must come in order of source."""
        for key, line in records:
            if self._copies.survives(key):
                self._file.write(line)
                continue
            metadata = json.loads(line)["metadata"]
            self._copies.note(key, metadata)
            self._counts[metadata["type"], metadata["flush_reason"]] += 1
            self._chars += metadata["char_count"]

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        for key, line in zip(self._copies.survivors, self._file, strict=True):
            if key in self._copies.totals:
                record = json.loads(line)
                record["metadata"] = self._copies.listed_in(key, record["metadata"])
                line = to_line(record)
            yield line

    def correction(self) -> Stats:
        """What to add to the documents' own statistics."""
        total = Stats(duplicate_chars=self._chars)
        for (chunk_type, reason), count in self._counts.items():
            total += Stats(
                total_chunks_added=-count,
                duplicates_prevented=count,
                duplicates_by_kind={duplicate_kind(chunk_type): count},
                chunks_by_type={chunk_type: -count},
                chunks_by_flush_reason={reason: -count},
            )
        return total
