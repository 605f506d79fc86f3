"""Count for tokenizers that start afresh at a space, as RoBERTa's and SentencePiece's do."""

import re
from collections.abc import Callable
from typing import Any

from crumbsplit.tokens.counter import Memo, TokenCounter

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
