"""Titles, and the sections under them."""
