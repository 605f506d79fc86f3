"""Embedding models that count what they are asked for, and cost next to no CPU time."""

import asyncio
import time
from collections import Counter

from langchain_core.embeddings import Embeddings
from llama_index.core.embeddings import BaseEmbedding
from pydantic import Field

DIMENSIONS = 384


def embed(texts, paid):
    paid.update(texts=len(texts), characters=sum(map(len, texts)))
    return [[float(len(text))] * DIMENSIONS for text in texts]


class LangChainModel(Embeddings):
    def __init__(self, latency=0.0):
        self.paid, self.latency = Counter(), latency

    def embed_documents(self, texts):
        time.sleep(self.latency)
        return embed(texts, self.paid)

    async def aembed_documents(self, texts):
        await asyncio.sleep(self.latency)
        return embed(texts, self.paid)

    def embed_query(self, text):
        return embed([text], self.paid)[0]


class LlamaIndexModel(BaseEmbedding):
    paid: Counter = Field(default_factory=Counter, exclude=True)
    embed_batch_size: int = 64
    latency: float = 0.0

    def _get_text_embeddings(self, texts):
        time.sleep(self.latency)
        return embed(texts, self.paid)

    async def _aget_text_embeddings(self, texts):
        await asyncio.sleep(self.latency)
        return embed(texts, self.paid)

    def _get_text_embedding(self, text):
        return embed([text], self.paid)[0]

    _get_query_embedding = _aget_query_embedding = _get_text_embedding
