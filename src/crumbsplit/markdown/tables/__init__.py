"""Tables: one model, and a reader for each syntax."""
