"""Who runs in the speed benchmark. Each entry makes a function of one text, with cold caches."""

from functools import cache

import chonkie
import semchunk
import tiktoken
from chonkie.tokenizer import TokenizersAutoTokenizer
from langchain_core.documents import Document as LangChainDocument
from langchain_text_splitters import MarkdownHeaderTextSplitter, RecursiveCharacterTextSplitter
from llama_index.core import Document as LlamaIndexDocument
from llama_index.core.node_parser import SentenceSplitter
from semantic_text_splitter import MarkdownSplitter

from benchmarks.peers import HEADERS
from crumbsplit import DedupNodeParser, SemanticBufferSplitter
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength
from crumbsplit.tokens.counters import encoding_counter
from crumbsplit.tokens.huggingface import HubTokenizer, huggingface_counter, load_tokenizer
from crumbsplit.tokens.models import model_file

SIZE, TOKENS, WINDOW = 1500, 512, 256
SOURCE = {"source": "docs/page.md"}
ENCODING = tiktoken.get_encoding("cl100k_base")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
UNIGRAM = "FacebookAI/xlm-roberta-base"


class ChonkieAdapter(TokenizersAutoTokenizer):
    def decode_batch(self, sequences):  # tokenizers 1 has no such method
        return [self.tokenizer.decode(ids) for ids in sequences]


def ours(**options):
    splitter = SemanticBufferSplitter(**options)
    return lambda text: splitter.split_documents([LangChainDocument(text, metadata=SOURCE)])


def recursive(size=SIZE, length=len, overlap=0):
    splitter = RecursiveCharacterTextSplitter(
        chunk_size=size, chunk_overlap=overlap, length_function=length
    )
    return lambda text: splitter.split_documents([LangChainDocument(text, metadata=SOURCE)])


def langchain_pair(size=SIZE, overlap=0):
    by_header = MarkdownHeaderTextSplitter(HEADERS)
    by_size = RecursiveCharacterTextSplitter(chunk_size=size, chunk_overlap=overlap)

    def split(text):
        sections = by_header.split_text(text)
        for section in sections:
            section.metadata.update(SOURCE)
        return by_size.split_documents(sections)

    return split


def nodes_by(parser):
    return lambda text: parser.get_nodes_from_documents(
        [LlamaIndexDocument(text=text, metadata=SOURCE)]
    )


def count_tokens(text):
    return len(ENCODING.encode_ordinary(text))


def ours_in_cl100k():
    encoding_counter.cache_clear()
    return ours(max_size=TOKENS, oversized="split", length_function=TiktokenLength())


def chonkie_with(tokenizer, size):
    chonkie.RecursiveChunker._estimate_token_count.cache_clear()
    return chonkie.RecursiveChunker(tokenizer, size).chunk


@cache
def in_tokens_of(model):
    """Both sides load the tokenizer anew, since it has caches of its own."""
    path = model_file(model, "tokenizer.json")

    def ours_in_tokens():
        load_tokenizer.cache_clear()
        huggingface_counter.cache_clear()
        return ours(
            max_size=WINDOW, oversized="split", length_function=HuggingFaceLength(str(path))
        )

    def chonkie_in_tokens():
        loaded = HubTokenizer(path)
        return chonkie_with(ChonkieAdapter(loaded.tokenizer), WINDOW - loaded.count(""))

    return {"ours": ours_in_tokens, "chonkie": chonkie_in_tokens}


IN_CHARACTERS = {
    "cited": lambda: ours(preset="retrieval", add_citations=True),
    "pair at 1000": lambda: langchain_pair(1000),
    "swap": lambda: ours(chunk_size=1000, chunk_overlap=200),
    "pair with overlap": lambda: langchain_pair(1000, 200),
    "recursive at 1000": lambda: recursive(1000, overlap=200),
    "classic": ours,
    "pair": langchain_pair,
    "rust": lambda: MarkdownSplitter(SIZE).chunks,
}
IN_LLAMA_INDEX = {
    "ours": lambda: nodes_by(DedupNodeParser(chunk_size=TOKENS)),
    "theirs": lambda: nodes_by(SentenceSplitter(chunk_size=TOKENS)),
}
IN_CL100K = {"ours": ours_in_cl100k, "chonkie": lambda: chonkie_with(ENCODING, TOKENS)}
OTHERS_IN_CL100K = {
    "ours": ours_in_cl100k,
    # semchunk caches by the function, so it gets a new one.
    "semchunk": lambda: semchunk.chunkerify(lambda text: count_tokens(text), TOKENS),
    "LangChain recursive": lambda: recursive(TOKENS, count_tokens),
    "semantic-text-splitter": lambda: MarkdownSplitter.from_tiktoken_model("gpt-4", TOKENS).chunks,
}
