"""Split many files: in parallel, and with dedup across documents."""

from crumbsplit.corpus.run import CorpusError, CorpusRun, split_corpus

__all__ = ["CorpusError", "CorpusRun", "split_corpus"]
