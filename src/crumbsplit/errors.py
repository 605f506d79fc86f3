"""The errors that crumbsplit raises for bad values. Wrong types raise `TypeError`."""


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
