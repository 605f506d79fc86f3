"""LangChain's text splitter."""

from collections.abc import Collection
from collections.abc import Set as AbstractSet
from typing import Any, Literal, Self, Unpack

from langchain_core.documents import Document
from langchain_text_splitters import Language, RecursiveCharacterTextSplitter, TextSplitter

from crumbsplit.adapters.inputs import Input
from crumbsplit.adapters.metadata import merged_metadata
from crumbsplit.adapters.settings import (
    OPTIONS,
    AdapterOptions,
    accepted,
    has_own_method,
    resolve,
    with_assignment,
)
from crumbsplit.adapters.splitting import PlacedChunks, split_inputs
from crumbsplit.chunker import Chunker
from crumbsplit.errors import OptionError
from crumbsplit.options import Format, options_for_model
from crumbsplit.sizing import TiktokenLength

# LangChain's own attributes, which programs assign to.
_PRIVATE = {"_chunk_size": "chunk_size", "_chunk_overlap": "chunk_overlap"}


class _Keywords(AdapterOptions, total=False):
    add_start_index: bool
    separator: str
    encoding_name: str | None
    model_name: str | None
    # These change nothing, since we delete no separator and no indentation.
    keep_separator: bool | Literal["start", "end"]
    strip_whitespace: bool


class SemanticBufferSplitter(TextSplitter):
    """Splits Markdown or any other text, in place of `RecursiveCharacterTextSplitter`.

    Args:
        chunk_size: The size to fill, in characters or in the unit of `length_function`.
        chunk_overlap: How much to repeat between the pieces of one section.
        add_start_index: Add `start_index`, which locates the content, not the context line.
        **options: Every option of `Chunker`, and those in docs/adapters.md.
    """

    _placed: list[PlacedChunks] | None = None  # set only on the copy that a sync makes

    def __init__(
        self, size: int | None = None, repeated: int | None = None, /, **options: Unpack[_Keywords]
    ) -> None:
        given = accepted(type(self).__name__, options, _Keywords.__annotations__)
        for name, value in (("chunk_size", size), ("chunk_overlap", repeated)):
            if value is not None and given.setdefault(name, value) != value:
                raise TypeError(f"{name} is given both by position and by name: give only one.")
        if encoding := _encoding(given.get("encoding_name"), given.get("model_name")):
            if "length_function" in given:
                raise OptionError("An encoding and length_function both measure text: give one.")
            given["length_function"] = TiktokenLength(encoding)
        super().__init__(chunk_overlap=0, add_start_index=given.get("add_start_index", False))
        self._configure(given)

    def _configure(self, given: dict[str, Any]) -> None:
        values = {name: given.get(name) for name in OPTIONS}
        self._settings = resolve(values)
        options = self._settings.chunker.options
        vars(self).update(values, _chunk_size=options.max_size, _chunk_overlap=options.overlap)
        self._length_function = options.length_function

    def __setattr__(self, name: str, value: Any) -> None:
        if "_settings" in vars(self):  # the base class assigns its defaults before that
            name = _PRIVATE.get(name, name)
        if name in OPTIONS:
            self._configure(with_assignment(vars(self), name, value))
        else:
            super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An earlier release's settings have other fields, so they are resolved anew."""
        vars(self).update(state)
        self._configure(state)

    @property
    def chunker(self) -> Chunker:
        """The chunker behind this splitter, whose results hold statistics and removals."""
        return self._settings.chunker

    @classmethod
    def for_model(
        cls, name: str, max_tokens: int | None = None, **options: Unpack[_Keywords]
    ) -> Self:
        """A splitter that counts in an embedding model's tokens and never passes its window."""
        return cls(**options_for_model(name, max_tokens, {**options}))

    @classmethod
    def from_language(cls, language: str, **options: Unpack[_Keywords]) -> Self:
        """Code needs no separators, since its indentation keeps definitions together."""
        format: Format = "markdown" if language == Language.MARKDOWN else "text"
        options.setdefault("format", format)
        return cls(**options)

    @staticmethod
    def get_separators_for_language(language: Language) -> list[str]:
        return RecursiveCharacterTextSplitter.get_separators_for_language(language)

    @classmethod
    def from_tiktoken_encoder(
        cls,
        encoding_name: str = "gpt2",
        model_name: str | None = None,
        allowed_special: Literal["all"] | AbstractSet[str] | None = None,
        disallowed_special: Literal["all"] | Collection[str] = "all",
        **kwargs: Any,
    ) -> Self:
        """Count in tiktoken's tokens. Special tokens in a document count as plain text."""
        return cls(encoding_name=encoding_name, model_name=model_name, **kwargs)

    def _plain_copy(self, placed: list[PlacedChunks]) -> "SemanticBufferSplitter":
        """A splitter with these settings and no overrides, which adds its chunks to `placed`."""
        plain = object.__new__(SemanticBufferSplitter)
        vars(plain).update(
            _settings=self._settings, _add_start_index=self._add_start_index, _placed=placed
        )
        return plain

    def split_text(self, text: str) -> list[str]:
        return [chunk.text for chunk in self.chunker.split(text).chunks]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        if isinstance(texts, str):
            raise TypeError("texts must be a list of str, not one string: put it in a list.")
        if has_own_method(self, SemanticBufferSplitter, "split_text"):
            return super().create_documents(texts, metadatas)
        inputs = [Input(text, metadatas[at] if metadatas else {}) for at, text in enumerate(texts)]
        documents = []
        outputs_by_input = split_inputs(inputs, self._settings, first_page=0, placed=self._placed)
        for item, outputs in zip(inputs, outputs_by_input, strict=True):
            for output in outputs:
                metadata = merged_metadata(item.metadata, output.metadata)
                if self._add_start_index:
                    metadata["start_index"] = output.start
                documents.append(Document(output.text, metadata=metadata, id=output.key))
        return documents


def _encoding(encoding_name: str | None, model_name: str | None) -> str | None:
    if model_name is None:
        return encoding_name
    from tiktoken.model import encoding_name_for_model

    return encoding_name_for_model(model_name)
