"""Drafts to chunks: their final text, their places in the source, and their citations."""
