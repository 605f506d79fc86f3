"""LangChain's text splitter."""

from collections.abc import Collection
from collections.abc import Set as AbstractSet
from typing import Any, Literal, Self, Unpack

from langchain_core.documents import Document
from langchain_text_splitters import TextSplitter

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
from crumbsplit.adapters.splitting import split_inputs
from crumbsplit.chunker import Chunker
from crumbsplit.errors import OptionError
from crumbsplit.options import options_for_model
from crumbsplit.sizing import TiktokenLength

_IGNORED = ("separator", "separators", "keep_separator", "is_separator_regex", "strip_whitespace")


class _Keywords(AdapterOptions, total=False):
    add_start_index: bool


class SemanticBufferSplitter(TextSplitter):
    """Splits Markdown documents, in place of `RecursiveCharacterTextSplitter`.

    Args:
        chunk_size: The size to fill, in characters or in the unit of `length_function`.
        chunk_overlap: How much to repeat between the pieces of one section.
        add_start_index: Add `start_index`, which locates the content, not the context line.
        **options: Every option of `Chunker`, and those in docs/adapters.md.
    """

    def __init__(  # type: ignore[misc]  # the first two options may come by position too
        self,
        chunk_size: int | None = None,
        chunk_overlap: int | None = None,
        *,
        add_start_index: bool = False,
        strip_whitespace: bool = True,
        **options: Unpack[AdapterOptions],
    ) -> None:
        arguments = {**options, "strip_whitespace": None if strip_whitespace else False}
        given = accepted(type(self).__name__, arguments, OPTIONS, _IGNORED)
        super().__init__(chunk_overlap=0, add_start_index=add_start_index)
        self._configure(given | {"chunk_size": chunk_size, "chunk_overlap": chunk_overlap})

    def _configure(self, given: dict[str, Any]) -> None:
        values = {name: given.get(name) for name in OPTIONS}
        self._settings = resolve(values)
        vars(self).update(values)
        options = self._settings.chunker.options
        self._chunk_size, self._chunk_overlap = options.max_size, options.overlap
        self._length_function = options.length_function

    def __setattr__(self, name: str, value: Any) -> None:
        if name in OPTIONS:
            self._configure(with_assignment(vars(self), name, value))
        else:
            super().__setattr__(name, value)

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
        if language != "markdown":
            raise OptionError(f"language must be Language.MARKDOWN, not {language!r}.")
        return cls(**options)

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
        if model_name is not None:
            from tiktoken.model import encoding_name_for_model

            encoding_name = encoding_name_for_model(model_name)
        return cls(length_function=TiktokenLength(encoding_name), **kwargs)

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
        outputs_by_input = split_inputs(inputs, self._settings, first_page=0)
        for item, outputs in zip(inputs, outputs_by_input, strict=True):
            for output in outputs:
                metadata = merged_metadata(item.metadata, output.metadata)
                if self._add_start_index:
                    metadata["start_index"] = output.start
                documents.append(Document(output.text, metadata=metadata, id=output.key))
        return documents
