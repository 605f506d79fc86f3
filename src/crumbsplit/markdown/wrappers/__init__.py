"""Tabs, changelog entries and their kind, whose label belongs to all that is inside them."""
