"""Blocks to chunks."""
