"""Load a tokenizer.json, and count word by word where that is sure to give the same sum."""

import hashlib
import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from string import punctuation
from typing import Any

from crumbsplit.errors import OptionError, missing_extra
from crumbsplit.tokens.counters import Memo, TokenCounter, bytes_in
from crumbsplit.tokens.models import model_file, unknown_model

_IDEOGRAPHS = "\u4e00-\u9fff"
_PLAIN_WORD = re.compile("[!-~]+")

# No normalizer below changes a lone space between these, or looks across it.
_BETWEEN_WORDS = re.compile(r" (?<=[!-~] )(?=[!-~])")
_NORMALIZERS = ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Precompiled")
_SQUEEZE_SPACES = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}
_GPT_4_PATTERNS = [  # as Qwen 2 and Llama 3 write it
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
    + digits
    + r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    for digits in (r"\p{N}", r"\p{N}{1,3}")
]


class WordPieceCounter(TokenCounter):
    def __init__(
        self, count: Callable[[str], int], boundaries: re.Pattern[str], whole_words: set[str]
    ) -> None:
        super().__init__(self._count_words)
        self.count_whole = count
        self.special_tokens = count("")
        self.boundaries = boundaries
        self.whole_words = whole_words
        self.words = Memo(self._count_parts)
        self.parts = Memo(self._encoded)

    def count(self, text: str) -> int:
        return self.special_tokens + sum(map(self.texts.__getitem__, text.split("\n\n")))

    def is_within(self, text: str, limit: int) -> bool:
        """No character becomes more tokens than it has bytes."""
        return self.special_tokens + bytes_in(text) <= limit or self.count(text) <= limit

    def _count_words(self, text: str) -> int:
        # Not `split()`: BERT deletes some of what Python takes for spaces, which joins words.
        return sum(map(self.words.__getitem__, text.replace("\n", " ").split(" ")))

    def _count_parts(self, word: str) -> int:
        return sum(map(self.parts.__getitem__, self.boundaries.split(word)))

    def _encoded(self, part: str) -> int:
        return 1 if part in self.whole_words else self.count_whole(part) - self.special_tokens


def word_boundaries(settings: dict[str, Any]) -> re.Pattern[str] | None:
    """What is a token by itself inside a word, or None if the counts of words may not add up."""
    normalizer = settings.get("normalizer") or {"type": "BertNormalizer"}
    added = settings.get("added_tokens") or []
    model = settings["model"]
    if not (
        # Files of old releases do not name the model's type.
        (model.get("type") == "WordPiece" or "max_input_chars_per_word" in model)
        and normalizer.get("type") == "BertNormalizer"
        and settings.get("pre_tokenizer") == {"type": "BertPreTokenizer"}
        and all(_PLAIN_WORD.fullmatch(token["content"]) for token in added)
    ):
        return None
    if not _finds_tokens_as_written(settings):
        return re.compile("(?!)")  # only the tokenizer can tell where in a word they are
    alone = re.escape(punctuation) + (_IDEOGRAPHS if normalizer.get("handle_chinese_chars") else "")
    tokens = sorted([token["content"] for token in added], key=len, reverse=True)
    return re.compile("(" + "|".join([*map(re.escape, tokens), f"[{alone}]"]) + ")")


def whole_words(settings: dict[str, Any]) -> set[str]:
    """Plain words of the vocabulary, which are one token each without asking the tokenizer."""
    if not _finds_tokens_as_written(settings):
        return set()
    model = settings["model"]
    longest = model["max_input_chars_per_word"]
    words = {w for w in model["vocab"] if w.isascii() and w.isalnum() and len(w) <= longest}
    if (settings.get("normalizer") or {}).get("lowercase"):
        return {form for w in words if w == w.lower() for form in (w, w.capitalize())}
    return words


def _finds_tokens_as_written(settings: dict[str, Any]) -> bool:
    """Whether each added token, such as [MASK], is matched exactly where its text stands."""
    added = settings.get("added_tokens") or []
    return not any(token.get("normalized", True) or token.get("single_word") for token in added)


class SpacedCounter(TokenCounter):
    def __init__(self, count: Callable[[str], int]) -> None:
        super().__init__(self._count_words)
        lead = count("a")  # the first word of a text may count otherwise than a later one
        self.first = Memo(count)
        self.later = Memo(lambda word: count("a " + word) - lead)

    def _count_words(self, text: str) -> int:
        words = _BETWEEN_WORDS.split(text)
        return self.first[words.pop(0)] + sum(map(self.later.__getitem__, words))


def starts_afresh_at_spaces(settings: dict[str, Any]) -> bool:
    normalizers = _steps(settings.get("normalizer"), "normalizers")
    # Digits only parts words further, and each later splitter works inside the parts of this one.
    splitters = _steps(settings.get("pre_tokenizer"), "pretokenizers")
    splitter = next((step for step in splitters if step["type"] != "Digits"), None)
    added = settings.get("added_tokens") or []
    return (
        all(step["type"] in _NORMALIZERS or step == _SQUEEZE_SPACES for step in normalizers)
        and splitter is not None
        and _splits_at_spaces(splitter)
        and not any(" " in token["content"] or token.get("rstrip") for token in added)
        and not settings["model"].get("dropout")
    )


def _steps(stage: dict[str, Any] | None, key: str) -> list[dict[str, Any]]:
    return list(stage.get(key, [stage])) if stage else []


def _splits_at_spaces(step: dict[str, Any]) -> bool:
    if step["type"] == "Split":
        is_plain = step.get("behavior") == "Isolated" and not step.get("invert")
        return is_plain and step["pattern"].get("Regex") in _GPT_4_PATTERNS
    is_known = step["type"] in ("ByteLevel", "Metaspace", "WhitespaceSplit")
    return is_known and bool(step.get("use_regex", True) and step.get("split", True))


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
        self.boundaries = word_boundaries(settings)
        self.whole_words = whole_words(settings) if self.boundaries else set()
        self.starts_afresh_at_spaces = starts_afresh_at_spaces(settings)

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text).ids)

    def count(self, text: str) -> int:
        """A lone surrogate, which `tokenizers` refuses, counts as a question mark."""
        return len(self.tokenizer.encode(text.encode(errors="replace").decode()))


@cache
def huggingface_counter(model: str) -> TokenCounter:
    tokenizer = load_tokenizer(model)
    if tokenizer.boundaries:
        return WordPieceCounter(tokenizer.count, tokenizer.boundaries, tokenizer.whole_words)
    if tokenizer.starts_afresh_at_spaces:
        return SpacedCounter(tokenizer.count)
    return TokenCounter(tokenizer.count)


@cache
def load_tokenizer(model: str) -> HubTokenizer:
    path = Path(model) if Path(model).is_file() else model_file(model, "tokenizer.json")
    if path is None:
        raise unknown_model(model)
    return HubTokenizer(path)
