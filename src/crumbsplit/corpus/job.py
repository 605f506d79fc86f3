"""The work done for one document, in the main process or in a worker."""

from dataclasses import dataclass
from typing import NamedTuple

from crumbsplit.chunker import run_stages
from crumbsplit.corpus.discovery import Input
from crumbsplit.corpus.reading import read_input
from crumbsplit.corpus.records import Record, front_matter_fields, line_of
from crumbsplit.dedup.boilerplate import Boilerplate
from crumbsplit.dedup.copies import copy_key
from crumbsplit.errors import CrumbsplitError
from crumbsplit.frozen import allow_older_pickles
from crumbsplit.options import Options
from crumbsplit.result import SplitResult
from crumbsplit.stats import Stats


class Outcome(NamedTuple):
    source: str
    records: list[Record]
    stats: Stats
    error: str | None = None

    @classmethod
    def failed(cls, source: str, error: str) -> "Outcome":
        return cls(source, [], Stats(), error)


@dataclass(frozen=True, slots=True)
class Job:
    options: Options
    encoding: str | None
    boilerplate: Boilerplate | None = None
    add_front_matter: bool = False

    def split(self, item: Input) -> SplitResult:
        text, pages = read_input(item, self.encoding)
        return run_stages(self.options, text, item.source, (), pages, self.boilerplate)

    def __call__(self, item: Input) -> Outcome:
        try:
            result = self.split(item)
            fields = front_matter_fields(result.front_matter) if self.add_front_matter else {}
            records = [(copy_key(c, self.options), line_of(c, fields)) for c in result.chunks]
        except CrumbsplitError as error:
            return Outcome.failed(item.source, str(error).removeprefix(f"{item.source!r}: "))
        except Exception as error:  # one file must not take the others with it
            return Outcome.failed(item.source, f"failed with {type(error).__name__}: {error}")
        return Outcome(item.source, records, result.stats)


allow_older_pickles(Job)
