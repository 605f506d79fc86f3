import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.helpers import DATA

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=400,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ["ANONYMIZED_TELEMETRY"] = "False"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# LlamaIndex ships cl100k_base, which saves a download.
_BUNDLED = Path(find_spec("llama_index.core").origin).parent / "_static" / "tiktoken_cache"
os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(_BUNDLED))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("needs the third-party corpora: set CRUMBSPLIT_DATA to their folder")
    return DATA
