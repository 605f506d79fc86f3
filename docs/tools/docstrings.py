"""Makes the API reference show what a caller sees, where the source text alone does not."""

from pkgutil import resolve_name

import griffe

from crumbsplit import Chunker


class AsCallersSeeIt(griffe.Extension):
    def on_class(self, *, cls: griffe.Class, **_: object) -> None:
        if cls.path == f"{Chunker.__module__}.Chunker":
            cls.docstring.value = Chunker.__doc__  # its list of options is built on import
        if init := cls.members.get("__init__"):
            public = [one for one in init.parameters if not one.name.startswith("_")]
            init.parameters = griffe.Parameters(*public)

    def on_function(self, *, func: griffe.Function, **_: object) -> None:
        """Show a default such as `DEFAULT_BUDGET` as its value."""
        for parameter in func.parameters:
            if str(parameter.default).startswith("DEFAULT_"):
                parameter.default = repr(resolve_name(parameter.default.canonical_path))
