"""The text to embed, and its size."""
