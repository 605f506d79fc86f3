"""Compare splitters on a folder: by what their chunks hold, or by the evidence retrieved."""
