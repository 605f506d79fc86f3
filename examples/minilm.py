"""A small local embedding model for the guide, the demo and the notebooks. Use yours in its place.

It runs all-MiniLM-L6-v2 without torch, and needs the extra `eval`.
"""

import os

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

from crumbsplit.local_model import LocalModel

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
embed = LocalModel(MODEL).embed_query


def langchain_model():
    from langchain_core.embeddings import Embeddings

    class MiniLM(Embeddings):
        def embed_documents(self, texts):
            return [embed(text) for text in texts]

        def embed_query(self, text):
            return embed(text)

    return MiniLM()


def llama_index_model():
    from llama_index.core.embeddings import BaseEmbedding

    class MiniLM(BaseEmbedding):
        def _get_text_embedding(self, text):
            return embed(text)

        def _get_query_embedding(self, query):
            return embed(query)

        async def _aget_query_embedding(self, query):
            return embed(query)

    return MiniLM()
