"""Sync and distinct hits, bound to each framework."""
