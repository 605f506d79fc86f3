"""Pickles from a release whose class had fewer fields."""

from dataclasses import fields
from typing import Any


def allow_older_pickles(frozen: Any) -> None:
    """A frozen dataclass with slots pickles its values in order. Those missing get defaults."""

    def restore(instance: object, values: list[object]) -> None:
        for index, field in enumerate(fields(frozen)):
            value = values[index] if index < len(values) else field.default
            object.__setattr__(instance, field.name, value)

    frozen.__setstate__ = restore  # early releases of Python 3.11 overwrite one in the class
