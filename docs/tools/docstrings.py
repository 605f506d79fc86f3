"""Griffe reads source files, but `Chunker` builds its list of options when it is imported."""

import griffe

from crumbsplit import Chunker


class ChunkerDocstring(griffe.Extension):
    def on_class_instance(self, *, cls: griffe.Class, **_: object) -> None:
        if cls.path == f"{Chunker.__module__}.Chunker":
            cls.docstring.value = Chunker.__doc__
