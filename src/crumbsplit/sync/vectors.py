"""Vectors: their keys, what a model may return, and their bytes in the ledger."""

import hashlib
import math
import struct
import zlib
from collections.abc import Sequence

from crumbsplit.sync.errors import SyncError

Vector = list[float]


def vector_key(model: str, embedded: str) -> bytes:
    return hashlib.sha256(f"{model}\0{embedded}".encode()).digest()


def check_vectors(vectors: Sequence[Sequence[float]], texts: int, dimensions: int | None) -> int:
    """A bad vector that was saved would be served for good. Returns their dimensions."""
    if len(vectors) != texts:
        raise SyncError(
            f"The model returned {len(vectors)} vectors for {texts} texts: it must return one for "
            "each. If it has a limit on a batch, lower batch_size."
        )
    for vector in vectors:
        if vector is None or not len(vector) or not math.isfinite(sum(vector)):
            raise SyncError("The model returned an empty vector, or one with NaN: check the model.")
        dimensions = dimensions or len(vector)
        if len(vector) != dimensions:
            raise SyncError(
                f"The model returned {len(vector)} dimensions, and its other vectors have "
                f"{dimensions}. Another model needs its own name in model=, and its own namespace."
            )
    return dimensions or 0


def pack(vector: Sequence[float]) -> bytes:
    """A CRC-32, a `struct` code, and the numbers: in 32 bits where that loses nothing."""
    short = struct.pack(f"<{len(vector)}f", *vector)
    is_exact = struct.unpack(f"<{len(vector)}f", short) == tuple(vector)
    body = b"f" + short if is_exact else b"d" + struct.pack(f"<{len(vector)}d", *vector)
    return zlib.crc32(body).to_bytes(4) + body


def unpack(packed: bytes) -> Vector:
    if len(packed) < 5 or zlib.crc32(packed[4:]) != int.from_bytes(packed[:4]):
        raise ValueError("a vector fails its checksum")
    code, numbers = chr(packed[4]), packed[5:]
    return list(struct.unpack(f"<{len(numbers) // struct.calcsize(code)}{code}", numbers))
