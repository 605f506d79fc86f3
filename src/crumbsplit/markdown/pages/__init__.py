"""Pages: where they break, what recurs on them, and how they join."""
