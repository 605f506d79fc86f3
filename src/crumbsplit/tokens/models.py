"""What a model's files say about its input: how long it may be, and what goes before it."""

import logging
from functools import cache

from crumbsplit.errors import OptionError
from crumbsplit.tokens.files import is_offline, model_config

_logger = logging.getLogger("crumbsplit")

_LONGEST_REAL_WINDOW = 10_000_000  # "unknown" is written as 1e30, or as -1
# These number their positions from the padding token's id + 1, so RoBERTa's 514 hold 512 tokens.
_OFFSET_POSITIONS = frozenset(
    {
        "camembert",
        "data2vec-text",
        "ibert",
        "longformer",
        "luke",
        "mpnet",
        "roberta",
        "roberta-prelayernorm",
        "xlm-roberta",
        "xlm-roberta-xl",
        "xmod",
    }
)
_DOCUMENT_PROMPTS = ("document", "passage", "corpus")  # as sentence-transformers tries them


@cache
def model_window(model: str) -> int:
    """The most tokens that a model reads, or 0 where its files do not say."""
    # sentence-transformers cuts input at its own limit, often half the tokenizer's.
    if window := _size(model_config(model, "sentence_bert_config.json").get("max_seq_length")):
        return window
    config = model_config(model, "config.json")
    positions = _size(config.get("max_position_embeddings"))
    if positions and config.get("model_type") in _OFFSET_POSITIONS:
        positions -= _size(config.get("pad_token_id", 1)) + 1
    window = _size(model_config(model, "tokenizer_config.json").get("model_max_length"))
    return min([size for size in (window, positions) if size], default=0)


@cache
def model_prompts(model: str) -> tuple[str, str]:
    """What sentence-transformers puts before a query, and before a document."""
    try:
        config = model_config(model, "config_sentence_transformers.json")
    except OptionError as error:
        if not is_offline(error):
            raise
        # Told to stay offline, sentence-transformers cannot see the file either.
        _logger.warning("The cache does not say whether %r has prompts: assuming none.", model)
        return "", ""
    prompts = config.get("prompts") or {}
    default = prompts.get(config.get("default_prompt_name")) or ""
    # Saving a model adds an empty "document" prompt, even beside a "passage" one.
    documents = [prompts[name] for name in _DOCUMENT_PROMPTS if prompts.get(name)]
    return prompts.get("query") or default, documents[0] if documents else default


def _size(stated: object) -> int:
    if isinstance(stated, int | float) and 0 < stated < _LONGEST_REAL_WINDOW:
        return int(stated)
    return 0
