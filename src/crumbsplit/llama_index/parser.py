"""LlamaIndex's node parser."""

from collections.abc import Callable, Iterable, Sequence, Sized
from typing import TYPE_CHECKING, Any, Self, Unpack

from llama_index.core.callbacks import CallbackManager
from llama_index.core.node_parser import TextSplitter
from llama_index.core.node_parser.node_utils import build_nodes_from_splits, default_id_func
from llama_index.core.schema import (
    BaseNode,
    ImageDocument,
    ImageNode,
    MetadataMode,
    NodeRelationship,
)
from llama_index.core.utils import get_tokenizer, get_tqdm_iterable
from pydantic import BaseModel, computed_field, create_model, field_serializer

from crumbsplit.adapters.digests import all_settings, describe, restore
from crumbsplit.adapters.inputs import Input
from crumbsplit.adapters.metadata import merged_metadata
from crumbsplit.adapters.settings import (
    OPTION_TYPES,
    OPTIONS,
    OWN_DEFAULTS,
    AdapterOptions,
    Settings,
    accepted,
    has_own_method,
    resolve,
    with_assignment,
)
from crumbsplit.adapters.splitting import Output, split_inputs, with_room_for_metadata
from crumbsplit.chunker import ALGORITHM_VERSION, Chunker, run_stages
from crumbsplit.errors import OptionError
from crumbsplit.options import PRESET_TOKENS, options_for_model
from crumbsplit.tokens.counters import encodable_parts

_DEFAULT_CHUNK_SIZE = 1024
_PLACEHOLDER = "\0text\0"
_OPTIONS = (*OPTIONS, "tokenizer")
_FUNCTIONS = ("length_function", "tokenizer", "group_by", "id_func")
_UNUSED = ("secondary_chunking_regex", "chunking_tokenizer_fn")  # we find sentences ourselves


class _Keywords(AdapterOptions, total=False):
    tokenizer: Callable[[str], Sized] | None
    include_metadata: bool
    include_prev_next_rel: bool
    callback_manager: CallbackManager | None
    id_func: Callable[[int, BaseNode], str] | None
    separator: str
    paragraph_separator: str
    backup_separators: Sequence[str] | None
    secondary_chunking_regex: str | None
    chunking_tokenizer_fn: Callable[[str], list[str]] | None


if TYPE_CHECKING:

    class _WithOptions(TextSplitter):
        def __getattr__(self, name: str) -> Any: ...

else:
    _fields = {name: (kind | None, OWN_DEFAULTS.get(name)) for name, kind in OPTION_TYPES.items()}
    _WithOptions = create_model("_WithOptions", __base__=TextSplitter, **_fields)


