"""Count for BERT's kind of tokenizer, which reads each word and each mark by itself."""

import re
from collections.abc import Callable
from string import punctuation
from typing import Any

from crumbsplit.tokens.counter import Memo, TokenCounter, bytes_in

_IDEOGRAPHS = "\u4e00-\u9fff"
_PLAIN_WORD = re.compile("[!-~]+")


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
