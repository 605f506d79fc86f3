"""Chunks as lines of JSON."""

import json
import re
from collections.abc import Iterable
from typing import Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
# Valid in JSON, but terminals obey some of these, and some readers break lines at others.
_RISKY = re.compile("[\x7f-\x9f\u2028\u2029]")
_RISKY_BYTES = (b"\xc2", b"\xe2\x80\xa8", b"\xe2\x80\xa9")
# No string can pass for these, since its quotes are escaped.
_METADATA_KEY = b'"metadata": '
_END_OF_DUPLICATES = b'], "duplicates_total": '


def to_line(record: dict[str, Any]) -> bytes:
    text = _ENCODER.encode(record)
    line = text.encode(errors="backslashreplace")  # a file's name may hold lone surrogates
    if len(line) != len(text) and any(risky in line for risky in _RISKY_BYTES):
        escaped = _RISKY.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
        line = escaped.encode(errors="backslashreplace")
    return line + b"\n"


def id_of(line: bytes) -> bytes:
    """A record's id, which comes first, without parsing the record."""
    return line[8:40]


def metadata_of(line: bytes) -> dict[str, Any]:
    start = line.rindex(_METADATA_KEY) + len(_METADATA_KEY)
    return dict(json.loads(line[start:-2].decode()))


def with_duplicates(line: bytes, places: Iterable[bytes], total: int) -> bytes:
    """The record with encoded `places` added to its duplicates, and `total` to their number."""
    head, _, tail = line.rpartition(_END_OF_DUPLICATES)
    own, _, rest = tail.partition(b",")
    listed = b", ".join([head, *places]) if int(own) else head + b", ".join(places)
    return b"%b%b%d,%b" % (listed, _END_OF_DUPLICATES, int(own) + total, rest)
