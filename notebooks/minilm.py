"""all-MiniLM-L6-v2 through its ONNX build, which needs no torch. Use any model in its place."""

import os

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

from crumbsplit.local_model import LocalModel

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
embed = LocalModel(MODEL).embed_query
