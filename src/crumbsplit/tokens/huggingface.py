"""Load a tokenizer.json, and count its tokens."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from crumbsplit.errors import OptionError, missing_extra
from crumbsplit.tokens.counters import TokenCounter
from crumbsplit.tokens.models import model_file, unknown_model


class HubTokenizer:
    """Either major version of `tokenizers`, with no padding and no truncation."""

    def __init__(self, path: Path) -> None:
        try:
            from tokenizers import Tokenizer
        except ImportError as error:
            raise missing_extra("Counting a Hugging Face model's tokens", "huggingface") from error
        try:
            content = path.read_bytes()
            # Saved tokenizers often pad and truncate, which would make every text the same length.
            settings = json.loads(content) | {"padding": None, "truncation": None}
            loaded: Any = Tokenizer.from_str(json.dumps(settings))
        except Exception as error:  # tokenizers raises plain Exception
            raise OptionError(f"{str(path)!r} is not a tokenizer.json file: {error}") from error
        # From tokenizers 1.0, only a compiled one encodes.
        self.tokenizer: Any = loaded.compile() if hasattr(loaded, "compile") else loaded
        self.digest = hashlib.sha256(content).hexdigest()

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text).ids)

    def count(self, text: str) -> int:
        """A lone surrogate, which `tokenizers` refuses, counts as a question mark."""
        return len(self.tokenizer.encode(text.encode(errors="replace").decode()))


@cache
def huggingface_counter(model: str) -> TokenCounter:
    return TokenCounter(load_tokenizer(model).count)


@cache
def load_tokenizer(model: str) -> HubTokenizer:
    path = Path(model) if Path(model).is_file() else model_file(model, "tokenizer.json")
    if path is None:
        raise unknown_model(model)
    return HubTokenizer(path)
