"""What lets the tests run on Windows, and on a Python that an extra does not support yet."""

import os
from importlib.util import find_spec

import pytest
from huggingface_hub.constants import HF_HOME


def not_on_windows(need):
    return pytest.mark.skipif(os.name == "nt", reason=f"needs {need}, which Windows lacks")


needs_models = pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs the extra `models`")
needs_convert = pytest.mark.skipif(not find_spec("markitdown"), reason="needs the extra `convert`")


def move_cache(monkeypatch, folder):
    monkeypatch.setenv("HF_HOME", HF_HOME)  # or the models would move with the cache
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder))  # platformdirs on Windows
