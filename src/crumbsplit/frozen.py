"""What our frozen dataclasses need beyond the standard library's."""

from collections.abc import Callable
from dataclasses import fields, make_dataclass
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


def quick_constructor(frozen: Callable[P, T]) -> Callable[P, T]:
    """The same constructor, less the call with which a frozen class sets each of its slots.

    It fills a twin that is not frozen, and then gives that the real class.
    """

    def freeze(twin: Any) -> None:
        twin.__class__ = frozen

    slots = [(field.name, field.type, field.default) for field in fields(cast(Any, frozen))]
    namespace = {"__post_init__": freeze}
    return make_dataclass("Twin", slots, namespace=namespace, slots=True, repr=False, eq=False)


def allow_older_pickles(frozen: Any) -> None:
    """A frozen dataclass with slots pickles its values in order. Those missing get defaults."""

    def restore(instance: object, values: list[object]) -> None:
        for index, field in enumerate(fields(frozen)):
            value = values[index] if index < len(values) else field.default
            object.__setattr__(instance, field.name, value)

    frozen.__setstate__ = restore  # early releases of Python 3.11 overwrite one in the class
