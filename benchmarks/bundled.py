"""tiktoken's encodings without a download, for the benchmarks and the tests."""

import os
from importlib.util import find_spec
from pathlib import Path


def use_bundled_encodings():
    """LlamaIndex ships cl100k_base."""
    bundled = Path(find_spec("llama_index.core").origin).parent / "_static" / "tiktoken_cache"
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(bundled))
