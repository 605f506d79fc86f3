"""Functions as JSON, for serialised parsers and the cache keys made from them."""

import dis
import hashlib
import io
import pickle
import sys
import uuid
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from crumbsplit.errors import OptionError
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength

_LIBRARIES = sys.stdlib_module_names | {"crumbsplit"}
_IMPORT = dis.opmap["IMPORT_NAME"]
_HIDES_STATE = {"open", "read_text", "read_bytes", "getenv", "globals", "eval", "exec"}
_HIDES_STATE |= {"__getstate__", "__reduce__", "__reduce_ex__"}


def describe(function: Callable[..., Any]) -> dict[str, str]:
    """Functions that may behave differently get different descriptions."""
    if isinstance(function, TiktokenLength):
        return {"tiktoken": function.encoding}
    if isinstance(function, HuggingFaceLength):
        return {"huggingface": function.model}
    if function is len:
        return {"builtin": "len"}
    named = function if hasattr(function, "__qualname__") else type(function)
    return {"custom": f"{named.__module__}.{named.__qualname__}", "digest": _digest(function)}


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


def _digest(function: object) -> str:
    """Equal only for equal code and state. Where some of that cannot be seen, equal to no other."""
    file = io.BytesIO()
    try:
        _StatePickler(file).dump(function)
    except Exception:
        return uuid.uuid4().hex
    return hashlib.sha1(file.getvalue(), usedforsecurity=False).hexdigest()


class _StatePickler(pickle.Pickler):
    """Writes out the user's own functions and classes, which pickle would only name."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            if _HIDES_STATE.intersection(value.co_names) or _IMPORT in value.co_code[::2]:
                raise pickle.PicklingError
            return tuple, (), (value.co_code, value.co_names, value.co_varnames, value.co_consts)
        is_named = isinstance(value, FunctionType | type) or hasattr(value, "__wrapped__")
        if not is_named or _is_installed(value):
            return NotImplemented
        if isinstance(value, type):
            if _HIDES_STATE.intersection(vars(value)):
                raise pickle.PicklingError
            own = {k: v for k, v in vars(value).items() if callable(v) or not k.startswith("__")}
            return tuple, (), (value.__bases__, own)
        if not isinstance(value, FunctionType):
            return tuple, (), (type(value), value.__wrapped__, vars(value))
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        defaults = value.__defaults__, value.__kwdefaults__
        return tuple, (), (value.__code__, defaults, cells, used, vars(value))


def _names(code: CodeType) -> list[str]:
    inner = (value for value in code.co_consts if isinstance(value, CodeType))
    return [*code.co_names, *(name for value in inner for name in _names(value))]


def _is_installed(named: Any) -> bool:
    module = named.__module__
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_library = module.partition(".")[0] in _LIBRARIES or "site-packages" in file
    return is_library and "<" not in named.__qualname__
