"""Our errors for bad values, and checks of arguments. A wrong type raises `TypeError`."""

from collections.abc import Iterable
from typing import get_args


class CrumbsplitError(ValueError):
    """Base of every error about a bad value or bad input."""


class OptionError(CrumbsplitError):
    """An option has a value that cannot work."""


class LimitError(CrumbsplitError):
    """The input is past a documented limit on size, nesting or front matter."""


class OversizedError(CrumbsplitError):
    """A protected block is over `max_size`, and `oversized` is `"error"`."""


def missing_extra(feature: str, extra: str) -> ImportError:
    return ImportError(
        f"{feature} needs the '{extra}' extra of crumbsplit. "
        f"In a clone of the project, run: pip install '.[{extra}]' "
        f"(the requirement is crumbsplit[{extra}])."
    )


def check_type(name: str, value: object, expected: type) -> None:
    if not isinstance(value, expected):
        fix = " Decode it first, as in data.decode('utf-8')." if isinstance(value, bytes) else ""
        raise TypeError(f"{name} must be {expected.__name__}, not {type(value).__name__}.{fix}")


def check_int(name: str, value: object, *, least: int, most: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, int):
        raise TypeError(f"{name} must be int, not {type(value).__name__}.")
    if value < least or (most is not None and value > most):
        allowed = f"at least {least}" if most is None else f"from {least} to {most}"
        raise OptionError(f"{name} must be {allowed}, not {value}.")


def check_choice(name: str, value: object, literal: object) -> None:
    choices = get_args(literal)
    if value not in choices:
        error = OptionError if isinstance(value, str) else TypeError
        raise error(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def checked_strings(name: str, values: Iterable[str]) -> list[str]:
    if isinstance(values, str | bytes):
        raise TypeError(f"{name} must be a list of str, not one string: put it in a list.")
    values = list(values)
    for index, value in enumerate(values):
        check_type(f"{name}[{index}]", value, str)
    return values
