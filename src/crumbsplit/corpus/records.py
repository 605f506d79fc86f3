"""Chunks as lines of JSON."""

import json
import re
from typing import Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
# Valid in JSON, but terminals obey some of these, and some readers break lines at others.
_RISKY = re.compile("[\x7f-\x9f\u2028\u2029]")
_RISKY_BYTES = (b"\xc2", b"\xe2\x80\xa8", b"\xe2\x80\xa9")

Record = tuple[str, bytes]  # the key that a chunk's copies share, and its line


def to_line(record: dict[str, Any]) -> bytes:
    text = _ENCODER.encode(record)
    line = text.encode(errors="backslashreplace")  # a file's name may hold lone surrogates
    if len(line) != len(text) and any(risky in line for risky in _RISKY_BYTES):
        escaped = _RISKY.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
        line = escaped.encode(errors="backslashreplace")
    return line + b"\n"
