"""Functions as JSON, for serialised parsers and the cache keys made from them."""

import hashlib
import pickle
from collections.abc import Callable
from typing import Any

from crumbsplit.errors import OptionError
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength


def describe(function: Callable[..., Any]) -> dict[str, str]:
    """Functions that may behave differently get different descriptions."""
    if isinstance(function, TiktokenLength):
        return {"tiktoken": function.encoding}
    if isinstance(function, HuggingFaceLength):
        return {"huggingface": function.model}
    if function is len:
        return {"builtin": "len"}
    named = function if hasattr(function, "__qualname__") else type(function)
    digest = hashlib.sha1(_state(function), usedforsecurity=False).hexdigest()
    return {"custom": f"{named.__module__}.{named.__qualname__}", "digest": digest}


def restore(option: str, description: dict[str, str]) -> Callable[..., Any]:
    """Custom functions are not imported by name, since that would let data run code."""
    if "tiktoken" in description:
        return TiktokenLength(description["tiktoken"])
    if "huggingface" in description:
        return HuggingFaceLength(description["huggingface"])
    if description.get("builtin") == "len":
        return len
    raise OptionError(
        f"{option} was the custom function {description.get('custom')}, which cannot be "
        f"restored from data: pass it again, as in from_dict(data, {option}=...)."
    )


def _state(function: Any) -> bytes:
    if code := getattr(function, "__code__", None):
        held = [cell.cell_contents for cell in function.__closure__ or ()]
        parts = [code.co_code, code.co_names, function.__defaults__, *held]
        parts += [value for value in code.co_consts if not hasattr(value, "co_code")]
        return b"".join(map(_pickled, [*parts, getattr(function, "__self__", None)]))
    return _pickled(function)


def _pickled(value: object) -> bytes:
    try:
        return pickle.dumps(value)
    except Exception:
        return repr((value, getattr(value, "__dict__", None))).encode(errors="replace")
