"""all-MiniLM-L6-v2 through its ONNX build, which needs no torch. Use any model in its place."""

import os

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_session = InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
_tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
_tokenizer.no_padding()
_tokenizer.enable_truncation(256)


def embed(text):
    ids = np.array([_tokenizer.encode(text).ids])
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
    vector = _session.run(None, feed)[0][0].mean(axis=0)
    return (vector / np.linalg.norm(vector)).tolist()
