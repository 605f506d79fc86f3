import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from benchmarks.bundled import use_bundled_encodings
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
# Hypothesis also draws constants from the modules that are loaded, which differ from run to run.
providers._get_local_constants = lambda: providers._local_constants

os.environ["ANONYMIZED_TELEMETRY"] = "False"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
use_bundled_encodings()


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("needs the third-party corpora: set CRUMBSPLIT_DATA to their folder")
    return DATA
