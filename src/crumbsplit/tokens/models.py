"""A model's files, in a folder or on the Hugging Face Hub, and what they say of its input."""

import json
import logging
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from crumbsplit.errors import OptionError, missing_extra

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
# These state their prompts only in their README. Those named "instruct" take others.
_E5 = re.compile(r"(?<![^\W_])e5-(?:small|base|large)(?!.*instruct)[^/\\]*[/\\]?\Z", re.IGNORECASE)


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
    if _E5.search(model):
        return "query: ", "passage: "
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


def model_config(model: str, name: str) -> dict[str, Any]:
    """The settings in one of a model's JSON files: none if the model has no such file."""
    path = model_file(model, name)
    if path is None:
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise OptionError(f"{str(path)!r} is not a JSON object: {error}") from error


def model_file(model: str, name: str) -> Path | None:
    """None means that the model has no such file. A download that fails is an error."""
    local = Path(model)
    if local.exists():
        path = (local if local.is_dir() else local.parent) / name
        return path if path.is_file() else None
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError as error:
        raise missing_extra("Loading a model by name", "huggingface") from error
    try:
        return Path(hf_hub_download(model, name))
    except errors.LocalEntryNotFoundError as error:
        response = getattr(error.__cause__, "response", None)
        if getattr(response, "status_code", None) == 404:
            _note_absence(model, name)
        elif not _is_known_absent(model, name):
            raise _failed_download(model, name) from error
    except errors.EntryNotFoundError:
        pass
    except (errors.RepositoryNotFoundError, ValueError) as error:
        raise unknown_model(model) from error
    except Exception as error:  # each HTTP library that the Hub's client has used has its own
        raise _failed_download(model, name) from error
    return None


def is_offline(error: OptionError) -> bool:
    """Whether a download failed only because the user set HF_HUB_OFFLINE."""
    return type(getattr(error.__cause__, "__cause__", None)).__name__ == "OfflineModeIsEnabled"


def _is_known_absent(model: str, name: str) -> bool:
    """The cache notes each file that the Hub denied having, and lists a whole snapshot's files."""
    import huggingface_hub as hub

    if hub.try_to_load_from_cache(model, name) is hub._CACHED_NO_EXIST:
        return True
    with suppress(Exception):  # there is no list, or the client is too old to keep one
        return all(file.path != name for file in hub.get_cached_repo_tree(model))
    return False


def _note_absence(model: str, name: str) -> None:
    """The client does not note a mirror's plain 404, which offline use needs to know of."""
    from huggingface_hub import try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model, "tokenizer.json"), str):
        snapshot = Path(cached).parent
        note = snapshot.parent.parent / ".no_exist" / snapshot.name / name
        with suppress(OSError):  # a read-only cache
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()


def _failed_download(model: str, name: str) -> OptionError:
    return OptionError(
        f"Cannot download {name} of the model {model!r}, and it is not in the cache. Check its "
        f"name and the connection. To work offline, run once online or give the model's folder."
    )


def unknown_model(model: str) -> OptionError:
    return OptionError(
        f"Cannot load tokenizer.json for the model {model!r}. Give its full name on the Hugging "
        f"Face Hub, such as 'sentence-transformers/all-MiniLM-L6-v2', or its folder."
    )
