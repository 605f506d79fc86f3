"""`markup="strip"`: leave what a reader of the rendered page sees, and the structure."""
