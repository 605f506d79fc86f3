"""Count for tokenizers that start afresh at a space, as RoBERTa's and SentencePiece's do."""

import re
from collections.abc import Callable
from typing import Any

from crumbsplit.tokens.counter import Memo, TokenCounter

# No normalizer below changes a lone space between these, or looks across it.
_BETWEEN_WORDS = re.compile(r" (?<=[!-~] )(?=[!-~])")
_NORMALIZERS = ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Precompiled")
_SQUEEZE_SPACES = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}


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
    splitters = _steps(settings.get("pre_tokenizer"), "pretokenizers")
    added = settings.get("added_tokens") or []
    return (
        all(step["type"] in _NORMALIZERS or step == _SQUEEZE_SPACES for step in normalizers)
        and bool(splitters)
        and all(map(_splits_at_spaces, splitters))
        and not any(" " in token["content"] or token.get("rstrip") for token in added)
        and not settings["model"].get("dropout")
    )


def _steps(stage: dict[str, Any] | None, key: str) -> list[dict[str, Any]]:
    return list(stage.get(key, [stage])) if stage else []


def _splits_at_spaces(step: dict[str, Any]) -> bool:
    is_known = step["type"] in ("ByteLevel", "Metaspace", "WhitespaceSplit")
    return is_known and bool(step.get("use_regex", True) and step.get("split", True))