class DedupNodeParser(_WithOptions):
    """Parses Markdown or any other text into nodes, in place of `SentenceSplitter`.

    Every size, overlap included, counts tokens if `chunk_size` or `tokenizer` is given, and
    characters if not. It takes every option of `Chunker`. A field is `None` unless it was given.
    """

    tokenizer: Callable[[str], Sized] | None = None

    def __init__(self, **options: Unpack[_Keywords]) -> None:
        known = {**type(self).model_fields, **_Keywords.__annotations__}
        given = accepted(type(self).__name__, options, known)
        given = {name: value for name, value in given.items() if name not in _UNUSED}
        _resolve(given)  # before pydantic, which would coerce wrong types and bury the message
        super().__init__(**given)

    def __setattr__(self, name: str, value: Any) -> None:
        changes = with_assignment({}, name, value)
        if name in _OPTIONS:
            _resolve(vars(self) | changes)
        for changed, new_value in changes.items():
            super().__setattr__(changed, new_value)

    # The base class's own pair drops unpicklable fields from the live object, and says nothing.
    __getstate__ = BaseModel.__getstate__
    __setstate__ = BaseModel.__setstate__

    @classmethod
    def class_name(cls) -> str:
        return "DedupNodeParser"

    @classmethod
    def from_defaults(cls, **options: Unpack[_Keywords]) -> Self:
        return cls(**options)

    @classmethod
    def for_model(
        cls, name: str, max_tokens: int | None = None, **options: Unpack[_Keywords]
    ) -> Self:
        """A parser that counts in an embedding model's tokens and never passes its window."""
        return cls(**options_for_model(name, max_tokens, {**options}))

    @classmethod
    def from_dict(cls, data: dict[str, Any], **kwargs: Any) -> Self:
        values = _migrated({**data, **kwargs})
        for name in ("class_name", "algorithm_version", "global_tokenizer"):
            values.pop(name, None)
        for name in _FUNCTIONS:
            if isinstance(values.get(name), dict):
                values[name] = restore(name, values[name])
        return cls(**values)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def algorithm_version(self) -> int:
        """Part of the pipeline's cache key, so that an upgrade does not serve old chunks."""
        return ALGORITHM_VERSION

    @computed_field  # type: ignore[prop-decorator]
    @property
    def global_tokenizer(self) -> dict[str, str] | None:
        """Part of the cache key too, where it measures the text."""
        length = self.chunker.options.length_function
        is_used = isinstance(length, _TokenCount) and self.tokenizer is None
        return describe(get_tokenizer()) if is_used else None

    @field_serializer(*_FUNCTIONS)
    def _describe_function(self, function: Any) -> dict[str, str] | None:
        return None if function in (None, default_id_func) else describe(function)

    @property
    def chunker(self) -> Chunker:
        """The chunker behind this parser, whose results hold statistics and removals."""
        return self._resolved().chunker

    def _resolved(self) -> Settings:
        return _resolve(vars(self))

    def _all_settings(self) -> dict[str, Any]:
        """The options as they resolve. Callbacks and nodes' ids change no row of a sync."""
        left_out = (*_OPTIONS, "callback_manager", "id_func")
        others = {name: value for name, value in vars(self).items() if name not in left_out}
        return all_settings(self._resolved()) | others

    def split_text(self, text: str) -> list[str]:
        return [chunk.text for chunk in self.chunker.split(text).chunks]

    def split_text_metadata_aware(self, text: str, metadata_str: str) -> list[str]:
        """Leave room in each chunk for `metadata_str`."""
        if not metadata_str or has_own_method(self, DedupNodeParser, "split_text"):
            return self.split_text(text)
        framed = Input(text, {}, (metadata_str + "\n\n", ""))
        options = with_room_for_metadata(self.chunker.options, [framed])
        return [chunk.text for chunk in run_stages(options, text, None).chunks]

    def get_nodes_from_documents(
        self, documents: Iterable[Any], show_progress: bool = False, **kwargs: Any
    ) -> list[BaseNode]:
        # The base reads its input twice, which would leave nothing of a generator.
        return super().get_nodes_from_documents(list(documents), show_progress, **kwargs)

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **kwargs: Any
    ) -> list[BaseNode]:
        if has_own_method(self, DedupNodeParser, "split_text"):
            return super()._parse_nodes(nodes, show_progress, **kwargs)
        settings = self._resolved()
        is_hard = self.include_metadata and settings.chunker.options.oversized != "keep"
        # Sync excludes paths from the embedding itself, and says what the user had excluded.
        hidden = kwargs.get("hidden_keys") or map(excluded_keys, nodes)
        inputs = [
            Input(node.get_content(), node.metadata, _frame(node) if is_hard else (), keys)
            for node, keys in zip(nodes, hidden, strict=True)
        ]
        parents = get_tqdm_iterable(nodes, show_progress, "Parsing nodes")
        outputs = split_inputs(inputs, settings, first_page=1, placed=kwargs.get("placed"))
        return [node for pair in zip(parents, outputs, strict=True) for node in self._nodes(*pair)]

    def _nodes(self, parent: BaseNode, outputs: list[Output]) -> Sequence[BaseNode]:
        if not outputs and isinstance(parent, ImageNode):
            return [parent]
        if not outputs and isinstance(parent, ImageDocument):
            outputs = [Output("", {}, 0, 0, None)]
        texts = [output.text for output in outputs]
        nodes = build_nodes_from_splits(texts, parent, id_func=self.id_func)
        for node, output in zip(nodes, outputs, strict=True):
            node.embedding = None  # the parent's vector is not the chunk's
            node.start_char_idx, node.end_char_idx = output.start, output.end
            if output.key:
                node.id_ = output.key
            if root := parent.source_node:
                node.relationships[NodeRelationship.SOURCE] = root
            if self.include_metadata:
                node.metadata = merged_metadata(parent.metadata, output.metadata)
                for hidden in (node.excluded_embed_metadata_keys, node.excluded_llm_metadata_keys):
                    hidden += [key for key in output.metadata if key not in hidden]
        return nodes

    def _postprocess_parsed_nodes(
        self, nodes: list[BaseNode], parent_doc_map: dict[str, Any]
    ) -> list[BaseNode]:
        # Given the documents, the base would search them for each node and overwrite its offsets.
        return super()._postprocess_parsed_nodes(nodes, {})


def excluded_keys(node: BaseNode) -> list[str]:
    return [*node.excluded_embed_metadata_keys, *node.excluded_llm_metadata_keys]


def _frame(parent: BaseNode) -> tuple[str, ...]:
    """What LlamaIndex embeds around the text of each of this parent's nodes."""
    if not parent.get_content().strip():
        return ()
    (node,) = build_nodes_from_splits([_PLACEHOLDER], parent)
    node.metadata = {**(parent.source_node or parent).metadata, **parent.metadata}
    frame = tuple(node.get_content(MetadataMode.EMBED).split(_PLACEHOLDER))
    return frame if len(frame) > 1 and frame != ("", "") else ()


def _resolve(fields: dict[str, Any]) -> Settings:
    values = {name: fields.get(name) for name in OPTIONS}
    tokenizer = fields.get("tokenizer")
    if tokenizer is not None and values["length_function"] is not None:
        raise OptionError("tokenizer and length_function both measure text: give only one.")
    if tokenizer is not None or values["chunk_size"] is not None:
        if values["chunk_size"] is None and values["max_size"] is None:
            values["chunk_size"] = _default_tokens(values)
        if values["length_function"] is None:
            values["length_function"] = _TokenCount(tokenizer or get_tokenizer())
    return resolve(values)


def _default_tokens(values: dict[str, Any]) -> int:
    if values.get("preset") and values.get("target_size") is None:
        return max(PRESET_TOKENS, values.get("min_size") or 0)
    return _DEFAULT_CHUNK_SIZE


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Up to algorithm 3, `chunk_overlap` alone made sizes count tokens. They still must."""
    is_older = stored.get("algorithm_version", ALGORITHM_VERSION) <= 3
    if not is_older or stored.get("chunk_overlap") is None or stored.get("chunk_size"):
        return stored
    if stored.get("max_size") and (stored.get("tokenizer") or stored.get("length_function")):
        return stored
    limit = stored.get("max_size") or _default_tokens(stored)
    return stored | {"chunk_size": limit, "max_size": None}


class _TokenCount:
    def __init__(self, tokenizer: Callable[[str], Sized]) -> None:
        self.tokenizer = tokenizer

    def __call__(self, text: str) -> int:
        return sum(len(self.tokenizer(part)) for part in encodable_parts(text))
