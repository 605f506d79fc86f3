"""Functions and settings as JSON, for serialised parsers, their cache keys and sync's digests."""

import dis
import hashlib
import io
import json
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import cache, partial
from inspect import getattr_static
from itertools import islice
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from crumbsplit import chunker
from crumbsplit.adapters.settings import Settings
from crumbsplit.errors import OptionError
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength
from crumbsplit.tokens.huggingface import load_tokenizer

_LIBRARIES = sys.stdlib_module_names | {"crumbsplit"}
_PLAIN = (str, int, float)
_IMPORT = dis.opmap["IMPORT_NAME"]
_HIDES_STATE = {"open", "read_text", "read_bytes", "getenv", "globals", "eval", "exec"}
_HIDES_STATE |= {"__getstate__", "__reduce__", "__reduce_ex__", "from_file", "from_pretrained"}


class Description(NamedTuple):
    """A splitter's settings. Equal digests mean equal chunks only if they are whole."""

    digest: str
    is_whole: bool
    is_ours: bool  # our own class with its own methods, so that it withholds no text


def all_settings(settings: Settings) -> dict[str, Any]:
    options = settings.chunker.options
    values = {field.name: getattr(options, field.name) for field in fields(options)}
    return {**values, **settings.own, "algorithm_version": chunker.ALGORITHM_VERSION}


def describe_splitter(splitter: object, settings: dict[str, Any] | None) -> Description:
    """Without `settings`, its class and plain attributes still show most changes."""
    kind, attributes = type(splitter), getattr(splitter, "__dict__", {})
    has_replaced_method = any(callable(getattr(kind, name, None)) for name in attributes)
    is_whole = is_ours = settings is not None and not has_replaced_method
    if settings is None:
        settings = {k: v for k, v in attributes.items() if isinstance(v, str | int | float)}
    values = {"class": f"{kind.__module__}.{kind.__qualname__}", **settings}
    for name, value in values.items():
        if not isinstance(value, str | int | float | None):
            values[name] = _digest(value)
            is_whole &= values[name] is not None
    digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
    return Description(digest, is_whole, is_ours)


def describe(function: Callable[..., Any]) -> dict[str, str]:
    """Functions that may behave differently get different descriptions."""
    if function is len:
        return {"builtin": "len"}
    if type(function) is TiktokenLength:
        return {"tiktoken": function.encoding}
    digest = _digest(function) or uuid.uuid4().hex
    if isinstance(function, TiktokenLength):
        return {"tiktoken": function.encoding, "digest": digest}
    if isinstance(function, HuggingFaceLength):
        return {"huggingface": function.model, "digest": digest}
    named = function if hasattr(function, "__qualname__") else type(function)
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


def code_digest(function: object) -> str:
    """Covers its code and defaults, and the user's functions and classes that it names."""
    seen: dict[int, object] = {}
    written: list[object] = []
    todo = [function]
    while todo:
        if id(value := todo.pop()) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, partial):
            written += [one for one in value.keywords.items() if isinstance(one[1], _PLAIN)]
            todo.append(value.func)
        elif isinstance(value, MethodType):
            todo += [value.__func__, value.__self__]
        elif isinstance(value, FunctionType):
            defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            written += [value.__code__, *(one for one in defaults if isinstance(one, _PLAIN))]
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # a variable that is not set yet
                    todo.append(cell.cell_contents)
            names = _names(value.__code__) if _is_users(value.__module__) else []
            used = [value.__globals__.get(name) for name in names]
            for module in [one for one in used if isinstance(one, ModuleType)]:
                used += map(vars(module).get, names)
            todo += [x for x in used if not isinstance(x, FunctionType) or _is_users(x.__module__)]
        elif isinstance(value, type):
            kinds = [kind for kind in value.__mro__ if _is_users(kind.__module__)]
            todo += [member for kind in kinds for member in vars(kind).values()]
        elif isinstance(value, dict):  # converters by suffix, but not a large table of data
            todo += filter(callable, islice(value.values(), 100))
        elif not isinstance(value, ModuleType):
            todo += [type(value), getattr_static(value, "__wrapped__", None)]
            todo += [value.__func__] if isinstance(value, staticmethod | classmethod) else []
    text = "".join(map(_written, written))
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _is_users(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return "site-packages" not in file and (module or "").partition(".")[0] not in _LIBRARIES


def _written(value: object) -> str:
    """Code without its file and line numbers, the same in every process."""
    if isinstance(value, CodeType):
        return repr((value.co_code, value.co_names, [*map(_written, value.co_consts)]))
    return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)


def _digest(function: object) -> str | None:
    """Equal only for equal code and state. None where some of that cannot be seen."""
    file = io.BytesIO()
    try:
        _StatePickler(file).dump(function)
    except Exception:
        return None
    return hashlib.sha1(file.getvalue(), usedforsecurity=False).hexdigest()


class _StatePickler(pickle.Pickler):
    """Writes out the user's own functions and classes, which pickle would only name."""

    def persistent_id(self, value: Any) -> Any:
        """A set's order differs from one process to the next."""
        is_plain_set = type(value) in (set, frozenset) and {*map(type, value)} <= {str, bytes, int}
        return repr(sorted(map(repr, value))) if is_plain_set else None

    def reducer_override(self, value: Any) -> Any:
        if type(value) is HuggingFaceLength:
            return tuple, (), load_tokenizer(value.model).digest
        if value is HuggingFaceLength or isinstance(value, HuggingFaceLength):
            raise pickle.PicklingError  # code that makes or extends one reads files unseen
        if isinstance(value, CodeType):
            if _HIDES_STATE.intersection(value.co_names) or _IMPORT in value.co_code[::2]:
                raise pickle.PicklingError
            return tuple, (), (value.co_code, value.co_names, value.co_varnames, value.co_consts)
        is_named = isinstance(value, FunctionType | type) or hasattr(value, "__wrapped__")
        if not is_named:
            return NotImplemented
        if "<" not in value.__qualname__:
            if value.__module__.partition(".")[0] in _LIBRARIES:
                return NotImplemented
            if file := _installed_file(
                value
            ):  # it may be the user's own, and change under one name
                return tuple, (), (value.__module__, value.__qualname__, _file_digest(file))
        if isinstance(value, type):
            if _HIDES_STATE.intersection(vars(value)):
                raise pickle.PicklingError
            own = {k: v for k, v in vars(value).items() if callable(v) or not k.startswith("__")}
            return tuple, (), (value.__bases__, own)
        if not isinstance(value, FunctionType):
            return tuple, (), (type(value), value.__wrapped__, vars(value))
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        called = [one for one in (*cells, *used) if isinstance(one, FunctionType | type)]
        if not _installed_file(value) and any(map(_installed_file, called)):
            raise pickle.PicklingError  # a library may read files or its own global settings
        defaults = value.__defaults__, value.__kwdefaults__
        return tuple, (), (value.__code__, defaults, cells, used, vars(value))


def _installed_file(value: Any) -> str:
    """The file of a function or class, if it is in a package other than ours."""
    module = value.__module__ or ""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return file if "site-packages" in file and module.partition(".")[0] not in _LIBRARIES else ""


def _names(code: CodeType) -> list[str]:
    inner = (value for value in code.co_consts if isinstance(value, CodeType))
    return [*code.co_names, *(name for value in inner for name in _names(value))]


@cache
def _file_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
