"""Named, picklable length functions that count tokens."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from crumbsplit.errors import OptionError, missing_extra

__all__ = ["HuggingFaceLength", "TiktokenLength"]

# tiktoken's encodings never join a word to the space after it, so counts add up exactly there.
# Looking a word up is several times faster than encoding it again.
_BETWEEN_WORDS = re.compile(r" (?<=\S )")
_MOST_REMEMBERED_WORDS = 200_000
_LONGEST_REMEMBERED_WORD = 300
_LONGEST_REAL_WINDOW = 10_000_000  # tokenizer files write "unknown" as 1e30


@dataclass(frozen=True, slots=True)
class TiktokenLength:
    """Counts the tokens of a tiktoken encoding. Text such as `<|endoftext|>` is plain text."""

    encoding: str = "cl100k_base"

    def __post_init__(self) -> None:
        _word_counts(self.encoding)

    def __call__(self, text: str) -> int:
        counts = _word_counts(self.encoding)
        first, *words = _BETWEEN_WORDS.split(text)
        return counts[first,] + sum(map(counts.__getitem__, words))


@dataclass(frozen=True, slots=True)
class HuggingFaceLength:
    """Counts the tokens that a model reads, special tokens included.

    `model` is a name on the Hugging Face Hub, a model's folder or a `tokenizer.json`.
    """

    model: str

    def __post_init__(self) -> None:
        huggingface_encoder(self.model)

    def __call__(self, text: str) -> int:
        return len(huggingface_encoder(self.model)(text))


NAMED_LENGTHS = (TiktokenLength, HuggingFaceLength)


def model_sizing(name: str, max_tokens: int | None) -> tuple[Callable[[str], int], int]:
    """The length function of an embedding model, and the most tokens a chunk may have."""
    length: Callable[[str], int]
    if name in ("text-embedding-3-small", "text-embedding-3-large", "text-embedding-ada-002"):
        length, window = TiktokenLength("cl100k_base"), 8191
    else:
        length, window = HuggingFaceLength(name), model_window(name)
    if max_tokens is None:
        if not window:
            raise OptionError(f"The model {name!r} does not state its window: give max_tokens.")
        return length, window
    if window and max_tokens > window:
        raise OptionError(
            f"max_tokens ({max_tokens}) is above the {window} tokens that {name!r} reads: "
            f"lower it or leave it out."
        )
    return length, max_tokens


@cache
def model_window(model: str) -> int:
    """The most tokens that a model reads, or 0 where its files do not say."""
    # sentence-transformers cuts input at its own limit, often half the tokenizer's.
    if window := model_config(model, "sentence_bert_config.json").get("max_seq_length"):
        return int(window)
    stated = (
        model_config(model, "tokenizer_config.json").get("model_max_length"),
        model_config(model, "config.json").get("max_position_embeddings"),
    )
    return min((int(size) for size in stated if size and size < _LONGEST_REAL_WINDOW), default=0)


def model_config(model: str, name: str) -> dict[str, Any]:
    path = model_file(model, name)
    return dict(json.loads(path.read_text(encoding="utf-8"))) if path else {}


def model_file(model: str, name: str) -> Path | None:
    """A file of a model in a folder or on the Hub, or None if the model has no such file."""
    local = Path(model)
    if local.exists():
        path = (local if local.is_dir() else local.parent) / name
        return path if path.is_file() else None
    try:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError
    except ImportError as error:
        raise missing_extra("Loading a model by name", "huggingface") from error
    try:
        return Path(hf_hub_download(model, name))
    except EntryNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise _unknown_model(model) from error


@cache
def huggingface_encoder(model: str) -> Callable[[str], list[int]]:
    """A function from text to token ids, with no padding and no truncation."""
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise missing_extra("Counting a Hugging Face model's tokens", "huggingface") from error
    path = Path(model) if Path(model).is_file() else model_file(model, "tokenizer.json")
    if path is None:
        raise _unknown_model(model)
    try:
        # Saved tokenizers often pad and truncate, which would make every text the same length.
        settings = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
        tokenizer = Tokenizer.from_str(json.dumps(settings))
    except Exception as error:  # tokenizers raises plain Exception
        raise OptionError(f"{str(path)!r} is not a tokenizer.json file: {error}") from error
    if hasattr(tokenizer, "compile"):  # from tokenizers 1.0, only a compiled one encodes
        tokenizer = tokenizer.compile()
    return lambda text: tokenizer.encode(text).ids


class _WordCounts(dict[str | tuple[str], int]):
    """The tokens of each word with the space before it or, for a key in a tuple, without."""

    def __init__(self, encode: Callable[[str], list[int]]) -> None:
        self.encode = encode

    def __missing__(self, key: str | tuple[str]) -> int:
        text = " " + key if isinstance(key, str) else key[0]
        count = len(self.encode(text))
        if len(text) <= _LONGEST_REMEMBERED_WORD:
            if len(self) >= _MOST_REMEMBERED_WORDS:
                self.clear()
            self[key] = count
        return count


@cache
def _word_counts(encoding: str) -> _WordCounts:
    try:
        import tiktoken
        from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS
    except ImportError as error:
        raise missing_extra("Counting tiktoken tokens", "tiktoken") from error
    # A plugin's encoding may divide text in another way than tiktoken's own.
    known = list(ENCODING_CONSTRUCTORS)
    if encoding not in known:
        raise OptionError(f"encoding must be one of {', '.join(known)}, not {encoding!r}.")
    try:
        return _WordCounts(tiktoken.get_encoding(encoding).encode_ordinary)
    except OSError as error:
        raise OptionError(
            f"Cannot download the tiktoken encoding {encoding!r}. "
            f"Offline, set TIKTOKEN_CACHE_DIR to a folder that holds it."
        ) from error


def _unknown_model(model: str) -> OptionError:
    return OptionError(
        f"Cannot load tokenizer.json for the model {model!r}. Give its full name on the Hugging "
        f"Face Hub, such as 'sentence-transformers/all-MiniLM-L6-v2', or its folder."
    )
