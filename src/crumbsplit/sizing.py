"""Named, picklable length functions that count tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from crumbsplit.errors import OptionError
from crumbsplit.tokens.counters import CharacterCounter, TokenCounter, encoding_counter
from crumbsplit.tokens.huggingface import huggingface_counter
from crumbsplit.tokens.models import model_file as model_file
from crumbsplit.tokens.models import model_prompts, model_window

__all__ = ["HuggingFaceLength", "TiktokenLength"]

_OPENAI_MODELS = ("text-embedding-3-small", "text-embedding-3-large", "text-embedding-ada-002")
_OPENAI_WINDOW = 8191
_CHARACTERS = CharacterCounter(len)


@dataclass(frozen=True, slots=True)
class TiktokenLength:
    """Counts the tokens of a tiktoken encoding. Text such as `<|endoftext|>` is plain text."""

    encoding: str = "cl100k_base"

    def __post_init__(self) -> None:
        encoding_counter(self.encoding)

    def __call__(self, text: str) -> int:
        return encoding_counter(self.encoding).count(text)


@dataclass(frozen=True, slots=True)
class HuggingFaceLength:
    """Counts the tokens that a model reads, special tokens included.

    `model` is a name on the Hugging Face Hub, a model's folder or a `tokenizer.json`.
    """

    model: str

    def __post_init__(self) -> None:
        huggingface_counter(self.model)

    def __call__(self, text: str) -> int:
        return huggingface_counter(self.model).count(text)


def counter_for(length: Callable[[str], int]) -> TokenCounter:
    if length is len:
        return _CHARACTERS
    if type(length) is TiktokenLength:
        return encoding_counter(length.encoding)
    if type(length) is HuggingFaceLength:
        return huggingface_counter(length.model)
    # Compiled code takes only a true int, which NumPy's are not.
    return TokenCounter(lambda text: ceil(length(text)))


def model_sizing(name: str, max_tokens: int | None) -> tuple[Callable[[str], int], int, str]:
    """A model's length function, the most tokens that a chunk may have, and its document prompt."""
    length: Callable[[str], int]
    if name in _OPENAI_MODELS:
        length, window, prompt = TiktokenLength("cl100k_base"), _OPENAI_WINDOW, ""
    else:
        length, window, prompt = HuggingFaceLength(name), model_window(name), model_prompts(name)[1]
    if max_tokens is None:
        if not window:
            raise OptionError(f"The model {name!r} does not state its window: give max_tokens.")
        return length, window, prompt
    if window and max_tokens > window:
        raise OptionError(
            f"max_tokens ({max_tokens}) is above the {window} tokens that {name!r} reads: "
            f"lower it or leave it out."
        )
    return length, max_tokens, prompt
