"""The work for one document, in the main process or in a worker: from a file to lines of JSON."""

import json
import logging
import math
import re
import traceback
from dataclasses import dataclass
from typing import Any, NamedTuple

from crumbsplit.chunk import Chunk
from crumbsplit.chunker import run_stages
from crumbsplit.corpus.files import InputFile, read_input
from crumbsplit.dedup.boilerplate import Boilerplate
from crumbsplit.dedup.chunks import copy_key
from crumbsplit.errors import CrumbsplitError
from crumbsplit.options import Options
from crumbsplit.result import SplitResult, Stats

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
# Valid in JSON, but terminals obey some of these, and some readers break lines at others.
_RISKY = re.compile("[\x7f-\x9f\u2028\u2029]")
_RISKY_BYTES = (b"\xc2", b"\xe2\x80\xa8", b"\xe2\x80\xa9")

Record = tuple[str, bytes]  # the key that a chunk's copies share, and its line


def front_matter_fields(front_matter: dict[str, Any]) -> dict[str, Any]:
    return {f"front_matter_{key}": _as_json(value) for key, value in front_matter.items()}


def _as_json(value: object) -> object:
    """YAML and TOML also have dates, sets, bytes, infinities, and keys that are no strings."""
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [*map(_as_json, sorted(value, key=str) if isinstance(value, set) else value)]
    is_plain = isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else str(value)


def line_of(chunk: Chunk, more_metadata: dict[str, Any]) -> bytes:
    record = chunk.to_dict()
    record["metadata"].update(more_metadata)
    return to_line(record)


def to_line(record: dict[str, Any]) -> bytes:
    text = _ENCODER.encode(record)
    line = text.encode(errors="backslashreplace")  # a file's name may hold lone surrogates
    if len(line) != len(text) and any(risky in line for risky in _RISKY_BYTES):
        escaped = _RISKY.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
        line = escaped.encode(errors="backslashreplace")
    return line + b"\n"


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

    def split(self, item: InputFile) -> SplitResult:
        text, pages = read_input(item, self.encoding)
        return run_stages(self.options, text, item.source, (), pages, self.boilerplate)

    def __call__(self, item: InputFile) -> Outcome:
        try:
            result = self.split(item)
            fields = front_matter_fields(result.front_matter) if self.add_front_matter else {}
            records = [(copy_key(c), line_of(c, fields)) for c in result.chunks]
        except CrumbsplitError as error:
            return Outcome.failed(item.source, str(error).removeprefix(f"{item.source!r}: "))
        except Exception as error:  # one file must not take the others with it
            for line in traceback.format_exc().splitlines():
                logging.getLogger("crumbsplit").info("%s", line)
            return Outcome.failed(item.source, f"failed with {type(error).__name__}: {error}")
        return Outcome(item.source, records, result.stats)
