"""Embedding models that count what they are asked for, and cost next to nothing."""

from collections import Counter

from langchain_core.embeddings import Embeddings
from llama_index.core.embeddings import BaseEmbedding
from pydantic import Field

DIMENSIONS = 384


def embed(texts, paid):
    paid.update(texts=len(texts), characters=sum(map(len, texts)))
    return [[float(len(text))] * DIMENSIONS for text in texts]


class LangChainModel(Embeddings):
    def __init__(self):
        self.paid = Counter()

    def embed_documents(self, texts):
        return embed(texts, self.paid)

    def embed_query(self, text):
        return embed([text], self.paid)[0]


class LlamaIndexModel(BaseEmbedding):
    paid: Counter = Field(default_factory=Counter, exclude=True)
    embed_batch_size: int = 64

    def _get_text_embedding(self, text):
        return embed([text], self.paid)[0]

    _get_query_embedding = _aget_query_embedding = _get_text_embedding
