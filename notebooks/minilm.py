"""all-MiniLM-L6-v2 through its ONNX build, which needs no torch. Use any model in its place."""

import os

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession

from crumbsplit.tokens.huggingface import huggingface_encoder

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WINDOW = 256

_session = InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
_encode = huggingface_encoder(MODEL)  # works with either major version of `tokenizers`


def embed(text):
    *tokens, closing = _encode(text)
    ids = np.array([[*tokens[: WINDOW - 1], closing]])
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
    vector = _session.run(None, feed)[0][0].mean(axis=0)
    return (vector / np.linalg.norm(vector)).tolist()
