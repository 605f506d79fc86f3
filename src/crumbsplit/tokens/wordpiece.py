"""Count for BERT's kind of tokenizer, which reads each word and each mark by itself."""

import re
from collections.abc import Callable
from string import punctuation
from typing import Any

from crumbsplit.tokens.counter import Memo, TokenCounter, bytes_in

_IDEOGRAPHS = "\u4e00-\u9fff"


class WordPieceCounter(TokenCounter):
    def __init__(self, count: Callable[[str], int], boundaries: re.Pattern[str]) -> None:
        super().__init__(self._count_words)
        self.count_whole = count
        self.special_tokens = count("")
        self.boundaries = boundaries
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
        return self.count_whole(part) - self.special_tokens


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
        and all(map(_is_found_anywhere, added))
    ):
        return None
    alone = re.escape(punctuation) + (_IDEOGRAPHS if normalizer.get("handle_chinese_chars") else "")
    tokens = sorted([token["content"] for token in added], key=len, reverse=True)
    return re.compile("(" + "|".join([*map(re.escape, tokens), f"[{alone}]"]) + ")")


def _is_found_anywhere(token: dict[str, Any]) -> bool:
    """Whether an added token, such as [MASK], is matched as it is written, inside one word."""
    is_plain = not token.get("normalized", True) and not token.get("single_word")
    return is_plain and token["content"].split() == [token["content"]]
